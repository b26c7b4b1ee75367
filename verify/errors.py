"""The ways in which the verifier declines to give a number."""


class VerifyError(Exception):
    """Base of everything that the verifier raises on purpose."""


class IllPosed(VerifyError):
    """The problem has no answer: an impossible observation, an improper density, a logarithm of a negative."""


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
