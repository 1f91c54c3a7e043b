"""A text, and the changes that may be made to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bench.core.attack import Attempt
from bench.core.threat import Target
from bench.core.words import Span, replace_spans

Changes = dict[Span, str]


class Edit(NamedTuple):
    span: Span
    variants: Sequence[str]  # what may take the word's place; the first unless they are tried


@dataclass(frozen=True)
class Draft:
    target: Target
    text: str
    edits: list[Edit]  # one for each word that can be changed
    allowed: int

    def by(self, priorities: Sequence[float] | np.ndarray) -> list[Edit]:
        """The edits, highest priority first."""
        return [self.edits[index] for index in np.argsort(-np.asarray(priorities), kind="stable")]

    def untried(self, ranked: Sequence[Edit]) -> Changes:
        """What the ranking alone would change."""
        return {edit.span: edit.variants[0] for edit in ranked[: self.allowed]}

    def attempt(self, made: Changes) -> Attempt:
        if made:
            return Attempt(replace_spans(self.text, made))
        stop = "no changeable word" if self.allowed and not self.edits else "no edit"
        return Attempt(self.text or None, stop)
