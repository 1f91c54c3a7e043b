"""The unit of work that the planner makes and the engine runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

# Plain data, as in `component.State`.
Tree = Any


@dataclass(frozen=True, eq=False)
class Step:
    """A pure function of its parameters and inputs, stored under `key`."""

    key: str  # a hash of all that affects the value
    kind: str  # such as "craft"
    label: str  # for people
    # "module:function", called as `run(params, **inputs)`; it returns a `Tree`. None for a step
    # whose value is `given`.
    run: str | None
    params: Mapping[str, Tree] = field(default_factory=dict)
    inputs: Mapping[str, "Step"] = field(default_factory=dict)
    # "module:function", called as `open(params, value, **inputs)` with the inputs named in
    # `open_inputs`. It makes the object that later steps get, which a worker keeps loaded. With
    # None, they get the stored value.
    open: str | None = None
    open_inputs: tuple[str, ...] = ()
    given: Tree = None
    seconds: float = 1.0  # a rough guess, for the order of work and the time left
    group: str = ""  # the guesses for steps of one kind and group are off by a like factor
    cpus: int = 1  # also the number of threads, which can change a result's last bits
    memory_gb: float = 1.0
    gpu_share: float = 0.0


class Checkpoint(Protocol):
    def read(self) -> Tree | None: ...
    def write(self, value: Tree) -> None: ...


_checkpoint: ContextVar[Checkpoint | None] = ContextVar("checkpoint", default=None)


@contextmanager
def checkpointing(checkpoint: Checkpoint | None) -> Iterator[None]:
    token = _checkpoint.set(checkpoint)
    try:
        yield
    finally:
        _checkpoint.reset(token)


def last_checkpoint() -> Tree | None:
    """What this step saved before it was interrupted."""
    checkpoint = _checkpoint.get()
    return checkpoint.read() if checkpoint else None


def save_checkpoint(value: Tree) -> None:
    """Save all that the rest of the step depends on, so that a resumed one ends the same."""
    if checkpoint := _checkpoint.get():
        checkpoint.write(value)
