"""Each post moves an account's score by a bounded step, so a wide margin is a proof."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from pydantic import PositiveFloat
from scipy.special import expit, logit

from bench.core.accounts import WINDOW, Training
from bench.core.component import State
from bench.core.defense import Hardening
from bench.core.pipeline import checked_scores
from bench.core.victim import Continuation, Relaxation, Remembering, Rows, Texts, Victim, started
from bench.defenses.wrapping import Wrapper

if TYPE_CHECKING:
    from torch import Tensor

Values = TypeVar("Values", np.ndarray, "Tensor")

# Keeps the logit of a score of exactly 0 or 1 finite.
_TINY = 1e-7
# A certified margin also outlasts the rounding that differs from one batch to another.
_ROUNDING = 1e-3
_ACCOUNTS_AT_ONCE = 256


class BoundedVote(Hardening):
    """The victim is asked after each post, and the account's total moves towards its answer.

    A post's vote is less than the bound, and is never changed by a later post. So k new posts,
    whatever they say, cannot turn a total that is k bounds or more from 0.
    """

    retrains = False

    # As a share of the victim's typical logit. Lower certifies more, and follows it more slowly.
    bound: PositiveFloat = 0.07

    def harden(self, victim: Victim) -> Victim:
        return _Voting(share=self.bound).around(victim)


def vote(total: Values, answer: Values, bound: float) -> Values:
    """Strictly rising in `answer`, so that it hides nothing from an attacker."""
    gap = answer - total
    return bound * gap / (bound**2 + gap**2) ** 0.5


class _Voting(Wrapper):
    share: float

    def fit(self, training: Training) -> State:
        state = self.inner.fit(training)
        self.inner.load(state)
        accounts = [account.texts[-WINDOW:] for account in training.accounts]
        labels = len(training.train[0].labels)
        answers = _logits(self.inner.predict(accounts), len(accounts), labels)
        typical = float(np.sqrt(np.mean(answers**2))) or 1.0
        return {"victim": state, "bound": self.share * typical, "labels": labels}

    def load(self, state: State) -> None:
        self.inner.load(state["victim"])
        self._bound, self._labels = state["bound"], state["labels"]

    def predict(self, accounts: Texts) -> np.ndarray:
        return expit(self._totals(accounts))

    def prime(self, histories: Texts) -> Continuation:
        totals, primed = self._totals(histories), self.inner.prime(_latest(histories))

        def continuation(ask: Continuation, rows: Rows, texts: Sequence[str]) -> np.ndarray:
            answers = _logits(ask(rows, texts), len(texts), self._labels)
            before = totals[np.asarray(rows)]
            return expit(before + vote(before, answers, self._bound))

        return Remembering(lambda: partial(continuation, started(primed)))

    def relax(self, histories: Texts, vocabulary: Sequence[str]) -> Relaxation:
        inner = self.inner.relax(_latest(histories), vocabulary)
        return _Relaxed(inner, self._totals(histories), self._bound)

    def certify(self, accounts: Texts, posts: int) -> np.ndarray:
        return np.abs(self._totals(accounts)) > (posts + _ROUNDING) * self._bound

    def _totals(self, accounts: Texts) -> np.ndarray:
        """[accounts, labels]: the sum of the votes of all of an account's posts."""
        totals = np.zeros((len(accounts), self._labels))
        for start in range(0, len(accounts), _ACCOUNTS_AT_ONCE):
            rows = slice(start, start + _ACCOUNTS_AT_ONCE)
            self._count_votes(accounts[rows], totals[rows])
        return totals

    def _count_votes(self, accounts: Texts, totals: np.ndarray) -> None:
        seen = [
            texts[max(end - WINDOW, 0) : end]
            for texts in accounts
            for end in range(1, len(texts) + 1)
        ]
        if not seen:
            return
        answers = _logits(self.inner.predict(seen), len(seen), self._labels)
        counts = np.array([len(texts) for texts in accounts])
        firsts = np.cumsum(counts) - counts
        for place in range(counts.max()):
            rows = counts > place
            totals[rows] += vote(totals[rows], answers[firsts[rows] + place], self._bound)


class _Relaxed(Relaxation):
    def __init__(self, inner: Relaxation, totals: np.ndarray, bound: float) -> None:
        self._inner, self._totals, self._bound = inner, totals, bound

    def logits(
        self, rows: "Tensor", words: "Tensor", weights: "Tensor", lengths: "Tensor"
    ) -> "Tensor":
        answers = self._inner.logits(rows, words, weights, lengths).double()
        before = answers.new_tensor(self._totals)[rows]
        return (before + vote(before, answers, self._bound)).to(weights)

    def displacement(
        self, rows: "Tensor", words: "Tensor", lengths: "Tensor", goals: "Tensor", eps: float
    ) -> "Tensor | None":
        return self._inner.displacement(rows, words, lengths, goals, eps)


def _latest(histories: Texts) -> Texts:
    """What shares the window with one new post."""
    return [texts[1 - WINDOW :] for texts in histories]


def _logits(predicted: np.ndarray, accounts: int, labels: int) -> np.ndarray:
    return logit(checked_scores(predicted, accounts, labels).clip(_TINY, 1 - _TINY))
