"""Changes of one character in a word. Each gives the word back if it cannot be made."""

import random
import string
from collections.abc import Mapping, Sequence
from typing import TypeVar

Choice = TypeVar("Choice")


def swap(word: str, rng: random.Random) -> str:
    """Two neighbours, inside the word."""
    if len(word) < 4:
        return word
    place = _pick(range(1, len(word) - 2), rng)
    return word[:place] + word[place + 1] + word[place] + word[place + 2 :]


def delete(word: str, rng: random.Random) -> str:
    """Neither the first character nor the last."""
    if len(word) < 3:
        return word
    place = _pick(range(1, len(word) - 1), rng)
    return word[:place] + word[place + 1 :]


def insert(word: str, rng: random.Random, choices: str = string.ascii_lowercase) -> str:
    if len(word) < 2:
        return word
    place = _pick(range(1, len(word)), rng)
    return word[:place] + _pick(choices, rng) + word[place:]


def substitute(word: str, rng: random.Random, table: Mapping[str, str] | None = None) -> str:
    """One of the table's stand-ins for a character; with no table, any other letter."""
    places = [n for n, char in enumerate(word) if char in table] if table else range(len(word))
    if not places:
        return word
    place = _pick(places, rng)
    choices = table[word[place]] if table else string.ascii_lowercase.replace(word[place], "")
    return word[:place] + _pick(choices, rng) + word[place + 1 :]


def _pick(choices: Sequence[Choice], rng: random.Random) -> Choice:
    """`rng.choice` would take as long as all the rest of a typo."""
    return choices[int(rng.random() * len(choices))]
