"""From texts to the numbers of their tokens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from bench.core.accounts import WINDOW, Account
from bench.core.passages import LONG, passages
from bench.core.words import tokenize
from bench.victims.batches import distinct

UNKNOWN = 0
_MOST_WORDS = 30_000
_CACHED = 1 << 14


def shared_words(accounts: Iterable[Account]) -> dict[str, int]:
    """How many accounts use each token, for the tokens that two or more use.

    A text counts for its first account only, so that copies of a post make no word look common.
    """
    owners: dict[str, str] = {}
    for account in accounts:
        for text in account.texts[-WINDOW:]:
            owners.setdefault(text, account.id)
    uses = dict.fromkeys(
        (token, owner) for text, owner in owners.items() for token in tokenize(text)
    )
    counts = Counter(token for token, _ in uses)
    return {token: count for token, count in counts.most_common(_MOST_WORDS) if count > 1}


class Lexicon:
    def __init__(self, words: Iterable[str]) -> None:
        self._numbers = {word: number for number, word in enumerate(words, start=UNKNOWN + 1)}
        # An attack's texts share nearly all their words. As bytes, the numbers are quick to join.
        self._chunk = lru_cache(_CACHED)(self._encode_chunk)
        self._passage = lru_cache(_CACHED)(self._encode_short)

    def __len__(self) -> int:
        return len(self._numbers) + 1

    def encode(self, texts: Iterable[str]) -> list[np.ndarray]:
        return [np.frombuffer(self._encode(text), np.int64) for text in texts]

    def encode_distinct(self, texts: Iterable[str]) -> tuple[list[np.ndarray], np.ndarray]:
        """Each reading once, and which one each text has. Most typos of a word read the same."""
        readings, places = distinct(map(self._encode, texts))
        return [np.frombuffer(numbers, np.int64) for numbers in readings], places

    def _encode(self, text: str) -> bytes:
        if len(text) <= LONG:
            return self._encode_short(text)
        return b"".join(map(self._passage, passages(text)))

    def _encode_short(self, text: str) -> bytes:
        return b"".join(map(self._chunk, text.split()))

    def _encode_chunk(self, chunk: str) -> bytes:
        numbers = [self._numbers.get(token, UNKNOWN) for token in tokenize(chunk)]
        return np.array(numbers, np.int64).tobytes()


def joined(posts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All the posts' numbers in a row, and the length of each post."""
    lengths = np.array([len(post) for post in posts], dtype=np.int64)
    return np.concatenate([np.zeros(0, dtype=np.int64), *posts]), lengths
