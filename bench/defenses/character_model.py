"""A character n-gram language model with interpolated Kneser-Ney smoothing, in hashed tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.core.passages import passages

ORDER = 7
_BITS = 20
_DISCOUNT = 0.85
_ALPHABET = 5_000  # what an unseen character is taken to be one of
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_PADDING = " " * (ORDER - 1)


class Characters(NamedTuple):
    """Stretches end to end: lower case, singly spaced, and a line end where a text ends."""

    rows: np.ndarray  # the stretch that each character belongs to
    depths: np.ndarray  # how many characters of its word precede each
    # For each order from 1: the slots of the gram that ends at each character, and of its prefix.
    grams: list[np.ndarray]
    prefixes: list[np.ndarray]


def stretches_of(text: str) -> list[str]:
    """Its passages in plain form, each after the characters that its first grams reach back to."""
    stretches, before = [], _PADDING
    for passage in passages(f"{' '.join(text.lower().split())} \n"):
        stretches.append(before + passage)
        before = stretches[-1][-len(_PADDING) :]
    return stretches


def read_characters(plain: Sequence[str]) -> Characters:
    """`plain` holds what `stretches_of` gives."""
    codes = np.frombuffer("".join(plain).encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    sizes = np.array([len(text) - len(_PADDING) for text in plain], dtype=np.int64)
    rows = np.repeat(np.arange(len(plain)), sizes)
    places = np.arange(len(rows)) + (rows + 1) * len(_PADDING)
    grams, prefixes = [], [np.zeros_like(places)]
    hashes = np.zeros(len(codes), dtype=np.uint64)
    for order in range(1, ORDER + 1):
        hashes = (np.roll(hashes, 1) + codes + np.uint64(order)) * _MULTIPLIER
        slots = (hashes >> np.uint64(64 - _BITS)).view(np.int64)
        hashes ^= hashes >> np.uint64(29)
        grams.append(slots[places])
        prefixes.append(slots[places - 1])
    last_space = np.maximum.accumulate(np.where(codes == ord(" "), np.arange(len(codes)), 0))
    return Characters(rows, places - 1 - last_space[places - 1], grams, prefixes[:-1])


def fit_character_model(texts: Sequence[str]) -> list[dict[str, np.ndarray]]:
    """For each order: the grams' discounted probabilities, and what each prefix leaves over."""
    characters = read_characters([stretch for text in texts for stretch in stretches_of(text)])
    counted = np.arange(len(characters.rows))
    levels = []
    for grams, prefixes in zip(characters.grams[::-1], characters.prefixes[::-1], strict=True):
        slots, first, counts = np.unique(grams[counted], return_index=True, return_counts=True)
        # A shorter gram is counted once for each distinct longer gram that ends in it.
        counted = counted[first]
        parents, parent, kinds = np.unique(
            prefixes[counted], return_inverse=True, return_counts=True
        )
        totals = np.bincount(parent, counts)
        levels.append(
            {
                "grams": slots.astype(np.int32),
                "shares": ((counts - _DISCOUNT) / totals[parent]).astype(np.float32),
                "prefixes": parents.astype(np.int32),
                "rests": (_DISCOUNT * kinds / totals).astype(np.float32),
            }
        )
    return levels[::-1]


class CharacterModel:
    def __init__(self, levels: Sequence[dict[str, np.ndarray]]) -> None:
        self._shares = np.zeros((ORDER, 1 << _BITS), dtype=np.float16)
        self._rests = np.ones((ORDER, 1 << _BITS), dtype=np.float16)
        for shares, rests, level in zip(self._shares, self._rests, levels, strict=True):
            shares[level["grams"]] = level["shares"]
            rests[level["prefixes"]] = level["rests"]

    def probabilities(self, characters: Characters) -> Iterator[np.ndarray]:
        """Of each character, at each order from 1."""
        chance = np.full(len(characters.rows), 1 / _ALPHABET, dtype=np.float32)
        seen = np.ones(len(chance), dtype=bool)
        for order in range(ORDER):
            shares = self._shares[order][characters.grams[order]]
            # A gram whose ending was never seen is itself unseen, whatever shares its slot.
            seen &= shares.view(np.uint16) > 0
            chance = shares * seen + self._rests[order][characters.prefixes[order]] * chance
            yield chance
