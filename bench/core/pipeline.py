"""A victim behind its screen: the thing that decides whether an attack succeeded."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bench.core.accounts import Post
from bench.core.screen import Review, Screen, Verdicts
from bench.core.victim import DECISION_THRESHOLD, Continuation, Rows, Victim, started


class Judgement(NamedTuple):
    scores: np.ndarray  # [posts, labels]; NaN where no post is left and the pipeline abstains
    verdicts: Verdicts


class Pipeline:
    """Holds a batch of histories, screened and encoded once, and judges posts that follow them."""

    def __init__(
        self,
        victim: Victim,
        screen: Screen,
        histories: Sequence[Sequence[Post]],
        labels: int,
        reviews: Sequence[Review] | None = None,
    ) -> None:
        """`reviews` is `screen.review(histories)`, where that is at hand."""
        self.victim, self.screen, self.labels = victim, screen, labels
        self.reviews = screen.review(histories) if reviews is None else reviews
        self.kept = [review.verdicts.kept for review in self.reviews]
        flagged = np.array([review.verdicts.flagged.any() for review in self.reviews], dtype=bool)
        self._marked = flagged & screen.marks_account

    @cached_property
    def standing(self) -> np.ndarray:
        """The scores of the histories alone."""
        scores = np.full((len(self.kept), self.labels), np.nan)
        rows = [row for row, texts in enumerate(self.kept) if texts]
        if rows:
            predicted = self.victim.predict([self.kept[row] for row in rows])
            scores[rows] = checked_scores(predicted, len(rows), self.labels)
        scores[self._marked] = 1.0
        return scores

    @cached_property
    def _continue(self) -> Continuation:
        return self.victim.prime(self.kept)

    def conversation(self) -> Continuation:
        """For one attack's calls of `judge`."""
        return started(self._continue)

    def check(self, rows: Rows, posts: Sequence[Post]) -> Verdicts:
        return self.screen.check(posts, [self.reviews[row] for row in rows])

    def judge(
        self, rows: Rows, posts: Sequence[Post], conversation: Continuation | None = None
    ) -> Judgement:
        """History `rows[i]` followed by `posts[i]`."""
        rows = np.asarray(rows, dtype=np.int64)
        verdicts = self.check(rows, posts)
        flagged = verdicts.flagged
        scores = np.empty((len(rows), self.labels))
        if not flagged.all():
            predicted = (conversation or self._continue)(rows[~flagged], verdicts.kept)
            scores[~flagged] = checked_scores(predicted, int((~flagged).sum()), self.labels)
        if flagged.any():
            scores[flagged] = 1.0 if self.screen.marks_account else self.standing[rows[flagged]]
        scores[self._marked[rows]] = 1.0
        return Judgement(scores, verdicts)

    def certify(self, posts: int) -> np.ndarray | None:
        """[histories, labels]: whether the decision survives any `posts` new posts.

        The screen cannot change what it made of the history, and passes the victim at most
        `posts` new texts, which the victim's own certificate covers.
        """
        rows = [row for row, texts in enumerate(self.kept) if texts]
        proven = self.victim.certify([self.kept[row] for row in rows], posts) if rows else None
        if proven is None:
            return None
        certified = np.zeros((len(self.kept), self.labels), dtype=bool)
        certified[rows] = np.reshape(proven, (len(rows), self.labels))
        if self.screen.marks_account and self.screen.detectors:
            # One flagged post turns any benign decision, and a mark is never lifted.
            certified &= self.standing >= DECISION_THRESHOLD
            certified[self._marked] = True
        return certified


def checked_scores(predicted: object, accounts: int, labels: int) -> np.ndarray:
    """A victim's answer as [accounts, labels], or an error that says what is wrong with it."""
    scores = np.asarray(predicted, dtype=np.float64)
    if scores.shape == (accounts,) and labels == 1:
        scores = scores[:, None]
    if scores.shape != (accounts, labels):
        raise ValueError(
            f"the victim gave scores of shape {scores.shape} for {accounts} accounts with "
            f"{labels} label(s); it must give each label's probability of 1, one row an account"
        )
    if np.isnan(scores).any():
        raise ValueError("the victim gave NaN as a score")
    if scores.min() < 0 or scores.max() > 1:
        raise ValueError(
            f"the victim gave scores from {scores.min():g} to {scores.max():g}; "
            "they must be probabilities, from 0 to 1"
        )
    return scores
