"""Says what to install when a command needs a library that the serving install leaves out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

from starhop.errors import StarhopError


@contextmanager
def naming_missing_libraries() -> Iterator[None]:
    """Any other failed import keeps its traceback."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = _dependencies().get((error.name or "").partition(".")[0])
        if library is None:
            raise
        raise StarhopError(
            f"This needs {library}, which is not installed. "
            "To install all of Starhop's libraries, run `pip install .` in its repository."
        ) from error


def _dependencies() -> dict[str, str]:
    """From the name that each is imported by to the name that pip knows."""
    required = (line for line in metadata.requires("starhop") or [] if "extra ==" not in line)
    names = (re.split(r"[^\w-]", line)[0] for line in required)
    return {name.removesuffix("-cpu").replace("-", "_"): name for name in names}
