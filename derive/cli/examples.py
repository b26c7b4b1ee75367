"""`derive examples`."""

from pathlib import Path

import click
from click import option

from derive import limits
from derive.cli import arguments
from derive.cli.arguments import PATH
from derive.errors import InputError


@click.command()
@click.argument("names", nargs=-1, help="Only these, such as probit.")
@arguments.digits()
@option("-o", "--output", type=PATH, metavar="FOLDER", help="Write the documents and figures there.")
@option("--sources", "folder", type=PATH, metavar="FOLDER", help="Your own copies of the examples' sources.")
def examples(names: tuple[str, ...], digits: int, output: Path | None, folder: Path | None) -> None:
    """Regenerate the worked examples, and check every printed figure."""
    from derive.documents.document import filled, naming, read
    from derive.documents.examples import account, sources

    limits.check_digits(digits)
    paths, documents = sources(list(names), folder), {}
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
