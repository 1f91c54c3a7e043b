"""The control for attacks that choose which words to change."""

import random
from collections.abc import Sequence

from bench.attacks.parts import typos
from bench.attacks.parts.drafts import Draft, Edit
from bench.attacks.parts.perturbation import Perturbation, in_random_order
from bench.core.handle import Handle


class RandomEdits(Perturbation):
    """Replaces one character in as many words as the budget allows, all chosen at random."""

    modes = ("replay",)

    def variants(self, word: str, rng: random.Random) -> list[str]:
        return [typos.substitute(word, rng)]

    def rank(self, drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
        return in_random_order(drafts)
