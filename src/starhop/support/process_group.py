"""The processes that train one model together, as the code above PyTorch sees them."""

from typing import Any, TypeVar

Value = TypeVar("Value")


class ProcessGroup:
    """A single process. `training.processes` has the kind that `torchrun` starts.

    Every process must call each method at the same point of its run.
    """

    rank = 0
    size = 1

    def __init__(self) -> None:
        self.examples = 0
        """The examples of all the steps that this process took."""

    @property
    def is_main(self) -> bool:
        """Whether this is the one process that decides, reports and writes."""
        return not self.rank

    def gather(self, value: Value) -> list[Value]:
        """Each process's value, in order."""
        return [value]

    def broadcast(self, value: Value) -> Value:
        return value

    def all_gather(self, parts: Any) -> None:
        """Fill a tensor that has a contiguous part for each process, of which each has written its own."""
