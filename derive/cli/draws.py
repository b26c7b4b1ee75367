"""`derive draws`: summarise a sampler's draws, and test them against the exact posterior."""

import sys
from pathlib import Path
from typing import Any

import click
from click import option

from derive.cli import arguments
from derive.cli.arguments import PATH, as_json, chosen_format
from derive.cli.source import model_text
from derive.tabular.atomic import protect, text_output

_FORMATS = "text", "json"


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True, help="CSV files, CmdStan's or others, or .npy or .npz.")
@option("--variable", "variables", multiple=True, metavar="NAME", help="Only this; theta selects every theta[i].")
@option("--level", default="0.95", metavar="P", help="Of the equal-tailed interval.")
@option("--quantile", "quantiles", multiple=True, metavar="P", help="Also give the quantile at P.")
@option("--threshold", "thresholds", type=float, multiple=True, metavar="V", help="Also give the mass on each side.")
@option("--chain", metavar="COLUMN", help="The chains, if not in .chain or chain.")
@option("--warmup", default=0, metavar="N", help="Rows to drop from each chain. Stan's warm-up always is.")
@option(
    "--diagnostics/--no-diagnostics", default=True, help="R-hat, ESS, Monte Carlo error and stability across chains."
)
@option("--against", type=PATH, metavar="FILE", help="A model, whose exact posterior is the test.")
@arguments.data
@option("--false-alarm", default=0.01, metavar="A", help="How often an honest sampler may fail that test.")
@arguments.format_among(_FORMATS)
@arguments.output
@arguments.jobs
def draws(
    files: tuple[Path, ...],
    against: Path | None,
    data: Path | None,
    format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Summarise a sampler's draws, and test them against a model.

    --variable, --quantile and --threshold may be repeated.
    """
    from derive.draws.summary import summarize_draws
    from derive.draws.text import as_text

    protect([*files, against, data], output)
    form = chosen_format(format, output, _FORMATS)
    result = summarize_draws(list(files), against=model_text(against, None) if against else None, data=data, **options)
    with text_output(output) as stream:
        if form == "json":
            print(as_json(result.to_dict()), file=stream)
            for note in result.notes:
                print(note, file=sys.stderr)
        else:
            print(as_text(result), file=stream)
    sys.exit({"fail": 1, "inconclusive": 3}.get(result.verdict or "", 0))
