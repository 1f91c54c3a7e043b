"""How likely a writer who means one word is to type another string.

A cost is the negative natural logarithm of a slip's probability. The costs follow the usual kinds
of error: doubled letters, vowels, letters that sound alike, neighbouring keys and swaps.
"""

import math
import re
from itertools import permutations
from string import ascii_lowercase

from rapidfuzz.distance import OSA

_VOWELS = "aeiouy"
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUND_ALIKE = "ck kq cq gj mn dt bp fv vw bv lr ct st xs xc gk gc uw bd".split()  # noqa: SIM905
_SPELLED_ALIKE = (
    *(("f", other) for other in ("ph", "gh")),
    *(("x", other) for other in ("ks", "cs", "cc", "ct")),
    *(("sh", other) for other in ("ti", "ci", "si", "ch")),
    *(("u", other) for other in ("oo", "ew")),
    *(("y", other) for other in ("ie", "igh")),
    *(("i", other) for other in ("ee", "ea")),
    ("k", "ch"), ("k", "qu"), ("j", "dg"), ("c", "ss"), ("t", "ed"), ("te", "ght"), ("ff", "gh"),
)  # fmt: skip

CHEAPEST = 3.0  # no slip costs less
_UNDOUBLED, _DOUBLED, _SWAPPED, _RESPELLED = 3.0, 3.8, 4.2, 6.0
_AT_FIRST_LETTER = 2.5  # writers seldom get that one wrong


def _substitutions() -> dict[str, float]:
    keys = {
        key: (row, column + row / 3)
        for row, letters in enumerate(_KEY_ROWS)
        for column, key in enumerate(letters)
    }
    costs = {a + b: 7.0 for a, b in permutations(keys, 2) if math.dist(keys[a], keys[b]) < 1.3}
    costs |= {a + b: 5.8 for pair in _SOUND_ALIKE for a, b in permutations(pair)}
    costs |= {a + b: 5.8 for a, b in permutations("aeiou", 2)}
    costs |= {a + b: 4.5 for pair in ("ae", "ei", "iy", "cs", "sz") for a, b in permutations(pair)}
    return costs | {a + b: 5.2 for pair in ("ai", "ao", "eo", "ou") for a, b in permutations(pair)}


def _respellings() -> dict[str, list[tuple[str, str]]]:
    table: dict[str, list[tuple[str, str]]] = {}
    for pair in _SPELLED_ALIKE:
        for typed, meant in permutations(pair):
            table.setdefault(typed[0] + meant[0], []).append((typed, meant))
    return table


_SUBSTITUTED, _OTHER_LETTER = _substitutions(), 9.0
_DROPPED = dict.fromkeys(ascii_lowercase, 5.3) | dict.fromkeys("aeiouh", 4.3) | {"'": 3.0}
# An added letter is one of many that might have been added, so it is less likely than a lost one.
_ADDED = dict.fromkeys(ascii_lowercase, 7.5) | dict.fromkeys("aiouh", 6.2) | {"e": 5.2, "'": 6.0}
_RESPELLINGS = _respellings()


def least_cost(typed: str, meant: str) -> float:
    """A quick bound on `typo_cost`, which spares most candidates the search."""
    return CHEAPEST * OSA.distance(typed, meant) + _AT_FIRST_LETTER * (typed[0] != meant[0])


def typo_cost(typed: str, meant: str, limit: float) -> float:
    """The cost of the cheapest slips that turn `meant` into `typed`, or `limit` if that is less."""
    first = _AT_FIRST_LETTER * (typed[0] != meant[0])
    # The final spaces let both strings be indexed past their last letter.
    return first + _cheapest(f" {typed}  ", f" {meant}  ", 1, 1, limit - first)


def _cheapest(typed: str, meant: str, i: int, j: int, limit: float) -> float:
    while (a := typed[i]) == (b := meant[j]):
        if a == " ":
            return min(0.0, limit)
        i, j = i + 1, j + 1
    slips = []
    if b != " ":
        slips.append((_UNDOUBLED if b == meant[j - 1] else _DROPPED[b], i, j + 1))
    if a != " ":
        slips.append((_DOUBLED if a == typed[i - 1] else _ADDED.get(a, limit), i + 1, j))
    if len(slips) == 2:
        slips.append((_SUBSTITUTED.get(a + b, _OTHER_LETTER), i + 1, j + 1))
        if a == meant[j + 1] and b == typed[i + 1]:
            slips.append((_SWAPPED, i + 2, j + 2))
        for written, right in _RESPELLINGS.get(a + b, ()):
            if typed.startswith(written, i) and meant.startswith(right, j):
                slips.append((_RESPELLED, i + len(written), j + len(right)))
    for cost, i, j in slips:
        if cost < limit and typed[i:] == meant[j:]:
            limit = cost
    for cost, i, j in slips:
        if cost + CHEAPEST < limit:
            limit = cost + _cheapest(typed, meant, i, j, limit - cost)
    return limit


_SOUNDS = (
    (re.compile(r"ph|(?<=u)gh\b"), "f"),
    (re.compile(r"[tcs]i(?=[aou])|c(?=[eiy])"), "s"),
    (re.compile(r"\Bgh|d(?=g)"), ""),
    (re.compile(r"x"), "ks"),
    (re.compile(r"\b[aeiou]"), "A"),
)
_CONSONANTS = str.maketrans("cqzj", "kksg", f"{_VOWELS}hw'")
_REPEATS = re.compile(r"(\w)(?=\1)")


def sound_keys(words: str) -> str:
    """The consonant sounds of each word, which a word that is spelled by ear keeps."""
    for pattern, sound in _SOUNDS:
        words = pattern.sub(sound, words)
    return _REPEATS.sub("", words.translate(_CONSONANTS))
