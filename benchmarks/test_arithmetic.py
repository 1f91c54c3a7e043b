"""How near the hot loops come to one core's arithmetic: `pytest -s benchmarks/test_arithmetic.py`.

Only matrix products are counted as arithmetic, with their padding.
"""

import time
from dataclasses import replace

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from bench.attacks.petgen import Petgen
from bench.core.registry import lookup
from bench.core.topics import Topics
from bench.data.folds import split
from benchmarks.test_generator import RELEASED

SIDE = 2048
pytestmark = pytest.mark.benchmark(timer=time.process_time)


@pytest.fixture(scope="module")
def peak():
    """Operations a second in the yardstick: the product of two float32 matrices."""
    matrix, times = torch.rand(SIDE, SIDE), []
    for _ in range(5):
        start = time.process_time()
        matrix @ matrix
        times.append(time.process_time() - start)
    return 2 * SIDE**3 / min(times)


@pytest.fixture(scope="module")
def fold(wikipedia):
    return split(wikipedia.accounts, 5, 0, "append", 0)


def report(benchmark, peak, name, work):
    # oneDNN runs an LSTM as one operation, which the counter does not know.
    with torch.backends.mkldnn.flags(enabled=False), FlopCounterMode(display=False) as counter:
        work()
    assert counter.get_total_flops()
    benchmark.pedantic(work)
    rate = counter.get_total_flops() / benchmark.stats["mean"]
    print(f"\n{name}: {rate / 1e9:.1f} GFLOP/s, {rate / peak:.0%} of {peak / 1e9:.0f}")


@pytest.mark.parametrize("name", ["hrnn", "ties", "bert"])
def test_victim_scoring(benchmark, peak, fold, name):
    training, tested = fold
    few = replace(training, train=training.train[:64], validation=training.validation[:8])
    victim = lookup("victim", name, {"epochs": 1}).fitted(few)
    accounts = [account.texts for account in tested]
    report(benchmark, peak, f"{name} scoring", lambda: victim.predict(accounts))


@pytest.mark.parametrize("sizes", ["default", "released"])
def test_generator_training(benchmark, peak, fold, sizes):
    training = replace(fold[0], train=fold[0].train[:150], validation=fold[0].validation[:4])
    writer = Petgen(epochs=1, **RELEASED if sizes == "released" else {}).writer()
    writer.parts = [Topics().fitted(training)]
    report(benchmark, peak, f"generator training, {sizes}", lambda: writer.fit(training))
