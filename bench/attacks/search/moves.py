"""Changes to a post that join words only as real posts do, and so tend to leave it readable."""

import math
import random
import re
from collections.abc import Sequence
from typing import TypeVar

from bench.attacks.parts.drafts import Edit
from bench.attacks.search.library import Shelf

Words = list[str]
Choice = TypeVar("Choice")

_SWAPS_DRAWN = 3
_LONGEST_GRAFT = 7
_SWAPS_OFFERED = 4


def swap_word(words: Words, shelf: Shelf, rng: random.Random) -> Words:
    """Replaces a word with one that fits between its neighbours: of a few, the best by pull."""
    best, most = words, -math.inf
    for _ in range(_SWAPS_DRAWN if len(words) > 2 else 0):
        place = rng.randrange(1, len(words) - 1)
        if words[place].isalpha() and (
            fillers := shelf.fillers(words[place - 1], words[place + 1])
        ):
            word = strong_choice(fillers, rng)
            if (gain := shelf.pull(word) - shelf.pull(words[place])) > most:
                best, most = [*words[:place], word, *words[place + 1 :]], gain
    return best


def best_swaps(text: str, shelf: Shelf) -> list[Edit]:
    """Words for which others fit between the same neighbours, by what the best of those gains."""
    chunks, found = list(re.finditer(r"\S+", text)), []
    for place, (left, word, right) in enumerate(zip(chunks, chunks[1:], chunks[2:], strict=False)):
        fitting = shelf.fillers(left[0], right[0]) if word[0].isalpha() else []
        if others := [other for other in fitting if other != word[0]][:_SWAPS_OFFERED]:
            gain = shelf.pull(others[0]) - shelf.pull(word[0])
            found.append((-gain, place, Edit(word.span(), others)))
    # A word that is swapped is no longer the neighbour that another was fitted to.
    taken: dict[int, Edit] = {}
    for _, place, edit in sorted(found):
        if place - 1 not in taken and place + 1 not in taken:
            taken[place] = edit
    return list(taken.values())


def graft(words: Words, shelf: Shelf, rng: random.Random) -> Words:
    """Takes the start, the end or a phrase from another post, joined at words that both have."""
    place = rng.randrange(len(words))
    if not (places := shelf.places.get(words[place])):
        return words
    donor, at = strong_choice(places, rng)
    kind = rng.random()
    if kind < 0.25:
        return donor[:at] + words[place:]
    if kind < 0.7:
        later = words[place + 1 : place + 1 + _LONGEST_GRAFT]
        for end in range(at + 2, min(at + 2 + _LONGEST_GRAFT, len(donor))):
            if donor[end] in later:
                return words[:place] + donor[at:end] + words[place + 1 + later.index(donor[end]) :]
    return words[:place] + donor[at:]


def add_sentence(words: Words, other: Words, rng: random.Random) -> Words:
    return words + other if rng.random() < 0.5 else other + words


def strong_choice(ranked: Sequence[Choice], rng: random.Random) -> Choice:
    """Any of them, but far more often one near the top."""
    return ranked[int(len(ranked) * rng.random() ** 2)]
