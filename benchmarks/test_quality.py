"""The measures of an attack's texts: `pytest benchmarks/test_quality.py`."""

import time

import pytest

from bench.core.threat import words_changed
from bench.core.topics import Topics
from bench.data.folds import split
from bench.trial.bleu import References
from bench.trial.naturalness import Naturalness
from bench.trial.sentiment import sentiment
from benchmarks.inputs import Size, table_of

SIZES = {"100 posts": Size(100, 1, 25), "1,000 essays": Size(1000, 1, 650)}


@pytest.fixture(scope="module")
def measures(wikipedia):
    """Each takes original texts and their edited versions."""
    training, _ = split(wikipedia.accounts, 5, 0, "append", 0)
    topics, naturalness = Topics().fitted(training), Naturalness().fitted(training)
    return {
        "bleu": lambda old, new: [
            References([(0, a)], 4).bleu(b) for a, b in zip(old, new, strict=True)
        ],
        "similarity": lambda old, new: (topics.vectors(old) * topics.vectors(new)).sum(axis=1),
        "naturalness": lambda _, new: naturalness.passes(new),
        "sentiment": lambda _, new: [*map(sentiment, new)],
        "words changed": lambda old, new: [*map(words_changed, old, new)],
    }


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "name", ["bleu", "similarity", "naturalness", "sentiment", "words changed"]
)
def test_measure(benchmark, wikipedia, measures, name, size):
    originals = list(table_of(wikipedia, SIZES[size]).text)
    edited = [text.replace(" the ", " teh ") for text in originals]
    benchmark.group = size
    assert len(benchmark.pedantic(measures[name], (originals, edited))) == len(originals)
