"""`derive examples`."""

from pathlib import Path
from typing import Annotated

import typer

from derive import limits
from derive.cli.arguments import Digits
from derive.errors import InputError


def examples(
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Only these, such as probit.")] = None,
    digits: Digits = 15,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FOLDER", help="Write the documents and figures there.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option("--sources", metavar="FOLDER", help="Your own copies of the examples' sources.")
    ] = None,
) -> None:
    """Regenerate the worked examples, and check every printed figure."""
    from derive.documents.document import filled, naming, read
    from derive.documents.examples import account, sources

    limits.check_digits(digits)
    paths, documents = sources(names or [], folder), {}
    if output and output.resolve() == paths[0].parent.resolve():
        raise InputError("the output would replace its own sources", mend="Choose another folder.")
    for path in paths:
        text = read(path)
        with naming(path):
            documents[path] = filled(text, latex=False, folder=path.parent)
            for paragraph in account(documents[path], digits):
                print(paragraph, end="\n\n", flush=True)
    claims = [each.claim.holds for document in documents.values() for each in document.checked]
    derivations = sum(len(document.derived) for document in documents.values())
    print(f"{sum(claims)} of {len(claims)} printed figures hold. Derivations checked step by step: {derivations}.")
    for path, document in documents.items():
        with naming(path):
            document.require_claims()
    if output:
        output.mkdir(parents=True, exist_ok=True)
        for path, document in documents.items():
            document.write(output / path.name)
