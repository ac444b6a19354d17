"""A small multilayer perceptron whose output is added to each candidate's score."""

from typing import Any, NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.support.fast_math import sigmoid
from starhop.support.jit import inline, kernel, vector_kernel

_ROWS_AT_ONCE = 48
_ONE = 127 << 23


class Perceptron(NamedTuple):
    """Two hidden layers. All arrays are float32."""

    scaling: Floats
    """A row for each feature: its unit, the limits of its squashed value, and that value's mean and gain."""
    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    smooth: Floats = np.zeros(1, np.float32)
    """One number: 1 for SiLU units, and 0 for rectified ones."""

    @property
    def layers(self) -> list[Floats]:
        return [self.first, self.first_bias, self.second, self.second_bias, self.last]


UNIT, LOWEST, HIGHEST, MEAN, GAIN = range(5)


@inline
def _squashed(value: Any) -> Any:
    """Close to log2(1 + |value|), with the value's sign: a float's bits are a piecewise linear logarithm."""
    size = np.float32(np.float32(np.float32(1) + abs(value)).view(np.int32) - _ONE) * np.float32(2.0**-23)
    return size if value >= 0 else -size


@inline
def _input(value: Any, scaling: Any) -> Any:
    """Held within what fitting has seen, because beyond that the output means nothing."""
    held = min(max(_squashed(value / scaling[UNIT]), scaling[LOWEST]), scaling[HIGHEST])
    return (held - scaling[MEAN]) * scaling[GAIN]


@inline
def _scaling_of(scaling: Floats, at: int) -> Any:
    """As a tuple, which no store can change, so that a loop over rows need not read it again."""
    return scaling[at, UNIT], scaling[at, LOWEST], scaling[at, HIGHEST], scaling[at, MEAN], scaling[at, GAIN]


@vector_kernel
def inputs_of(features: Floats, scaling: Floats) -> Floats:
    inputs, by_kind = np.empty((len(features), len(scaling)), np.float32), scaling.T.copy()
    for row in range(len(features)):
        for column in range(len(scaling)):
            inputs[row, column] = _input(features[row, column], _scaling_of(by_kind.T, column))
    return inputs


def gradients(perceptron: Perceptron, inputs: Floats) -> Floats:
    """Of the output, by each row's inputs."""

    def gates_and_slopes(values: Floats) -> tuple[Floats, Floats]:
        """A unit multiplies its value by a gate."""
        gates = (1 + np.tanh(values / 2) if perceptron.smooth[0] else 1 + np.sign(values)) / 2
        return gates, gates * (1 + values * (1 - gates))

    lower = inputs @ perceptron.first.T + perceptron.first_bias
    gates, lower_slopes = gates_and_slopes(lower)
    _, upper_slopes = gates_and_slopes((gates * lower) @ perceptron.second.T + perceptron.second_bias)
    return (lower_slopes * ((upper_slopes * perceptron.last) @ perceptron.second)) @ perceptron.first


@kernel
def corrections(perceptron: Perceptron, features: Floats, columns: Ints) -> Floats:
    """One for each row of features, whatever rows are beside it.

    Input `i` is read from `columns[i]`, and is 0 where the rows end before that.
    """
    scaling, first, first_bias, second, second_bias, last, smooth = perceptron
    result = np.zeros(len(features))
    inputs = np.zeros((len(scaling), _ROWS_AT_ONCE), np.float32)
    lower = np.empty((len(first), _ROWS_AT_ONCE), np.float32)
    upper = np.empty((len(second), _ROWS_AT_ONCE), np.float32)
    for start in range(0, len(features), _ROWS_AT_ONCE):
        block, out = features[start : start + _ROWS_AT_ONCE], result[start : start + _ROWS_AT_ONCE]
        for at, column in enumerate(columns):
            for row in range(len(out)):
                inputs[at, row] = block[row, np.uint64(column)] if column < features.shape[1] else 0
        for at in range(len(columns)):
            own = _scaling_of(scaling, at)
            for row in range(_ROWS_AT_ONCE):
                inputs[at, row] = _input(inputs[at, row], own)
        _layer(inputs, first, first_bias, smooth[0] > 0, lower)
        _layer(lower, second, second_bias, smooth[0] > 0, upper)
        for unit in range(len(last)):
            for row in range(len(out)):
                out[row] += last[unit] * upper[unit, row]
    return result


@inline
def _layer(inputs: Floats, weights: Floats, bias: Floats, smooth: bool, out: Floats) -> None:
    """The block's rows run along the last axis, so that vector instructions need no sum across lanes."""
    whole = len(inputs) // 8 * 8
    for unit in range(len(weights)):
        for row in range(_ROWS_AT_ONCE):
            out[unit, row] = bias[unit]
        for i in range(0, whole, 8):
            a, b, c, d = weights[unit, i], weights[unit, i + 1], weights[unit, i + 2], weights[unit, i + 3]
            e, f, g, h = (
                weights[unit, i + 4],
                weights[unit, i + 5],
                weights[unit, i + 6],
                weights[unit, i + 7],
            )
            for row in range(_ROWS_AT_ONCE):
                first = (
                    a * inputs[i, row]
                    + b * inputs[i + 1, row]
                    + c * inputs[i + 2, row]
                    + d * inputs[i + 3, row]
                )
                second = (
                    out[unit, row] + e * inputs[i + 4, row] + f * inputs[i + 5, row] + g * inputs[i + 6, row]
                )
                out[unit, row] = first + (second + h * inputs[i + 7, row])
        for i in range(whole, len(inputs)):
            weight = weights[unit, i]
            for row in range(_ROWS_AT_ONCE):
                out[unit, row] += weight * inputs[i, row]
        if smooth:
            for row in range(_ROWS_AT_ONCE):
                out[unit, row] *= sigmoid(out[unit, row])
        else:
            for row in range(_ROWS_AT_ONCE):
                out[unit, row] = max(out[unit, row], np.float32(0))
