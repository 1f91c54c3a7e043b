"""PETGEN at the released sizes, in CPU time: `pytest -s benchmarks/test_generator.py`."""

import resource
import time

import pytest

from bench.attacks.petgen import Petgen, pretraining, tuning
from bench.core.handle import Handle
from bench.core.pipeline import Pipeline
from bench.core.screen import Screen
from bench.core.topics import Topics
from bench.data.folds import split
from bench.victims.hrnn import Hrnn

BATCH = 16
RELEASED = {
    **{"vocabulary": 26_673, "embedding": 32, "heads": 2, "head_size": 256},
    **{"representations": 64, "representation_size": 1, "filters": 300},
}


@pytest.mark.benchmark(timer=time.process_time)
def test_a_likelihood_pass_and_an_adversarial_round(benchmark, wikipedia, monkeypatch):
    for module in (pretraining, tuning):
        monkeypatch.setattr(module, "_BATCH", BATCH)
    # One epoch's writer is too poor to pass this, and tuning would stop after a fifth of its steps.
    monkeypatch.setattr(tuning, "_LEAST_NATURAL", 0)
    training, _ = split(wikipedia.accounts, 5, 0, "append", 0)
    attack, victim = Petgen(epochs=1, **RELEASED), Hrnn(epochs=2).fitted(training)
    writer, topics = attack.writer(), Topics().fitted(training)
    attack.parts, writer.parts = [writer, topics], [topics]

    start = time.process_time()
    writer.load(writer.fit(training))
    each = (time.process_time() - start) / sum(len(account.posts) for account in training.train)

    def connect(targets):
        return Handle(Pipeline(victim, Screen(), [t.history for t in targets], 1), targets, "white")

    steps = benchmark.pedantic(attack.tune, (training, connect))["notes"]["curves"]["step"][-1]
    print(f"\n{len(writer.words):,} words. Likelihood: {each * 1000:.1f} ms a post.")
    print(
        f"Tuning: {benchmark.stats['mean'] / (steps * BATCH) * 1000:.1f} ms an account and round."
    )
    print(f"Peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB.")
