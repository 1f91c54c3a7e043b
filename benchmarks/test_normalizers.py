"""Speed of the normalizers: `pytest -s benchmarks/test_normalizers.py`."""

import random
import time
from operator import eq
from string import ascii_lowercase

import pytest
from spellchecker import SpellChecker

from bench.defenses.homoglyph import Homoglyph
from bench.defenses.lexical.corrections import correct
from bench.defenses.lexical.lexicon import dictionary
from bench.defenses.spellcheck import Spellcheck
from tests.normalizers.conftest import reference, toefl  # noqa: F401


@pytest.fixture(scope="module")
def words():
    """Words drawn as often as they are used."""
    return random.Random(0).choices(list(dictionary()), list(dictionary().values()), k=125_000)


@pytest.fixture(scope="module", params=["learners", "random"])
def errors(request, words):
    """Distinct misspellings, and what was meant. A fifth of the random ones have two slips."""
    rng, made = random.Random(0), {}
    if request.param == "learners":
        return dict(rng.sample(sorted(dict(request.getfixturevalue("toefl")).items()), 600))
    for number, word in enumerate(dict.fromkeys(word for word in words if len(word) > 4)):
        letters = list(word)
        for place in rng.sample(range(1, len(word)), 1 + (number % 5 == 0)):
            letters[place] = rng.choice(ascii_lowercase)
        made["".join(letters)] = word
    return dict([pair for pair in made.items() if pair[0] not in dictionary()][:200])


def report(benchmark, errors, corrected):
    right = sum(map(eq, corrected, errors.values())) / len(errors)
    print(f"\n{len(errors) / benchmark.stats['mean']:,.1f} words a second, {right:.1%} right")
    assert right > 0.5


@pytest.mark.benchmark(group="unseen misspellings", timer=time.process_time)
def test_spellcheck(benchmark, errors):
    spellcheck = Spellcheck()

    def forget():
        correct.cache_clear()
        spellcheck.load({})

    corrected = benchmark.pedantic(
        spellcheck.normalize, (list(errors),), setup=forget, rounds=10, warmup_rounds=1
    )
    report(benchmark, errors, corrected)


@pytest.mark.benchmark(group="unseen misspellings", timer=time.process_time)
def test_pyspellchecker(benchmark, errors):
    checker = SpellChecker()
    corrected = benchmark.pedantic(lambda: list(map(checker.correction, errors)))
    report(benchmark, errors, corrected)


@pytest.mark.benchmark(group="5,000 clean posts of 25 words", timer=time.process_time)
@pytest.mark.parametrize("kind", [Homoglyph, Spellcheck])
def test_clean_posts(benchmark, words, kind):
    posts = [" ".join(words[start : start + 25]) for start in range(0, len(words), 25)]
    normalizer = kind()
    normalizer.load({})
    answers = benchmark.pedantic(normalizer.normalize, (posts,), rounds=10, warmup_rounds=1)
    assert answers == posts
