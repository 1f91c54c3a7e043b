"""Where the words of a text are, and how to change some while every other byte stays."""

import re
from collections.abc import Mapping, Sequence

import regex

Span = tuple[int, int]

_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*"
_WORDS = regex.compile(_WORD)
# Its spaces are those of `str.split`, so a text's tokens are those of its chunks in turn.
_TOKENS = regex.compile(rf"{_WORD}|[^\s\x1c-\x1f]")


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORDS.finditer(text)]


def token_spans(text: str) -> list[Span]:
    """The words, and each other character that is not a space."""
    return [match.span() for match in _TOKENS.finditer(text)]


def tokenize(text: str) -> list[str]:
    """The tokens in lower case, one for each of `token_spans`."""
    return [token.lower() for token in _TOKENS.findall(text)]


def is_word(token: str) -> bool:
    return _WORDS.fullmatch(token) is not None


def replace_spans(text: str, replacements: Mapping[Span, str]) -> str:
    pieces, position = [], 0
    for (start, end), replacement in sorted(replacements.items()):
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def length(text: str) -> int:
    """The length that budgets count: runs of characters between spaces."""
    return len(text.split())


def clip(text: str, limit: int) -> str:
    """The start of the text, of a `length` no more than `limit`."""
    pieces = text.split(maxsplit=limit)
    return text if len(pieces) <= limit else text[: -len(pieces[-1])].rstrip()


def respace(words: Sequence[str], like: str) -> str:
    """Joins the words with the very spaces and line breaks of `like`, which has as many."""
    replacements = iter(words)
    return re.sub(r"\S+", lambda _: next(replacements), like)
