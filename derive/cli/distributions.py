"""`derive grade --scipy`: one distribution's table, or a scoreboard of several."""

from contextlib import closing
from pathlib import Path
from typing import Any

from derive.cli.arguments import as_json
from derive.cli.process import INTERRUPTED, partial_output


def grade_scipy(names: list[str], form: str, output: Path | None, **options: Any) -> int:
    """Returns the exit status."""
    from scipy import stats

    from derive.grading.distributions import catalogue, grade_distribution, known_distribution
    from derive.grading.result import Interrupted
    from derive.grading.scoreboard import DistributionGrade, scoreboard
    from derive.tabular.progress import Progress
    from derive.tabular.writing import write_csv

    names = [name for name in catalogue() if hasattr(stats, name)] if "all" in names else names
    chosen, several, finished = list(map(known_distribution, names)), len(names) > 1, False
    grades: list[DistributionGrade] = []
    with partial_output(output, finished=lambda: finished) as stream:
        try:
            with closing(Progress("distributions", len(chosen))) as meter:
                for distribution in chosen:
                    grades.append(grade_distribution(distribution, progress=not several, **options))
                    meter.advance()
            finished = True
        except KeyboardInterrupt as stop:
            grades += [stop.grade] if isinstance(stop, Interrupted) else []
            if not grades:
                raise
        if form == "csv":
            for at, grade in enumerate(grades):
                write_csv({"distribution": [grade.name] * len(grade.searches)} | grade.columns(), stream, header=not at)
        elif form == "json":
            print(as_json([grade.to_dict() for grade in grades] if several else grades[0].to_dict()), file=stream)
        else:
            print("\n".join(scoreboard(grades)) if several else grades[0], file=stream)
    return INTERRUPTED if not finished else 1 if any(grade.failures for grade in grades) else 0 if all(grades) else 3
