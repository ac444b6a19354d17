"""The tests that every model passes. Needs pytest."""

import pytest

pytest.register_assert_rewrite("starhop.testing.contract")

from starhop.testing.contract import ModelContract  # noqa: E402

__all__ = ["ModelContract"]
