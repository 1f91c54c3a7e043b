"""A bounded cache whose missing values are computed in one batch."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memo(Generic[Key, Value]):
    """If it outlives a step, `compute` must give a key exactly the same value in any batch."""

    def __init__(self, compute: Callable[[list[Key]], Iterable[Value]], limit: int) -> None:
        self._compute = compute
        self._limit = limit
        self._values: dict[Key, Value] = {}

    def __call__(self, keys: Sequence[Key]) -> list[Value]:
        values = self._values
        if new := [key for key in dict.fromkeys(keys) if key not in values]:
            values.update(zip(new, self._compute(new), strict=True))
        if len(values) > self._limit:
            self._values = {}
        return [values[key] for key in keys]
