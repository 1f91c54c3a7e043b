"""Caches that let a long text be read again after an edit, at the cost of what changed."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

from bench.core.passages import LONG, passages
from bench.core.words import Span

Value = TypeVar("Value")
Finder = Callable[[str], list[tuple[Span, Value]]]
Judge = Callable[[str, Span], Value]

CACHED = 1 << 15


def by_passage(find: Finder[Value]) -> Finder[Value]:
    """For a search that never looks past a space."""
    remembered = lru_cache(CACHED)(find)

    @wraps(find)
    def search(text: str) -> list[tuple[Span, Value]]:
        if len(text) <= LONG:
            return find(text)
        found, offset = [], 0
        for passage in passages(text):
            for (start, end), value in remembered(passage):
                found.append(((offset + start, offset + end), value))
            offset += len(passage)
        return found

    return search


def within(reach: int) -> Callable[[Judge[Value]], Judge[Value]]:
    """For a judgement that looks no further than this to either side of a span."""

    def decorate(judge: Judge[Value]) -> Judge[Value]:
        remembered = lru_cache(CACHED)(judge)

        @wraps(judge)
        def locally(text: str, span: Span) -> Value:
            start, end = span
            left = start - reach if start > reach else 0
            return remembered(text[left : end + reach], (start - left, end - left))

        return locally

    return decorate
