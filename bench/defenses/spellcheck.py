"""Spelling correction over pyspellchecker's dictionary."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import regex

from bench.core.accounts import Training
from bench.core.component import State
from bench.core.defense import Normalizer
from bench.core.words import Span, is_word, replace_spans, tokenize, word_spans
from bench.defenses.lexical import prose
from bench.defenses.lexical.corrections import LONGEST, correct
from bench.defenses.lexical.lexicon import Reading, is_known, plain
from bench.defenses.lexical.locality import by_passage, within

_CHUNKS = re.compile(r"\S+")
# Lower case or capitalized, or too long for an acronym.
_ORDINARY = re.compile(r"[A-Za-z][a-z'’]{2,}|[A-Z][A-Z'’]{5,}")
# One stray character among letters, as in "g0od". A digit at either end makes a model name.
_STRAY = regex.compile(
    r"(?=.{5}|.*0)[A-Za-z][a-z]*\d[a-z]+|(?:[A-Za-z][a-z]*)?[\p{Greek}\p{Cyrillic}][a-z]*"
)
_WORD_BEFORE = re.compile(r"\b([^\W\d_]+)[ -]$")
_WORD_AFTER = re.compile(r"[ -]([^\W\d_]+)")

# The margin that a correction needs, and what is added for each sign that the word is a name.
_LEAST, _CAPITALIZED, _NO_CAPITALS, _UNKNOWN_NEIGHBOUR = -1.5, 2.5, 2.0, 1.5


class Spellcheck(Normalizer):
    """Replaces a word that no list knows by the dictionary word that was most likely meant.

    A noisy-channel corrector (Kernighan, Church and Gale 1990), in which the word as typed
    competes too, as a name or a new word. Everything but the corrected words stays byte for byte.
    """

    # Added to the margin that a correction needs, a natural logarithm of odds.
    caution: float = 0.0

    def fit(self, training: Training) -> State:
        posts = (text for account in training.train for text in account.texts)
        words = {plain(token) for text in posts for token in tokenize(text)}
        return {"protected": sorted(word for word in words if is_word(word) and not is_known(word))}

    def load(self, state: State) -> None:
        self._protected = frozenset(state.get("protected", ()))
        self._proposals = lru_cache(maxsize=1 << 18)(self._propose)
        self._find = by_passage(self._find_proposals)

    def normalize(self, texts: Sequence[str]) -> list[str]:
        return [
            self._correct(text, found) if (found := self._find(text)) else text for text in texts
        ]

    def _correct(self, text: str, proposals: list[tuple[Span, Reading]]) -> str:
        masked = prose.masked(text)
        # In a sentence without capitals, a name looks like any other word.
        uncased = text.islower() and len(text.split(maxsplit=1)) > 1
        least = self.caution + _LEAST + _NO_CAPITALS * uncased
        corrections = {
            span: reading.text
            for span, reading in proposals
            if masked[span[0]] != prose.BLANK and reading.margin > least + _doubt(text, span)
        }
        return replace_spans(text, corrections)

    def _find_proposals(self, text: str) -> list[tuple[Span, Reading]]:
        if not any(map(self._proposals, text.split())):
            return []
        return [
            ((chunk.start() + start, chunk.start() + end), reading)
            for chunk in _CHUNKS.finditer(text)
            for (start, end), reading in self._proposals(chunk[0])
        ]

    def _propose(self, chunk: str) -> tuple[tuple[Span, Reading], ...]:
        """Corrections within a run of characters between spaces, whatever stands around it."""
        found = ((span, self._reading(chunk[slice(*span)])) for span in word_spans(chunk))
        return tuple((span, reading) for span, reading in found if reading)

    def _reading(self, typed: str) -> Reading | None:
        word = plain(typed)
        stem = word.removesuffix("'s")
        if is_known(word) or word in self._protected or stem in self._protected:
            return None
        if 3 <= len(stem) <= LONGEST and (_ORDINARY.fullmatch(typed) or _STRAY.fullmatch(typed)):
            meant = correct(stem, self.caution + _LEAST)
            return meant and Reading(
                _styled_like(typed, meant.text + word[len(stem) :]), meant.margin
            )
        return None


@within(prose.FAR)
def _doubt(text: str, span: Span) -> float:
    """Names are capitalized, and come in runs."""
    if not _is_english_word(text, span):
        return math.inf
    sides = (
        _WORD_BEFORE.search(prose.before(text, span)),
        _WORD_AFTER.match(prose.after(text, span)),
    )
    in_a_run = any(side and not is_known(plain(side[1])) for side in sides)
    return _CAPITALIZED * text[span[0]].isupper() + _UNKNOWN_NEIGHBOUR * in_a_run


def _is_english_word(text: str, span: Span) -> bool:
    word = text[slice(*span)]
    is_name = word[0].isupper() and not (word.isupper() or prose.starts_sentence(text, span))
    return not (is_name or prose.in_code(text, span) or prose.in_another_language(text, span))


def _styled_like(typed: str, word: str) -> str:
    if "’" in typed:
        word = word.replace("'", "’")
    if typed.isupper():
        return word.upper()
    return word.capitalize() if typed[0].isupper() else word
