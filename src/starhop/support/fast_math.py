"""Scalar functions for compiled loops, which a call into the C library would stop from being vectorised."""

from typing import Any

import numpy as np

from starhop.support.jit import inline

_F = np.float32


@inline
def exp(x: Any) -> Any:
    """e^x to float32's accuracy for x in [-87, 88], and the nearer end's value outside. NaN stays NaN."""
    x = _F(-87) if x < _F(-87) else x
    x = _F(88) if x > _F(88) else x
    power = np.floor(x * _F(1.442695041) + _F(0.5))
    rest = x - power * _F(0.693359375) + power * _F(2.12194440e-4)
    series = _F(1 / 120) + rest * _F(1 / 720)
    series = _F(1 / 6) + rest * (_F(1 / 24) + rest * series)
    series = _F(1) + rest * (_F(1) + rest * (_F(1 / 2) + rest * series))
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@inline
def sigmoid(x: Any) -> Any:
    return _F(1) / (_F(1) + exp(-x))


@inline
def tanh(x: Any) -> Any:
    return _F(2) / (_F(1) + exp(_F(-2) * x)) - _F(1)


@inline
def load(value: Any) -> Any:
    """A float32, from one or from the bits of a bfloat16."""
    if isinstance(value, np.uint16):
        return np.uint32(np.uint32(value) << np.uint32(16)).view(np.float32)
    return _F(value)


@inline
def store(values: Any, at: Any, x: Any) -> None:
    """`values[at] = x`, for an array of float32 or of the bits of bfloat16."""
    if isinstance(values.dtype.type(0), np.uint16):
        values[at] = np.uint16((_F(x).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16))
    else:
        values[at] = x
