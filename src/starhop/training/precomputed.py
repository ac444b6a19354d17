"""What a network's `precompute` makes: it is saved, rebuilt on loading, and keeps what it has learned."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from starhop.arrays import Array, Ints, under, within
from starhop.models.base import Arrays
from starhop.models.item_info import ItemInfo
from starhop.models.network import Network
from starhop.sessions import SECOND, Sessions
from starhop.training.state import load_weights, weights_of


class Precomputed:
    def __init__(self, network: Network[Any]) -> None:
        self._network = network
        self._declared = {*network.state_dict(), *network._parameters}
        self._plain: set[str] = set()
        """The attributes that `precompute` has set, other than weights, buffers and layers."""
        self._has = np.zeros(2, np.bool_)
        """Whether its sessions had times, and types."""
        self._items = 0

    def update(self, sessions: Sessions, info: ItemInfo, kept: Ints | None = None) -> bool:
        """Call `precompute`. Returns whether it made new weights. Item `kept[i]` is now item `i`."""
        network = self._network
        weights, attributes = dict(network.named_parameters()), dict(self._attributes())
        network.item_info = info
        network.precompute(sessions, len(info.ids))
        del network.item_info
        for name, value in dict(self._attributes()).items():
            if name in attributes and attributes[name] is value:
                continue
            if isinstance(value, Tensor):  # As a buffer, it is saved and follows the network's device.
                delattr(*self._place(name))
                nn.Module.register_buffer(*self._place(name), value)
            else:
                self._plain.add(name)
        made = {name: one for name, one in network.named_parameters() if one is not weights.get(name)}
        for name in made.keys() & weights.keys():
            old = weights[name].detach()
            if kept is not None and old.shape[:1] == (self._items,):
                old = old[torch.from_numpy(kept)]
            shared = tuple(map(slice, map(min, old.shape, made[name].shape)))
            made[name].detach()[shared] = old[shared]
        self._has, self._items = (
            np.array([sessions.times is not None, sessions.events is not None]),
            len(info.ids),
        )
        return bool(made)

    @property
    def unsaved(self) -> list[str]:
        """What it has set that is neither a tensor, an array, a number nor a layer."""
        values = {name: getattr(*self._place(name), None) for name in sorted(self._plain)}
        return [name for name, value in values.items() if value is not None and not _is_numeric(value)]

    @property
    def made_weights(self) -> bool:
        """Whether it has added weights, buffers or layers that a new network lacks."""
        return not self._declared.issuperset(self._network.state_dict())

    def arrays(self) -> dict[str, Array]:
        arrays = under("weights", weights_of(self._network))
        for name in sorted(self._plain):
            value: Any = getattr(*self._place(name), None)
            if _is_numeric(value):
                arrays[f"{'tables' if np.ndim(value) else 'numbers'}.{name}"] = np.atleast_1d(value)
        return arrays | ({"precomputed_on": self._has} if self.made_weights else {})

    def restore(self, arrays: Arrays) -> None:
        """A folder holds no code, so `precompute` makes its layers again, on dummy sessions."""
        network, weights, self._items = self._network, within(arrays, "weights"), len(arrays["rows"])
        if "precomputed_on" in arrays:
            self.update(
                _dummy_sessions(self._items, *arrays["precomputed_on"]), ItemInfo().first(self._items)
            )
            for name, weight in network.named_parameters():
                weight.data = torch.tensor(weights[name])
        load_weights(network, weights)
        numbers = {name: value.item() for name, value in within(arrays, "numbers").items()}
        for name, value in (within(arrays, "tables") | numbers).items():
            setattr(*self._place(name), value)
            self._plain.add(name)

    def _attributes(self) -> Iterator[tuple[str, Any]]:
        for path, module in self._network.named_modules():
            yield from ((f"{path}.{name}".lstrip("."), value) for name, value in vars(module).items())

    def _place(self, name: str) -> tuple[nn.Module, str]:
        path, _, attribute = name.rpartition(".")
        return self._network.get_submodule(path), attribute


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic | int | float) and np.asarray(value).dtype.kind in "biuf"


def _dummy_sessions(items: int, has_times: bool, has_events: bool) -> Sessions:
    """Each item is followed by the next."""
    clicks = (np.arange(1, 2 * items + 1) // 2 % items).astype(np.int32)
    return Sessions(
        clicks,
        np.arange(0, len(clicks) + 1, 2),
        np.arange(len(clicks)) * SECOND if has_times else None,
        np.zeros(len(clicks), np.int8) if has_events else None,
    )
