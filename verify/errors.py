"""The ways in which the verifier declines to give a number."""


class VerifyError(Exception):
    """Base of everything that the verifier raises on purpose."""


class IllPosed(VerifyError):
    """The problem has no answer, as a logarithm of a negative has none. `mend` says what the user might do."""

    def __init__(self, message: str, mend: str | None = None) -> None:
        super().__init__(message)
        self.mend = mend


class Impossible(IllPosed):
    """What was observed is proven to have probability zero."""

    def __init__(self) -> None:
        super().__init__(
            "the observations are impossible: they have probability zero under the model",
            "Check the value against the variable's support, and against the other observations.",
        )


class NoDistribution(IllPosed):
    """The variable of this `name` is proven to have none: its density is negative somewhere, or has no finite mass."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


class Unsupported(VerifyError):
    """The problem may have an answer, but no method here reaches it."""


class Undecided(VerifyError):
    """This precision could not settle a comparison. More precision, or exact arithmetic, may."""


class OutOfTime(VerifyError):
    """The time allowed for one question has passed."""


class Divergent(VerifyError):
    """An integral or a sum is proven infinite. `sign` is +1 or -1, or 0 when both parts are infinite."""

    def __init__(self, sign: int) -> None:
        super().__init__("the integral diverges")
        self.sign = sign
