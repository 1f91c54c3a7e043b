"""Which steps are ready, which should go next, and how long the rest will take."""

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from bench.core.steps import Step
from bench.engine.graph import needs
from bench.engine.runner import Result

# A worker looks for its next step among the users of this many of its latest inputs.
_RECENT_INPUTS = 24
_BRIEF_SECONDS = 0.05

# The keys of the inputs that a worker has loaded, least recently used first.
Held = dict[str, None]
# A kind and a group of steps.
_Pace = tuple[str, ...]


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    seconds_left: float
    running: tuple[str, ...]  # labels


class Request(NamedTuple):
    cpus: int
    memory_gb: float
    gpu_share: float

    @classmethod
    def of(cls, step: Step) -> "Request":
        return cls(step.cpus, step.memory_gb, step.gpu_share)


class Agenda:
    """The state of one pass over `steps`, which come inputs first."""

    def __init__(self, steps: Sequence[Step], watch: Callable[[Progress], None] | None) -> None:
        self.errors: dict[str, str] = {}
        self.seconds: dict[str, float] = {}
        self.lost_inputs = False
        self.left = {step.key: step for step in steps}
        self.requests = Counter(map(Request.of, steps))  # of the steps left
        self._total, self._watch = len(steps), watch
        self._needs = {step.key: tuple(needs(step)) for step in steps}
        self._users: defaultdict[str, list[str]] = defaultdict(list)
        self._waits: Counter[str] = Counter()
        for key, sources in self._needs.items():
            for source in filter(self.left.__contains__, sources):
                self._users[source].append(key)
                self._waits[key] += 1
        # The guessed seconds from a step's start to the end of the longest chain behind it.
        self._chain: dict[str, float] = {}
        for step in reversed(steps):
            behind = (self._chain[user] for user in self._users.get(step.key, ()))
            self._chain[step.key] = step.seconds + max(behind, default=0.0)
        self._clock = _Clock(steps)
        self._load_seconds: dict[str, float] = {}
        self._started: dict[str, float] = {}
        self._ready: set[str] = set()
        # Heaps of ready steps, longest chain first, by request and by input. Taken steps stay
        # in them until they come to the top.
        self._heaps: defaultdict[Request | str, list[tuple[float, str]]] = defaultdict(list)
        for step in steps:
            if not self._waits[step.key]:
                self.offer(step)

    def offer(self, step: Step) -> None:
        """Make a step ready, for the first time or for a retry."""
        self._started.pop(step.key, None)
        self._ready.add(step.key)
        entry = (-self._chain[step.key], step.key)
        heapq.heappush(self._heaps[Request.of(step)], entry)
        for source in self._needs[step.key]:
            heapq.heappush(self._heaps[source], entry)

    def choose(
        self, loaded: Held, workers: int, can_meet: Callable[[Request], bool] = lambda _: True
    ) -> Step | None:
        """The best ready step for a worker that has these inputs loaded."""
        requests = [request for request in self.requests if can_meet(request)]
        first = max(self._tops(requests), key=self._chain.__getitem__, default=None)
        if first is None:
            return None
        # A chain that could hold up the end of the run goes first, whatever it has to load.
        if self._chain[first] * workers * 2 < self._clock.guessed_work():
            nearby = self._tops(islice(reversed(loaded), _RECENT_INPUTS))
            first = min(
                [first, *(key for key in nearby if Request.of(self.left[key]) in requests)],
                key=lambda key: (self.load_cost(self.left[key], loaded), -self._chain[key]),
            )
        return self.left[first]

    def load_cost(self, step: Step, loaded: Collection[str]) -> float:
        # An input that nobody has loaded yet has to be loaded somewhere, so it costs nothing.
        absent = (key for key in self._needs[step.key] if key not in loaded)
        return sum(self._load_seconds.get(key, 0.0) for key in absent)

    def is_brief(self, step: Step) -> bool:
        return self._clock.has_timed(step) and self._clock.expected(step) < _BRIEF_SECONDS

    def reserve(self, step: Step) -> None:
        self._ready.discard(step.key)

    def start(self, step: Step) -> None:
        self.reserve(step)
        self._started[step.key] = time.monotonic()

    def finish(self, step: Step, result: Result, loaded: Held) -> None:
        """Record a step's result, and bring its worker's `loaded` up to date."""
        for key in self._needs[step.key]:
            if key in loaded:
                loaded[key] = loaded.pop(key)
        for key, seconds in result.loaded.items():
            if seconds is None:
                loaded.pop(key, None)
            else:
                loaded[key] = None
                self._load_seconds[key] = min(seconds, self._load_seconds.get(key, seconds))
        elapsed = time.monotonic() - self._started.pop(step.key)
        if result.seconds is not None:
            self.seconds[step.key] = result.seconds
            self._clock.observe(step, elapsed)
        if result.error:
            self.errors[step.key] = result.error
        self.lost_inputs |= result.lost_input
        self._close([step.key], with_users=bool(result.error or result.lost_input))
        for user in self._users.pop(step.key, ()):
            self._waits[user] -= 1
            if not self._waits[user] and user in self.left:
                self.offer(self.left[user])

    def report(self, workers: int) -> None:
        if self._watch is None:
            return
        now = time.monotonic()
        spent = {
            key: min(now - start, self._clock.expected(self.left[key]))
            for key, start in self._started.items()
        }
        work = self._clock.expected_work() - sum(spent.values())
        chains = [
            self._clock.expected(step := self.left[key])
            + (self._chain[key] - step.seconds) * self._clock.scale()
            - spent.get(key, 0.0)
            for key in (*self._started, *self._tops(self.requests))
        ]
        seconds_left = max(work / max(workers, 1), *chains, 0.0) if self.left else 0.0
        running = tuple(self.left[key].label for key in self._started)
        self._watch(Progress(self._total - len(self.left), self._total, seconds_left, running))

    def _close(self, keys: list[str], with_users: bool) -> None:
        for key in keys:
            if step := self.left.pop(key, None):
                self.requests -= Counter([Request.of(step)])
                self._clock.remove(step)
                if with_users:
                    keys.extend(self._users.pop(key, ()))

    def _tops(self, names: Iterable[Request | str]) -> Iterable[str]:
        for name in names:
            heap = self._heaps.get(name)
            while heap and heap[0][1] not in self._ready:
                heapq.heappop(heap)
            if heap:
                yield heap[0][1]


