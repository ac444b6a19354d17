"""`starhop export`."""

from pathlib import Path
from typing import Annotated

import typer

from starhop.cli import options
from starhop.cli.output import JsonOption, print_json, remark, say


def export(
    folder: options.ModelFolder,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FOLDER", help="A new or empty folder.")],
    as_json: JsonOption = False,
) -> None:
    """Write the ONNX encoder, the item vectors and their ids, for a serving stack of your own."""
    import starhop
    from starhop.api.export import FILES, export
    from starhop.api.model import runtime_of

    model = starhop.load(folder)
    export(model, output)
    predictor = runtime_of(model).predictor
    if predictor.scorer is not predictor:
        remark("This is the model's network alone. Its lists are less accurate than those of both stages.")
    if as_json:
        print_json({"folder": str(output), "files": FILES, "version": model.version})
    else:
        say(f"Wrote {', '.join(FILES)} to {output}.")
