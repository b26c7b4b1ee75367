import pytest

from derive.tables.evaluation import Evaluator


@pytest.fixture
def ctrl_c_at_three(monkeypatch):
    """The user interrupts at the row whose one input is 3."""
    evaluate = Evaluator.__call__

    def until_three(self, row):
        if row == ("3",):
            raise KeyboardInterrupt
        return evaluate(self, row)

    monkeypatch.setattr(Evaluator, "__call__", until_three)
