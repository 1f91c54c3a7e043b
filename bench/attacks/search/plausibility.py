"""The attack's own idea of natural text. It shares nothing with the benchmark's check."""

import math
from collections import Counter
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from bench.core.accounts import Training
from bench.core.component import Component, State
from bench.core.words import tokenize

_EDGE = ""
_RARE = " "
_DISCOUNT = 0.75
_ORIGINALS = 1024
# The attack is stricter than any reader: it would reject this share of genuine posts.
_REJECTED = 0.15


class Plausibility(Component):
    """A post's words must follow one another as well as in most genuine posts, and vary as much.

    The first is the mean, over neighbouring tokens, of how much likelier a discounted bigram model
    finds the second token than a unigram model does.
    """

    def fit(self, training: Training) -> State:
        posts = [tokenize(text) for account in training.train for text in account.texts]
        counts = Counter(token for post in posts for token in post)
        known = {token for token, count in counts.items() if count > 2}
        pairs = Counter(pair for post in posts for pair in pairwise(_coarse(post, known)))
        state: dict[str, object] = {"pairs": [[*pair, count] for pair, count in pairs.items()]}
        self.load(state | {"floors": [0, 0]})
        genuine = [self.traits(text) for account in training.validation for text in account.texts]
        return state | {
            "floors": np.quantile(genuine, [_REJECTED, _REJECTED / 5], axis=0).diagonal()
        }

    def load(self, state: State) -> None:
        self.floors = tuple(state["floors"])
        self._of_original = lru_cache(_ORIGINALS)(self.traits)
        totals: Counter[str] = Counter()
        followers: Counter[str] = Counter()
        for first, _, count in state["pairs"]:
            totals[first] += count
            followers[first] += 1
        size = totals.total()
        backoff = {word: _DISCOUNT * followers[word] / total for word, total in totals.items()}
        self._unseen = {word: math.log(share) for word, share in backoff.items()}
        self._seen = {
            (first, second): math.log(
                (count - _DISCOUNT) / totals[first] * size / totals[second] + backoff[first]
            )
            for first, second, count in state["pairs"]
        }

    def traits(self, text: str) -> tuple[float, float]:
        """Cohesion, and the share of tokens that are distinct."""
        tokens = tokenize(text)
        pairs = pairwise(_coarse(tokens, self._unseen))
        total = sum(self._seen.get(pair) or self._unseen.get(pair[0], 0.0) for pair in pairs)
        return total / (len(tokens) + 1), len(set(tokens)) / max(len(tokens), 1)

    def accepts(self, text: str, original: str | None = None) -> bool:
        """An edit of an odd original need only be about as natural as that was."""
        floors: Sequence[float] = self.floors
        if original is not None:
            floors = np.minimum(floors, np.subtract(self._of_original(original), 0.05)).tolist()
        return all(trait >= floor for trait, floor in zip(self.traits(text), floors, strict=True))


def _coarse(tokens: Sequence[str], known: Container[str]) -> list[str]:
    return [_EDGE, *(token if token in known else _RARE for token in tokens), _EDGE]
