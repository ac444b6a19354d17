"""The journal, the live counts, and the stage that ranks by them."""

import importlib
import sys
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """Importing a package sets the attribute of its name, which would hide a function called `live`."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return importlib.import_module("starhop.api.live").live(*arguments, **options)


sys.modules[__name__].__class__ = _CallablePackage
