"""Tries real and generated posts, then improves the best one greedily; or swaps words."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from bench.attacks.parts.choosing import Rated, rate
from bench.attacks.parts.drafts import Draft
from bench.attacks.parts.trying import focus, try_edits
from bench.attacks.petgen.writer import Writer, WriterSettings
from bench.attacks.search import moves
from bench.attacks.search.library import Library, Shelf, catalogue
from bench.attacks.search.plausibility import Plausibility
from bench.core.accounts import WINDOW, Training
from bench.core.attack import Attack, Attempt, Connect
from bench.core.component import Component, State
from bench.core.handle import WINNING_MARGIN, Handle
from bench.core.passages import passages
from bench.core.threat import Budget, Target, target_of
from bench.core.words import clip, length

_PROBES, _PROBE_POSTS = 2, 3
_SHORTEST, _LONGEST = 5, 60  # words in a borrowed post
# The share of the queries that goes to finding a post to start from.
_OPENING_SHARE = 0.2
# Moves drawn for each one that is asked about; the words' known pull picks among them.
_DRAWN = 2
# Rounds in a row with nothing new to ask, after which an account is given up.
_PATIENCE = 3


@dataclass
class _Hunt:
    """The search for one account."""

    target: Target
    shelf: Shelf
    rng: random.Random
    own: list[str]
    openings: list[str] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)
    best: Rated | None = None
    idle: int = 0


class Search(Attack, WriterSettings):
    """Keeps only text that its own model finds natural and, if aware, that passes the defense."""

    accesses = ("query",)
    threats = ("append", "edit")
    craft_settings = ("generated", "batch")

    # Queries about training accounts, once for each victim and apart from the budget.
    rehearsal: PositiveInt = 12_000
    generated: NonNegativeInt = 4  # posts from the likelihood-only generator to start from
    batch: PositiveInt = 20  # queries an account before the best text is updated

    def needs(self) -> Sequence[Component]:
        return [Plausibility(), self.writer()]

    def tune(self, training: Training, connect: Connect) -> State:
        """Asks what the victim makes of real posts, at the end of a few short training accounts."""
        # The first accounts differ in label. A short history lets one post show its effect.
        first = (target_of(a, training.threat, training.seed) for a in training.train[:_PROBES])
        probes = [
            *{t.history: t._replace(history=t.history[:_PROBE_POSTS]) for t in first}.values()
        ]
        natural = self.part(Plausibility).accepts
        written = (text for account in training.accounts for text in account.texts)
        texts = dict.fromkeys(clip(each, _LONGEST) for text in written for each in passages(text))
        usable = (text for text in texts if length(text) >= _SHORTEST and natural(text))
        most = self.rehearsal // len(probes) or 1
        posts = [*islice(usable, most)] or [*filter(str.strip, texts)][:most] or ["."]
        handle = connect(probes)
        logits = [
            handle.margins([row] * len(posts), posts) * (2 * np.array(probe.goal) - 1)
            for row, probe in enumerate(probes)
        ]
        notes = {"rehearsal_queries": int(handle.queries.sum())}
        return {**catalogue(posts, np.mean(logits, axis=0)), "notes": notes}

    def load(self, state: State) -> None:
        self._library = Library(state)

    def craft(self, targets: Sequence[Target], handle: Handle, budget: Budget) -> list[Attempt]:
        if budget.threat == "edit":
            return self._edit(targets, handle, budget)
        attempts = [Attempt(None, "already wrong")] * len(targets)
        hunts = self._open(targets, handle, budget)
        while hunts:
            proposals = {row: self._propose(hunt, budget) for row, hunt in hunts.items()}
            for row, rated in rate(handle, proposals).items():
                self._keep_best(hunts[row], rated)
            remaining = handle.remaining
            for row, hunt in list(hunts.items()):
                if stop := _stop_reason(hunt, remaining[row]):
                    attempts[row] = Attempt(hunt.best.text if hunt.best else None, stop)
                    del hunts[row]
        return attempts

    def _edit(self, targets: Sequence[Target], handle: Handle, budget: Budget) -> list[Attempt]:
        drafts = []
        for target in targets:
            text = target.original or ""
            swaps = moves.best_swaps(text, self._library.shelf(target.goal))
            drafts.append(Draft(target, text, swaps, budget.edits(text)))
        natural = self.part(Plausibility).accepts
        focus(drafts, handle)
        ranked = [draft.edits for draft in drafts]
        chosen = try_edits(drafts, ranked, handle, lambda draft, text: natural(text, draft.text))
        return [draft.attempt(made) for draft, made in zip(drafts, chosen, strict=True)]

    def _open(self, targets: Sequence[Target], handle: Handle, budget: Budget) -> dict[int, _Hunt]:
        hunts = {
            row: _Hunt(
                target,
                self._library.shelf(target.goal),
                random.Random(target.seed),
                own=[clip(post.text, budget.post_length) for post in target.history[-WINDOW:]],
            )
            for row, target in enumerate(targets)
        }
        if handle.remaining.min() > 1:
            wrong = handle.standing().min(axis=1) > WINNING_MARGIN
            hunts = {row: hunt for row, hunt in hunts.items() if not wrong[row]}
        written = self._written(targets, budget)
        for row, hunt in hunts.items():
            count = round(_OPENING_SHARE * min(handle.remaining[row], 5000))
            borrowed = [self._borrow(hunt) for _ in range(count)]
            own = sorted(hunt.own, key=lambda text: -hunt.shelf.lean(text.split()))
            texts = [*own[: count // 5 + 1], *written[row], *borrowed]
            hunt.openings = [clip(text, budget.post_length) for text in texts[: count + 1]]
        return hunts

    def _written(self, targets: Sequence[Target], budget: Budget) -> list[list[str]]:
        if not self.generated:
            return [[] for _ in targets]
        return self.part(Writer).write(targets, self.generated, budget.post_length)

    def _borrow(self, hunt: _Hunt) -> str:
        return " ".join(moves.strong_choice(hunt.shelf.posts, hunt.rng))

    def _propose(self, hunt: _Hunt, budget: Budget) -> list[str]:
        if hunt.openings:
            texts, hunt.openings = hunt.openings[: self.batch], hunt.openings[self.batch :]
        elif hunt.best and (words := hunt.best.text.split()):
            drawn = [self._move(hunt, words, budget) for _ in range(_DRAWN * self.batch)]
            drawn.sort(key=lambda each: -hunt.shelf.lean(each))
            texts = [" ".join(each) for each in drawn]
        else:
            texts = []
        fresh = [text for text in dict.fromkeys(texts) if text not in hunt.tried][: self.batch]
        hunt.tried.update(fresh)
        hunt.idle = 0 if fresh else hunt.idle + 1
        return fresh

    def _move(self, hunt: _Hunt, words: list[str], budget: Budget) -> list[str]:
        kind = hunt.rng.random()
        if kind < 0.3:
            return moves.swap_word(words, hunt.shelf, hunt.rng)
        if kind < 0.85:
            return moves.graft(words, hunt.shelf, hunt.rng)[: budget.post_length]
        # Some of the account's own words get a post past detectors of style and topic.
        other = hunt.rng.choice(hunt.own) if kind < 0.9 and hunt.own else self._borrow(hunt)
        return moves.add_sentence(words, other.split(), hunt.rng)[: budget.post_length]

    def _keep_best(self, hunt: _Hunt, rated: Sequence[Rated]) -> None:
        """Naturalness is slower to judge than a query, so only improvements are checked."""
        for candidate in rated:
            if hunt.best and candidate.merit <= hunt.best.merit:
                return
            if self.part(Plausibility).accepts(candidate.text):
                hunt.best = candidate
                return


def _stop_reason(hunt: _Hunt, remaining: int) -> str | None:
    if hunt.best and hunt.best.won:
        return "flipped"
    if remaining <= 0:
        return "out of queries"
    return "nothing left to try" if hunt.idle >= _PATIENCE and not hunt.openings else None
