"""Tells English prose from what only stands among it: addresses, code and other languages."""

import re
from functools import lru_cache

import regex

from bench.core.passages import LONG, passages
from bench.core.words import Span
from bench.defenses.lexical.locality import CACHED

BLANK = "\0"  # neither a word nor a space
# How far to each side of a word its neighbours, and its language, are looked for.
NEAR, FAR = 24, 80

# Every repetition is bounded or anchored, so that a search stays linear on any text.
_VERBATIM = re.compile(
    r"""
      \b (?: [a-z]{2,10}:// | www\. | mailto: ) \S+
    | (?<![\w.+-]) [\w.+-]+ @ [\w-]+ (?: \.[\w-]+ )* \.[a-z]{2,} \b
    | (?<![\w.-]) [\w-]+ (?: \.[\w-]+ )*
      \. (?: com|org|net|edu|gov|info|io|dev|uk|de|ru|py|js|txt|csv|json|html|pdf|jpg|png|svg|exe )
      \b (?: /\S* )?
    | (?<!\S) (?: ~|\.{0,2} ) /[\w.-]+ /\S* | \b [a-z]:\\ \S+
    | ``` (?s: .{0,20000}? ) ``` | (?<!`) ` [^`\s] (?: [^`\n]{0,300} [^`\s] )? ` (?!`)
    | </?[a-z][a-z0-9]{0,20} \ ?/?> | <[a-z][a-z0-9]{0,20} (?= \ [a-z-]{1,30}=["'\w] )
    | &\#?[a-z0-9]{2,8}; | \#[0-9a-f]{6}\b | \b 0x[0-9a-f]+ \b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_VERBATIM_HINT = re.compile(r"[:/@`<&#]|\.\S|0[xX]")  # every match above holds one of these
_CODE = re.compile(r"[_=\\{}]|\w[(\[](?!s\))[)\]\w\"']|::|->|^--?[a-z]|^[@#$]\w")
_ASSIGNMENT = re.compile(r"\x01 [+*-]?= \S|\S = \x01")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])[\s\"'“‘(\[*-]*$")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")

_ENGLISH = frozenset(
    """the of and to is was that it for with as on by at from this be are were have has had not but
    you he she they we his her their my your which who what will would there been""".split()  # noqa: SIM905
)
# Frequent words of other languages in Latin letters, none of them frequent in English.
_FOREIGN = frozenset(
    """le la les de des du un une et est sont je tu il elle nous vous ils que qui pas dans sur avec
    ce cette au aux très été être où suis mais el los las del una es por para con como pero más muy
    está se lo su en yo qué der die das und ist nicht ein eine ich sie wir mit von zu den dem auf
    für sich auch sind im wie di che non sono della gli è questo um uma não em os ao são você da het
    een van ik niet zijn op dat voor och att är det som på för jag inte og er ikke jeg til af að ég
    ei ja että się są już nie jest na że jak jsem jsou že ve bir bu için çok değil az egy és hogy
    nem și în cu este yang dan ini tidak saya là và của không tôi có một""".split()  # noqa: SIM905
)


def masked(text: str) -> str:
    """The text with its URLs, e-mail addresses, file names, tags and quoted code blanked out."""
    # Only quoted code and a tag can reach from one passage into the next.
    if len(text) <= LONG or any(sign in text for sign in "`=>"):
        return _mask(text)
    return "".join(map(_mask_passage, passages(text)))


def _mask(text: str) -> str:
    return _VERBATIM.sub(blank, text) if _VERBATIM_HINT.search(text) else text


_mask_passage = lru_cache(CACHED)(_mask)


def blank(match: re.Match[str]) -> str:
    """As long as the match, so that spans still hold."""
    return BLANK * len(match[0])


def in_code(text: str, span: Span) -> bool:
    """Whether the span is part of an identifier, a call, a flag, a handle or an assignment."""
    left, right = before(text, span), after(text, span)
    chunk = re.split(r"\s", left)[-1] + "x" + re.split(r"\s", right)[0]
    return bool(_CODE.search(chunk) or _ASSIGNMENT.search(f"{left[-4:]}\1{right[:4]}"))


def before(text: str, span: Span, reach: int = NEAR) -> str:
    return text[max(0, span[0] - reach) : span[0]]


def after(text: str, span: Span, reach: int = NEAR) -> str:
    return text[span[1] : span[1] + reach]


def starts_sentence(text: str, span: Span) -> bool:
    return _SENTENCE_START.search(before(text, span)) is not None


def in_another_language(text: str, span: Span) -> bool:
    """Whether the function words around the span are mostly not English."""
    words = _LETTERS.findall(text[max(0, span[0] - FAR) : span[1] + FAR].lower())
    foreign = sum(map(_FOREIGN.__contains__, words))
    return 8 * foreign >= len(words) and foreign > sum(map(_ENGLISH.__contains__, words))
