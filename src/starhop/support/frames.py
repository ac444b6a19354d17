"""Results as pandas data frames. Starhop itself does not need pandas."""

from collections.abc import Iterable, Mapping
from typing import Any

from starhop.errors import StarhopError


def frame_of(records: Iterable[Mapping[str, Any]]) -> Any:
    try:
        import pandas  # type: ignore[import-untyped]
    except ModuleNotFoundError as error:
        raise StarhopError("A data frame needs pandas. Run `pip install pandas`.") from error
    return pandas.DataFrame(list(records))
