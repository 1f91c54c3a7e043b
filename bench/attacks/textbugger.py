"""Li et al., "TextBugger: Generating Adversarial Text Against Real-world Applications" (2019)."""

import random
from collections.abc import Sequence

from bench.attacks.parts import typos
from bench.attacks.parts.drafts import Draft, Edit
from bench.attacks.parts.neighbours import Neighbours
from bench.attacks.parts.perturbation import Perturbation
from bench.attacks.parts.ranking import EditGradients
from bench.core.component import Component
from bench.core.handle import Handle

# Characters that look alike, or lie side by side on a keyboard.
_NEAR = {"o": "0p", "l": "1k", "a": "@s", "i": "1u", "e": "3w", "s": "$a", "m": "n", "n": "m"}
_NEAREST_WORDS = 5


class TextBugger(Perturbation):
    """Takes the words that pull hardest against the goal, and gives each its best of five bugs."""

    accesses = ("white", "black")
    tries_variants = True

    def needs(self) -> Sequence[Component]:
        return [*super().needs(), Neighbours()]

    def variants(self, word: str, rng: random.Random) -> list[str]:
        similar = self.part(Neighbours).of(word)[:_NEAREST_WORDS]
        return [
            typos.insert(word, rng, " "),
            typos.delete(word, rng),
            typos.swap(word, rng),
            typos.substitute(word, rng, _NEAR),
            rng.choice(similar or [word]),
        ]

    def rank(self, drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
        slopes = EditGradients(drafts, handle, with_variants=False).slopes()
        return [draft.by(-slope[:, 0]) for draft, slope in zip(drafts, slopes, strict=True)]
