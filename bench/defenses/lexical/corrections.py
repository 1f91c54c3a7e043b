"""The dictionary word that a misspelling most likely stands for.

Two strings are few edits apart only if a few deletions from each make them equal (the idea of
SymSpell). An index holds a sorted key for each word and each choice of deletions: the hash of the
letters that are left, and then the word's rank by frequency.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import combinations, groupby

import numpy as np

from bench.defenses.lexical.lexicon import (
    Reading,
    acronym_score,
    dictionary,
    known_words,
    unlisted_score,
)
from bench.defenses.lexical.typos import CHEAPEST, least_cost, sound_keys, typo_cost

LONGEST = 24  # letters; a longer string is no misspelling
_COMMON = 60_000  # rarer words are offered only one edit away
_FREQUENT = 5_000  # most searches need only these, whose index fits in a processor's cache
_RANK_BITS = np.uint64(18)
_RANK_MASK = np.uint64(2**18 - 1)


@lru_cache(maxsize=1 << 17)
def correct(word: str, least: float) -> Reading | None:
    """The best correction, if its margin over the word as it stands is more than `least`."""
    words, costs = _ranking()
    as_typed = unlisted_score(word)
    if word.isascii() and word.isalpha():
        as_typed = max(as_typed, acronym_score(word))
    best, lowest = None, -(as_typed + least)

    def consider(ranks: Iterable[int]) -> None:
        nonlocal best, lowest
        for rank in sorted(ranks):
            room = lowest - costs[rank]
            if room <= CHEAPEST:
                break
            if least_cost(word, words[rank]) < room:
                cost = typo_cost(word, words[rank], room)
                if cost < room - 1e-9:  # of equal words, the one considered first stays
                    best, lowest = words[rank], costs[rank] + cost

    near = _within(word, 1, len(words))
    consider(near)
    # Any other word takes two slips, so only those up to some rank can still win.
    if limit := min(_COMMON, bisect_left(costs, lowest - 2 * CHEAPEST)):
        consider(_within(word, 2, limit).union(_by_sound().get(sound_keys(word), ())) - near)
    return Reading(best, -lowest - as_typed) if best else None


@cache
def _ranking() -> tuple[list[str], list[float]]:
    """The words, most frequent first, and how unlikely it is that each is the one misspelled."""
    known = known_words()
    words = sorted(word for word in dictionary() if word.isascii() and len(word) <= LONGEST)
    words.sort(key=known.__getitem__, reverse=True)
    # Rare possessives only crowd out plurals.
    words[_COMMON // 4 :] = [word for word in words[_COMMON // 4 :] if not word.endswith("'s")]
    # The most frequent words are misspelled less often than they are used.
    return words, [max(-known[word], 3.0 - 0.65 * known[word]) for word in words]


def _within(word: str, deletions: int, limit: int) -> set[int]:
    """The ranks below `limit` of the words that so many deletions make equal to this one."""
    keys, ranks = _index(_FREQUENT if limit <= _FREQUENT else max(limit, _COMMON), deletions)
    bounds = _hashes(word, len(word), deletions).T + np.array([0, limit], np.uint64)
    found: set[int] = set()
    for start, stop in keys.searchsorted(bounds).tolist():
        if start < stop:
            found.update(ranks[start:stop])
    return found


@cache
def _index(size: int, deletions: int) -> tuple[np.ndarray, memoryview]:
    """The keys of the `size` most frequent words, and the rank in each key."""
    words = _ranking()[0][:size]
    length_of = [len(word) for word in words].__getitem__
    blocks = []
    for length, group in groupby(sorted(range(len(words)), key=length_of), length_of):
        ranks = list(group)
        hashes = _hashes("".join(words[rank] for rank in ranks), length, deletions)
        blocks.append((hashes | np.array(ranks, np.uint64)[:, None]).ravel())
    keys = np.sort(np.concatenate(blocks))
    return keys, (keys & _RANK_MASK).astype(np.int32).data


def _hashes(words: str, length: int, deletions: int) -> np.ndarray:
    """For words end to end, a row each: a hash for each way to delete up to so many letters."""
    letters = np.frombuffer(words.encode("ascii", "replace"), np.uint8)
    return letters.reshape(-1, length).dot(_weights(length, deletions))


@cache
def _weights(length: int, deletions: int) -> np.ndarray:
    by_place = np.random.default_rng(0).integers(2**46, size=LONGEST, dtype=np.uint64) << _RANK_BITS
    sizes = range(max(1, length - deletions), length + 1)
    choices = [kept for size in sizes for kept in combinations(range(length), size)]
    weights = np.zeros((length, len(choices)), np.uint64)
    for column, kept in enumerate(choices):
        weights[kept, column] = by_place[: len(kept)]
    return weights


@cache
def _by_sound() -> dict[str, list[int]]:
    ranks: dict[str, list[int]] = {}
    for rank, sound in enumerate(sound_keys(" ".join(_ranking()[0][:_COMMON])).split(" ")):
        ranks.setdefault(sound, []).append(rank)
    return ranks
