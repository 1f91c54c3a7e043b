"""Flags a post that is unlike the account's earlier ones."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from bench.core.accounts import WINDOW, Post, Training
from bench.core.component import State
from bench.core.defense import Detector
from bench.core.memo import Memo
from bench.defenses.combiner import combine, fit_combiner
from bench.defenses.overlap import Overlap, fit_rarity
from bench.defenses.pairs import History, draw_pairs, latest_texts

_MARKS = tuple(
    map(regex.compile, [r" [,.]", r",(?<=\w,)", r"\(", r"[|=:{}#]", r"[!?]", r'["`“]', r"\p{Lu}"])
)
_FUNCTION_WORDS = tuple(
    frozenset(words.split())
    for words in ["i me my we you your", "he his she her", "was were had", "is are has"]
)
_LINKING_WORDS = frozenset(["the", "of", "and", "in", "to", "a"])
_DIGITS = regex.compile(r"[0-9]+")
_HABIT_DECAY = 0.8 ** np.arange(WINDOW)
_CACHED_HISTORIES = 5_000


class Style(Detector):
    """Authorship verification from character n-grams and writing habits.

    Both kinds of evidence are surveyed in Stamatatos, "A Survey of Modern Authorship Attribution
    Methods" (2009). The score is the log odds that a stranger wrote the post.
    """

    def fit(self, training: Training) -> State:
        own, strangers = [], []
        halves = training.train[::2], training.train[1::2]
        # A new account's rare words are unknown ones, so each half is measured by the other.
        for accounts, others in (halves, halves[::-1]):
            pairs = draw_pairs(accounts, training.seed, with_context=False)
            comparison = _Comparison(fit_rarity(others))
            both = [pair.own for pair in pairs] + [pair.stranger for pair in pairs]
            if pairs:
                rows = comparison.measure(both, [pair.earlier for pair in pairs] * 2)
                own += list(rows[: len(pairs)])
                strangers += list(rows[len(pairs) :])
        return {
            "rarity": fit_rarity(training.train),
            "weights": fit_combiner(np.array(own), [np.array(strangers)]),
        }

    def load(self, state: State) -> None:
        self._comparison = _Comparison(state["rarity"])
        self._weights = state["weights"]

    def score(self, posts: Sequence[Post], earlier: Sequence[tuple[Post, ...]]) -> np.ndarray:
        scores = np.full(len(posts), np.nan)
        if judged := [row for row, history in enumerate(earlier) if history]:
            rows = self._comparison.measure(
                [posts[i] for i in judged], [earlier[i] for i in judged]
            )
            scores[judged] = combine(self._weights, rows)
        return scores


class _Comparison:
    def __init__(self, rarity: np.ndarray) -> None:
        self._overlap = Overlap(rarity)
        self._habits = Memo(_habits, _CACHED_HISTORIES)

    def measure(self, posts: Sequence[Post], earlier: Sequence[tuple[Post, ...]]) -> np.ndarray:
        texts = [post.text for post in posts]
        histories = [latest_texts(before) for before in earlier]
        traits = np.array([_traits(text) for text in texts])
        habits = np.array(self._habits(histories))
        overlap = self._overlap.measure(texts, histories)
        return np.hstack([overlap, traits, habits, traits**2, habits**2, traits * habits])


def _habits(histories: Sequence[History]) -> Iterator[np.ndarray]:
    """The mean traits of each history, the latest posts counting most."""
    texts = dict.fromkeys(text for history in histories for text in history)
    traits = {text: np.array(_traits(text)) for text in texts}
    for history in histories:
        weights = _HABIT_DECAY[: len(history), None]
        yield (weights * [traits[text] for text in history]).sum(axis=0) / weights.sum()


def _traits(text: str) -> list[float]:
    words = text.lower().split()
    distinct = set(words)
    count = len(words) + 1
    return [
        math.log(len(text) + 1),
        math.log((len(text) + 1) / count),
        math.sqrt(text.count(",") / count),
        math.sqrt(len(_DIGITS.findall(text)) / count),
        math.sqrt(len(distinct & _LINKING_WORDS) / count),
        text.endswith("."),
        text[-1:].isalnum(),
        text[:1].isupper(),
        *[mark.search(text) is not None for mark in _MARKS],
        *[distinct.isdisjoint(group) for group in _FUNCTION_WORDS],
    ]
