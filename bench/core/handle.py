"""An attack's only way to the classifier: it offers one access, and counts queries."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bench.core.accounts import Post
from bench.core.pipeline import Judgement, Pipeline
from bench.core.threat import Access, Target
from bench.core.victim import Continuation, Relaxation, Rows

_UNLIMITED = 2**60
# Flagged texts that cost nothing, for each query of the budget. A limit lets every search end.
_FREE_TRIES = 2
# Keeps the logit of a score of exactly 0 or 1 finite.
_TINY = 1e-7
# A win must outlast the rounding that differs from one batch to another.
WINNING_MARGIN = 1e-4
# With several labels, moving one that is wrong already counts this much beside turning another.
_SURPLUS = 0.1


class Feedback(NamedTuple):
    # It rises with the probability of the goal; a flagged post that lost has minus its suspicion.
    merit: np.ndarray
    won: np.ndarray  # whether every label is at the goal


class AccessError(RuntimeError):
    """An attack asked for more than its access or its query budget allows."""


class Handle:
    """Row i is `targets[i]`. Under `black`, the surrogate answers in the victim's place.

    In `replay` mode the pipeline has no defense. In `aware` mode the attacker holds a copy of the
    normalizers and detectors, so `normalize` and `suspicion` cost no query.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        targets: Sequence[Target],
        access: Access,
        *,
        aware: bool = False,
        query_budget: int | np.ndarray = _UNLIMITED,
    ) -> None:
        self._pipeline, self._targets = pipeline, targets
        self._allowed = query_budget if access == "query" else _UNLIMITED
        self._signs = 2.0 * np.array([target.goal for target in targets]) - 1.0
        self._weights = np.ones_like(self._signs)
        self.access, self.aware = access, aware
        self.device = pipeline.victim.device
        self.queries = np.zeros(len(targets), dtype=np.int64)
        self._free = self.remaining * _FREE_TRIES

    @property
    def remaining(self) -> np.ndarray:
        return self._allowed - self.queries

    def normalize(self, texts: Sequence[str]) -> list[str]:
        return self._pipeline.screen.normalize(texts)

    def suspicion(self, rows: Rows, texts: Sequence[str]) -> np.ndarray:
        """How far the most suspicious detector is past its threshold; above 0 is flagged."""
        if not self._pipeline.screen.detectors:
            return np.full(len(texts), -np.inf)
        return self._pipeline.check(rows, self._posts(rows, texts)).excess.max(axis=1)

    def standing(self) -> np.ndarray:
        """`margins` of every history with no new post. One query each."""
        rows = np.arange(len(self._targets))
        self._charge(rows)
        return self._towards_goal(rows, self._pipeline.standing)

    def margins(self, rows: Rows, texts: Sequence[str]) -> np.ndarray:
        """[texts, labels]: the pipeline's logits, signed so that above 0 is the attacker's goal."""
        return self._towards_goal(rows, self._ask(rows, texts).scores)

    def assess(self, rows: Rows, texts: Sequence[str]) -> Feedback:
        """`margins` and `suspicion` in one figure to maximize. One query a text that passes."""
        scores, verdicts = self._ask(rows, texts)
        # The attacker's own copy of the detectors would have stopped these.
        refund = np.minimum(self._count(np.asarray(rows)[verdicts.flagged]), self._free)
        self.queries -= refund
        self._free -= refund
        margins = self._towards_goal(rows, scores)
        won = margins.min(axis=1) > WINNING_MARGIN
        chances = 1 / (1 + np.exp(-margins))
        useful = np.minimum(chances, 0.5 + _SURPLUS * (chances - 0.5))
        merit = np.average(useful, axis=1, weights=self._weights[np.asarray(rows, dtype=np.int64)])
        caught = verdicts.flagged & ~won
        merit[caught] = -verdicts.excess[caught].max(axis=1, initial=0)
        return Feedback(merit, won)

    def focus(self, rows: Rows, texts: Sequence[str]) -> None:
        """Makes `merit` favour the labels that the pipeline gets right for these texts.

        One query a text; but with one label there is nothing to choose, and nothing is asked.
        """
        if self._pipeline.labels > 1 and len(rows):
            self._weights[np.asarray(rows)] = np.where(self.margins(rows, texts) > 0, _SURPLUS, 1)

    def relax(self, vocabulary: Sequence[str]) -> Relaxation:
        """Gradients, straight through the normalizers: each word counts as what they make of it."""
        if self.access not in ("white", "black"):
            raise AccessError(f"{self.access!r} access gives no gradients")
        return self._pipeline.victim.relax(self._pipeline.kept, self.normalize(vocabulary))

    @cached_property
    def _conversation(self) -> Continuation:
        return self._pipeline.conversation()

    def _ask(self, rows: Rows, texts: Sequence[str]) -> Judgement:
        self._charge(rows)
        return self._pipeline.judge(rows, self._posts(rows, texts), self._conversation)

    def _posts(self, rows: Rows, texts: Sequence[str]) -> list[Post]:
        return [
            Post(text, self._targets[row].context) for row, text in zip(rows, texts, strict=True)
        ]

    def _charge(self, rows: Rows) -> None:
        if self.access == "none":
            raise AccessError("'none' access gives no scores")
        asked = self._count(rows)
        if (asked > self.remaining).any():
            raise AccessError("the attack went over its query budget")
        self.queries += asked

    def _count(self, rows: Rows) -> np.ndarray:
        return np.bincount(np.asarray(rows, dtype=np.int64), minlength=len(self._targets))

    def _towards_goal(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        clipped = np.clip(scores, _TINY, 1 - _TINY)
        margins = np.log(clipped / (1 - clipped)) * self._signs[np.asarray(rows, dtype=np.int64)]
        # An abstention stops the attack.
        return np.nan_to_num(margins, nan=np.log(_TINY))
