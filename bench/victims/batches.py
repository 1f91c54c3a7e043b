"""Accounts laid out for work in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from typing import AnyStr, NamedTuple

import numpy as np

from bench.core.accounts import WINDOW, Account
from bench.core.victim import Texts


class Windows(NamedTuple):
    texts: list[str]  # each distinct text once
    slots: np.ndarray  # [accounts, places]: which text stands there; 0 as padding
    counts: np.ndarray  # [accounts]

    @property
    def filled(self) -> np.ndarray:
        return np.arange(self.slots.shape[1]) < self.counts[:, None]

    def select(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The texts that these accounts use, and their slots renumbered to match."""
        slots = self.slots[rows, : max(self.counts[rows].max(), 1)]
        used, renumbered = np.unique(slots, return_inverse=True)
        return used, renumbered.reshape(slots.shape)


def windows(accounts: Texts, size: int = WINDOW) -> Windows:
    """The latest `size` posts of each account."""
    numbers = {"": 0}
    posts = [numbers.setdefault(text, len(numbers)) for texts in accounts for text in texts[-size:]]
    counts = np.array([min(len(texts), size) for texts in accounts], dtype=np.int64)
    slots = np.zeros((len(accounts), counts.max(initial=1)), dtype=np.int64)
    result = Windows(list(numbers), slots, counts)
    slots[result.filled] = posts
    return result


def distinct(texts: Iterable[AnyStr]) -> tuple[list[AnyStr], np.ndarray]:
    """Each text once, and where each of `texts` stands among those."""
    numbers: dict[AnyStr, int] = {}
    places = [numbers.setdefault(text, len(numbers)) for text in texts]
    return list(numbers), np.array(places, dtype=np.int64)


def training_batches(
    accounts: Sequence[Account], size: int, epochs: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Rows of `accounts`. Those with one id are versions of one account: an epoch draws one."""
    _, owners = distinct([account.id for account in accounts])
    for _ in range(epochs):
        shuffled = random.permutation(len(accounts))
        _, first = np.unique(owners[shuffled], return_index=True)
        rows = random.permutation(shuffled[first])
        yield from np.array_split(rows, -(-len(rows) // size))


def by_length(lengths: np.ndarray, tokens: int) -> Iterator[np.ndarray]:
    """Rows in blocks of like length, each of about `tokens` places with its padding."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(tokens // max(lengths[order[start]], 1), 1)
        yield order[start : start + size]
        start += size


def padded(rows: Sequence[np.ndarray], filler: int = 0) -> np.ndarray:
    lengths = np.array([len(row) for row in rows])
    table = np.full((len(rows), lengths.max(initial=1)), filler, dtype=np.int64)
    table[np.arange(table.shape[1]) < lengths[:, None]] = np.concatenate(rows)
    return table