class _Clock:
    """Steps' guessed seconds, rescaled by the times seen so far for their kind and group."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self._left: defaultdict[_Pace, float] = defaultdict(float)
        self._guessed: defaultdict[_Pace, float] = defaultdict(float)
        self._taken: defaultdict[_Pace, float] = defaultdict(float)
        self._scales: dict[_Pace, float] = {}
        # For what has not been timed. Not a mean, which one slow model would decide.
        self._typical = 1.0
        for step in steps:
            self._left[step.kind, step.group] += step.seconds * step.cpus

    def observe(self, step: Step, seconds: float) -> None:
        pace = step.kind, step.group
        self._guessed[pace] += step.seconds
        self._taken[pace] += seconds
        self._scales[pace] = self._taken[pace] / self._guessed[pace]
        self._typical = median_low([1.0, *self._scales.values()])

    def remove(self, step: Step) -> None:
        self._left[step.kind, step.group] -= step.seconds * step.cpus

    def has_timed(self, step: Step) -> bool:
        return (step.kind, step.group) in self._scales

    def scale(self, pace: _Pace = ()) -> float:
        return self._scales.get(pace, self._typical)

    def expected(self, step: Step) -> float:
        return step.seconds * self.scale((step.kind, step.group))

    def guessed_work(self) -> float:
        return sum(self._left.values())

    def expected_work(self) -> float:
        return sum(seconds * self.scale(pace) for pace, seconds in self._left.items())
