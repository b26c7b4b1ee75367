"""`derive draws`: summarise a sampler's draws, and test them against the exact posterior."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from derive.cli.source import model_text


def draws(
    files: Annotated[list[Path], Argument(help="CmdStan CSVs, CSVs with a chain column, or NumPy .npy or .npz files.")],
    variable: Annotated[list[str] | None, Option(help="Only this variable; theta selects every theta[i].")] = None,
    level: Annotated[float, Option(help="The level of the equal-tailed interval.")] = 0.95,
    quantile: Annotated[list[float] | None, Option(help="Also give the quantile at this probability.")] = None,
    threshold: Annotated[list[float] | None, Option(help="Also give the mass below and above this value.")] = None,
    chain: Annotated[str | None, Option(help="The column of chains, if it is not .chain or chain.")] = None,
    warmup: Annotated[int, Option(help="Rows to drop from each chain. Stan's saved warm-up always is.")] = 0,
    diagnostics: Annotated[bool, Option(help="R-hat, ESS, Monte Carlo error and stability across chains.")] = True,
    against: Annotated[Path | None, Option(help="A model file: test the draws against its exact posterior.")] = None,
    false_alarm: Annotated[float, Option(help="How often, at most, an honest sampler may fail that test.")] = 0.01,
    format: Annotated[Literal["text", "json"], Option(help="How to print the summary.")] = "text",
) -> None:
    """Summarise a sampler's draws; test them against the exact posterior.

    --variable, --quantile and --threshold may be repeated.
    """
    from derive.draws.summary import summarize_draws
    from derive.draws.text import as_text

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
        false_alarm=false_alarm,
    )
    if format == "json":
        print(json.dumps(result.to_dict(), indent=2))
        for note in result.notes:
            print(note, file=sys.stderr)
    else:
        print(as_text(result))
    raise Exit({"fail": 1, "inconclusive": 3}.get(result.verdict or "", 0))
