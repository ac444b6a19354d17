"""`load` and `rollback`."""

import os
from pathlib import Path

from starhop import registry
from starhop.api.model import Model
from starhop.api.runtime import Runtime
from starhop.api.save import Origin, roll_back
from starhop.arrays import within
from starhop.errors import ModelFolderError, SettingsError
from starhop.store.contents import Contents
from starhop.store.read import damaged, read_folder


def load(folder: str | os.PathLike[str], code: registry.ModelName | None = None) -> Model:
    """Open a model folder. A model of your own needs its `code`, as `file.py:Class` or the class."""
    folder = Path(folder)
    contents = read_folder(folder)
    try:
        runtime = assemble(contents, None if code is None else registry.name_of(code))
    except SettingsError as error:
        doubt = "" if code else ", perhaps from a newer release"
        raise ModelFolderError(f"Cannot open the model in {folder}{doubt}. {error}") from error
    except (KeyError, ValueError, RuntimeError) as error:
        raise damaged(folder, f"its arrays do not fit {contents.facts.model} ({error})") from error
    assert contents.version
    assert contents.identity
    runtime.origin = Origin(folder.resolve(), contents.version, contents.identity, runtime.feed)
    return Model(runtime)


def rollback(folder: str | os.PathLike[str]) -> str:
    """Swap the model in a folder for the one before it, and keep the catalogue. Returns the new version."""
    return roll_back(Path(folder))


def assemble(contents: Contents, code: str | None) -> Runtime:
    facts = contents.facts
    predictor = registry.restore(facts.model, facts.settings, within(contents.arrays, "model"), code)
    return Runtime(contents, predictor, code)
