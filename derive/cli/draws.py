"""`derive draws`: summarise a sampler's draws, and test them against the exact posterior."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from derive.cli.arguments import Format, Jobs, Output, as_json, chosen_format
from derive.cli.source import DataFile, model_text
from derive.tabular.atomic import protect, text_output

Formats = Literal["text", "json"]


def draws(
    files: Annotated[list[Path], Argument(metavar="FILE", help="CSV files, CmdStan's or others, or .npy or .npz.")],
    variable: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this variable; theta selects every theta[i].")
    ] = None,
    level: Annotated[str, Option(metavar="P", help="Of the equal-tailed interval.")] = "0.95",
    quantile: Annotated[list[str] | None, Option(metavar="P", help="Also give the quantile at P.")] = None,
    threshold: Annotated[list[float] | None, Option(metavar="V", help="Also give the mass below and above V.")] = None,
    chain: Annotated[str | None, Option(metavar="COLUMN", help="The chains, if not in .chain or chain.")] = None,
    warmup: Annotated[int, Option(metavar="N", help="Rows to drop from each chain. Stan's warm-up always is.")] = 0,
    diagnostics: Annotated[bool, Option(help="R-hat, ESS, Monte Carlo error and stability across chains.")] = True,
    against: Annotated[Path | None, Option(metavar="FILE", help="A model, whose exact posterior is the test.")] = None,
    data: DataFile = None,
    false_alarm: Annotated[float, Option(metavar="A", help="How often an honest sampler may fail that test.")] = 0.01,
    format: Annotated[Formats | None, Format] = None,
    output: Output = None,
    jobs: Jobs = None,
) -> None:
    """Summarise a sampler's draws, and test them against a model.

    --variable, --quantile and --threshold may be repeated.
    """
    from derive.draws.summary import summarize_draws
    from derive.draws.text import as_text

    protect([*files, against, data], output)
    form = chosen_format(format, output, Formats)
    result = summarize_draws(
        files,
        variable or (),
        level=level,
        quantiles=quantile or (),
        thresholds=threshold or (),
        chain=chain,
        warmup=warmup,
        diagnostics=diagnostics,
        against=model_text(against, None) if against else None,
        data=data,
        false_alarm=false_alarm,
        jobs=jobs,
    )
    with text_output(output) as stream:
        if form == "json":
            print(as_json(result.to_dict()), file=stream)
            for note in result.notes:
                print(note, file=sys.stderr)
        else:
            print(as_text(result), file=stream)
    raise Exit({"fail": 1, "inconclusive": 3}.get(result.verdict or "", 0))
