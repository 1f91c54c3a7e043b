"""Each step's time and memory on ten times the input: `pytest -s benchmarks/test_scaling.py`."""

import ctypes
import re
import time
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from bench import api
from bench.core.catalog import ATTACKS
from bench.engine.runner import Runner
from benchmarks.inputs import LIGHT, Size, table_of

BASES = {"append": Size(50, 3, 20), "edit": Size(24, 1, 100)}
# Below these, a step's figures are mostly noise.
LEAST = {"time": 0.02, "memory": 4.0}
ON_EVERY_VICTIM = {"hotflip", "deepwordbug"}
MATRIX = LIGHT | {
    "victims": ["hrnn", "ties", "linear", "bert"],
    "attacks": list(ATTACKS),
    "defenses": ["homoglyph+spellcheck+style+topic+fluency", "adversarial-training+bounded-vote"],
    "attack": {
        name: LIGHT["attack"].get(name, {}) | {"victims": ["hrnn"]}
        for name in ATTACKS.keys() - ON_EVERY_VICTIM
    },
    "accesses": ["none", "white", "query"],
    "modes": ["aware"],
}


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


@pytest.fixture(scope="module")
def measure(wikipedia, tmp_path_factory):
    """CPU seconds, and the most that the process grew, for the steps of each name. Linux only."""
    run_step = Runner.run

    @cache
    def measure(threat, size):
        costs = {"time": Counter(), "memory": Counter()}

        def measured(runner, step):
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
            name = f"{step.kind} {step.label.rpartition(': ')[0]}"
            before, start = megabytes("VmRSS"), time.process_time()
            result = run_step(runner, step)
            costs["time"][name] += time.process_time() - start
            costs["memory"][name] = max(costs["memory"][name], megabytes("VmHWM") - before)
            return result

        folder = tmp_path_factory.mktemp("scaling")
        table_of(wikipedia, size).to_csv(folder / "posts.csv", index=False)
        options = {"out": folder / "run", "cache": folder / "store", "engine": "inline"}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Runner, "run", measured)
            assert not api.run(
                MATRIX, datasets=folder / "posts.csv", threat=threat, **options
            ).failed
        return costs

    measure("append", Size(24, 2, 10))  # pays for the imports and the word lists
    return measure


@pytest.mark.parametrize(
    ("threat", "what"),
    [("append", "accounts"), ("append", "posts"), ("append", "words"), ("edit", "words")],
)
def test_ten_times_the_input(benchmark, measure, threat, what):
    base = BASES[threat]
    small = measure(threat, base)
    large = benchmark.pedantic(measure, (threat, base._replace(**{what: 10 * getattr(base, what)})))
    assert large["time"].keys() == small["time"].keys()
    print(f"\n{threat}, ten times the {what}, {len(large['time'])} steps")
    for cost, least in LEAST.items():
        ratios = Counter(
            {name: n / max(small[cost][name], least) for name, n in large[cost].items()}
        )
        for name, ratio in ratios.most_common(4):
            print(
                f"  {cost} {ratio:5.1f}  {small[cost][name]:.2f} to {large[cost][name]:.2f}  {name}"
            )
