"""SCRS, the character-level resemble substitution attack on personality classifiers."""

import random
from collections.abc import Sequence
from typing import Literal

from pydantic import PositiveFloat

from bench.attacks.parts.drafts import Draft, Edit
from bench.attacks.parts.perturbation import Perturbation, in_random_order
from bench.attacks.parts.ranking import EditGradients, by_first_order_gain
from bench.core.handle import Handle

# The paper's Table 1, and the s of its examples.
RESEMBLING = dict(zip("aczxolrps", "α<2×01γρ5", strict=True))


class Scrs(Perturbation):
    """Puts one look-alike character into each of the words that contribute most to the label."""

    accesses = ("white", "black")
    craft_settings = ("ranking", "eps")

    # `displacement`: how far one FGSM step of size `eps` moves the word's encoder output. A victim
    # with no encoder gets `first-order`: the estimated gain of the substitution itself. `random`
    # is the control that shows what a ranking adds.
    ranking: Literal["displacement", "first-order", "random"] = "displacement"
    eps: PositiveFloat = 0.1

    def variants(self, word: str, rng: random.Random) -> list[str]:
        places = [place for place, char in enumerate(word) if char in RESEMBLING]
        if not places:
            return []
        place = min(places, key=lambda place: abs(2 * place - (len(word) - 1)))
        return [word[:place] + RESEMBLING[word[place]] + word[place + 1 :]]

    def rank(self, drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
        if self.ranking == "random":
            return in_random_order(drafts)
        if self.ranking == "displacement":
            moved = EditGradients(drafts, handle, with_variants=False).displacements(self.eps)
            if moved is not None:
                return [draft.by(each) for draft, each in zip(drafts, moved, strict=True)]
        return by_first_order_gain(drafts, handle)
