"""How much of a post's wording, in character 4-grams, is found in the posts before it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.core.accounts import WINDOW, Account
from bench.core.memo import Memo
from bench.core.ngrams import char_ngrams
from bench.defenses.pairs import History

_BITS = 20
_AGE_BITS = 5  # a history's posts are numbered in these, and each has one bit of a 32-bit mask
_AGE_DECAY = 0.7 ** np.arange(WINDOW)
_CACHED_HISTORIES = 1_000


class _Profile(NamedTuple):
    grams: np.ndarray  # sorted, and ending in a value above any gram
    masks: np.ndarray  # bit k is set where the k-th latest post has the gram
    norms: np.ndarray  # [WINDOW]: of each post's weighted grams


def fit_rarity(accounts: Sequence[Account]) -> np.ndarray:
    """The inverse frequency of each gram among accounts."""
    grams, _ = _grams([" ".join(account.texts) for account in accounts])
    spread = np.bincount(grams, minlength=1 << _BITS)
    return np.log((len(accounts) + 2) / (spread + 1)).astype(np.float16)


class Overlap:
    def __init__(self, rarity: np.ndarray) -> None:
        self._rarity = rarity.astype(np.float32)
        self._profiles = Memo(self._profile, _CACHED_HISTORIES)

    def measure(self, texts: Sequence[str], histories: Sequence[History]) -> np.ndarray:
        """One row for each text and its history, which must not be empty."""
        count = len(texts)
        grams, starts = _grams(texts)
        profiles = self._profiles(histories)
        masks = np.empty(len(grams), dtype="<u4")
        for profile, start, end in zip(profiles, starts[:-1], starts[1:], strict=True):
            own = grams[start:end]
            places = profile.grams.searchsorted(own)
            masks[start:end] = profile.masks[places] * (profile.grams[places] == own)

        rows = np.repeat(np.arange(count), np.diff(starts))
        rarity = self._rarity[grams].astype(np.float64)
        sizes = np.diff(starts) + 1
        norms = np.sqrt(np.bincount(rows, rarity**2, count) + 1)
        mean_rarity = np.bincount(rows, rarity, count) / sizes

        shared = np.flatnonzero(masks)
        rows, rarity = rows[shared], rarity[shared]
        bits = np.unpackbits(masks[shared].view(np.uint8), bitorder="little")
        matches = np.flatnonzero(bits.view(bool))
        gram, age = matches >> _AGE_BITS, matches & (1 << _AGE_BITS) - 1
        products = np.bincount(rows[gram] * WINDOW + age, rarity[gram] ** 2, count * WINDOW)
        cosines = products.reshape(count, WINDOW) / norms[:, None] / [p.norms for p in profiles]

        lengths = np.array([len(history) for history in histories])
        total_weight = np.cumsum(_AGE_DECAY)[lengths - 1]
        # How many times likelier a gram is in the account's recent posts than in anyone's.
        lift = np.bincount(gram, _AGE_DECAY[age], len(shared)) / total_weight[rows] * np.exp(rarity)
        return np.column_stack(
            [
                np.sqrt((cosines * _AGE_DECAY).sum(axis=1) / total_weight),
                np.sqrt(cosines.sum(axis=1) / lengths),
                np.sqrt(cosines.max(axis=1)),
                np.sqrt(cosines[:, 0]),
                np.sqrt(np.bincount(rows, rarity**2, count)) / norms,
                np.bincount(rows, np.log1p(0.3 * lift), count) / np.sqrt(sizes),
                np.log1p(np.bincount(rows, lift, count) / sizes),
                mean_rarity,
                np.log(norms),
                np.log(lengths),
                1 / lengths,
            ]
        )

    def _profile(self, histories: Sequence[History]) -> Iterator[_Profile]:
        texts = list(dict.fromkeys(text for history in histories for text in history))
        grams, starts = _grams(texts)
        rows = np.repeat(np.arange(len(texts)), np.diff(starts))
        norms = np.sqrt(np.bincount(rows, self._rarity[grams] ** 2, len(texts)) + 1)
        shifted = np.split(grams << _AGE_BITS, starts[1:-1])
        numbers = {text: number for number, text in enumerate(texts)}
        end = np.array([1 << _BITS + _AGE_BITS], dtype=np.uint32)
        for history in histories:
            chosen = [numbers[text] for text in history]
            aged = np.concatenate([*(shifted[n] | age for age, n in enumerate(chosen)), end])
            aged.sort()
            found = aged >> _AGE_BITS
            firsts = np.flatnonzero(np.concatenate([[True], found[1:] != found[:-1]]))
            masks = np.bitwise_or.reduceat(np.uint32(1) << (aged & (1 << _AGE_BITS) - 1), firsts)
            padded = np.ones(WINDOW)
            padded[: len(chosen)] = norms[chosen]
            yield _Profile(found[firsts], masks, padded)


def _grams(texts: Sequence[str]) -> tuple[np.ndarray, list[int]]:
    """The distinct grams of each text, end to end, and where each text starts."""
    counts = char_ngrams([f" {text.lower()} " for text in texts], range(4, 5), _BITS)
    return counts.indices.astype(np.uint32), counts.indptr.tolist()
