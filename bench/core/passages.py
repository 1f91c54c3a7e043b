"""Cuts a long text where an edit elsewhere does not move the cut.

An attack asks about hundreds of versions of one text. They share all but a few passages, so work
that is done passage by passage is done once.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

LONG = 400  # characters
_UP_TO_A_LONG_WORD = re.compile(r".+?(?:[^\W\d_]{8} |\Z)", re.DOTALL)
_BATCH_CHARACTERS = 1 << 22


def passages(text: str) -> list[str]:
    """A long text's sentences, and a long sentence cut after its long words. They join to it."""
    if len(text) <= LONG:
        return [text]
    *closed, last = text.split(". ")
    sentences = [each + ". " for each in closed] + ([last] if last else [])
    if max(map(len, sentences)) <= LONG:
        return sentences
    cut = (_UP_TO_A_LONG_WORD.findall(each) if len(each) > LONG else [each] for each in sentences)
    return [passage for parts in cut for passage in parts]


def in_batches(
    items: Iterable[Item], characters: Callable[[Item], int], limit: int = _BATCH_CHARACTERS
) -> Iterator[list[Item]]:
    """Consecutive items, so many that their texts fit in memory however long each is."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += characters(item)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
