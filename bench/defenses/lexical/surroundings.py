"""Finds the tokens that may be disguised, and weighs each reading by what stands around it."""

import math
import re
from bisect import bisect_left

import regex

from bench.core.words import Span
from bench.defenses.lexical import prose
from bench.defenses.lexical.lexicon import Reading
from bench.defenses.lexical.locality import by_passage, within
from bench.defenses.lexical.lookalikes import resembles
from bench.defenses.lexical.readings import kind_of, read, russian_words

_PART = r"[\p{Alphabetic}\p{M}\p{Nd}@$!|<+¡§©®†[\p{Sm}\p{Sc}\p{So}--\p{ASCII}--\p{Emoji}]]+"
_TOKENS = regex.compile(rf"(?!\p{{M}}){_PART}(?:['’](?!\p{{M}}){_PART})*", regex.V1)
_ASCII_HINT = re.compile(r"[0-9@$!|<+]|[a-z]I|\BI[a-z]")

_QUANTITY = re.compile(
    r"""(?: [a-z]{0,3}\$\d+ | [$<+]? (?: \d*1st | \d*2nd | \d*3rd | (?!0\D) \d+ (?:
          th | '?s | [ap]m | p[xt]? | [kmgt]?(?:b|hz|w|v) | [kcmnµμ]?[mgls] | [cdfhkrtx]
        | lbs? | oz | ft | in | mi | mph | min | sec | hrs? | yrs? | bn | bit
        | [°ºª][cf]? | [πθλ][a-z]? ) ) ) [!+]*""",
    re.IGNORECASE | re.VERBOSE,
)
_UNIT = re.compile(r"[µμ][a-zA-Z]|k?Ω|[ck]?m[23]")
_NUMBER_BEFORE = re.compile(r"\d[.,:/ -]?$")
_MODEL_BEFORE = re.compile(r"\b(?:an|core|intel|vitamin) $", re.IGNORECASE)
_MODEL_NAME = re.compile(r"[A-Za-z]+\d.*")
_FOREIGN_RUN = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]{2}", regex.V1)
_RUSSIAN_OR_GREEK = regex.compile(r"[А-яЁё\P{L}]++|[\p{Greek}\P{L}]++")
_PHONETIC = re.compile(r"(?<!\S)[/\[](?=[^/\[\]\n]{0,60}[\u0250-\u02ff])[^/\[\]\n]{1,60}[/\]]")
_PHONETIC_SIGN = re.compile(r"[\u0250-\u02ff]")
_SYMBOL_BEFORE = re.compile(r"(?:\b(?:the|an?|let)|[=+×/^]) ?$", re.IGNORECASE)
_WORD_AFTER = re.compile(r"\s*$|\s+(?!(?:and|or|is|of|to|in)\b)[^\s=+×/^,.;)>-]")


def may_be_disguised(chunk: str) -> bool:
    """Whether a run of characters between spaces gives any reason to look at its text."""
    if not chunk.isascii():
        return True
    if not _ASCII_HINT.search(chunk):
        return False
    readings = filter(None, map(read, _TOKENS.findall(chunk)))
    return "'" in chunk or any(reading.margin > 0 for reading in readings)


def lookalike_readings(text: str) -> dict[Span, Reading]:
    if _RUSSIAN_OR_GREEK.fullmatch(text) and _FOREIGN_RUN.search(text):
        return {}
    readings, foreign, models = {}, [], []
    for span, _ in _odd_tokens(_without_phonetics(text)):
        reading, is_foreign, is_model = _weigh(text, span)
        if reading:
            readings[span] = reading
        if is_foreign:
            foreign.append(span[0])
        elif is_model:
            models.append(span[0])
    if not (foreign or models):
        return readings

    # A token is likelier to be a model name among model names, and foreign among foreign words.
    for span, (word, margin) in readings.items():
        token = text[slice(*span)]
        if token.isascii():
            margin -= 3.0 * (len(token) <= 4 and margin > 0 and _any_near(models, span, 30))
        elif _any_near(foreign, span, 60):
            margin = (margin if _has_ascii_letter(token) else min(margin, 3.0)) - 6.5
        readings[span] = Reading(word, margin)
    return readings


def _without_phonetics(text: str) -> str:
    return _PHONETIC.sub(prose.blank, text) if _PHONETIC_SIGN.search(text) else text


@by_passage
def _odd_tokens(text: str) -> list[tuple[Span, None]]:
    matches = _TOKENS.finditer(text)
    return [(m.span(), None) for m in matches if not m[0].isascii() or _ASCII_HINT.search(m[0])]


@within(prose.NEAR)
def _weigh(text: str, span: Span) -> tuple[Reading | None, bool, bool]:
    """The token's reading, whether it is a foreign word, and whether it is a model's name."""
    token = text[slice(*span)]
    reading = _read_alone(text, span) if len(token) == 1 else read(token)
    if reading:
        reading = Reading(reading.text, reading.margin - _doubt(text, span))
    margin = reading.margin if reading else -math.inf
    if _FOREIGN_RUN.search(token) and not _has_ascii_letter(token):
        return reading, margin < -3 or token.lower() in russian_words(), False
    return reading, False, margin < 0 and _MODEL_NAME.fullmatch(token) is not None


def _has_ascii_letter(token: str) -> bool:
    return re.search("[A-Za-z]", token) is not None


def _any_near(places: list[int], span: Span, reach: int) -> bool:
    """Whether one of the sorted places is within reach of the span."""
    return bisect_left(places, span[0] - reach) < bisect_left(places, span[1] + reach)


def _read_alone(text: str, span: Span) -> Reading | None:
    """A lone character is a word only in the right place; elsewhere it is a number or a symbol."""
    char, before, after = text[span[0]], prose.before(text, span), prose.after(text, span)
    letter, cost = next(iter(resembles(char).items()), ("", 0.0))
    kind = kind_of(char)
    if kind == "letter" or not letter or cost > 1:
        return None
    if char.isupper():
        letter = "I" if letter == "l" and kind != "styled" else letter.upper()
    if letter == "s" and re.search(r"[^\d\s] ?['’]$", before) and not re.match(r"['’]|\S\d", after):
        return Reading(letter, 1.0)  # a possessive that a tokenizer has cut off
    if re.search(r"\b[A-Za-z]\.$", before) and re.match(r"\.(?!\d)", after):
        return Reading(letter, -1.0)  # within an abbreviation
    is_word = letter in "aAiI" and _WORD_AFTER.match(after) and not _SYMBOL_BEFORE.search(before)
    if kind not in ("digit", "symbol"):
        return Reading(letter, 2.0 if is_word else -2.0)
    if re.search(r"\d", before[-3:] + after[:3]):
        return None
    return Reading(letter, -3.0) if char == "×" or (char == "@" and is_word) else None


def _doubt(text: str, span: Span) -> float:
    """What the shape and the place of a token say against reading it as a word."""
    token, before = text[slice(*span)], prose.before(text, span)
    doubt = 0.0
    if _QUANTITY.fullmatch(token):
        may_be_word = (
            len(token) == 2 and token[1] not in "°ºª" and not re.search(r"\d[.,:-]$", before)
        )
        doubt += 3 if may_be_word else 20
    if _UNIT.fullmatch(token) and _NUMBER_BEFORE.search(before):
        doubt += 20
    if len(token) == 2 and token[1].isdigit():
        is_name = token[0].isupper() and not prose.starts_sentence(text, span)
        doubt += 6 * bool(is_name or _MODEL_BEFORE.search(before))
    if token.isascii() and prose.in_code(text, span):
        doubt += 6
    return doubt
