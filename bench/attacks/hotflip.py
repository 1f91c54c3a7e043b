"""Ebrahimi et al., "HotFlip: White-Box Adversarial Examples for Text Classification" (2018)."""

import random
from collections.abc import Sequence

from bench.attacks.parts.drafts import Draft, Edit
from bench.attacks.parts.neighbours import Neighbours
from bench.attacks.parts.perturbation import Perturbation
from bench.attacks.parts.ranking import by_first_order_gain
from bench.core.component import Component
from bench.core.handle import Handle


class HotFlip(Perturbation):
    """The word-level attack: the swaps for similar words that gain most, to first order."""

    accesses = ("white", "black")

    def needs(self) -> Sequence[Component]:
        return [*super().needs(), Neighbours()]

    def variants(self, word: str, rng: random.Random) -> list[str]:
        return self.part(Neighbours).of(word)

    def rank(self, drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
        return by_first_order_gain(drafts, handle)
