"""The frame of every attack that changes a few words of a text.

Under `edit` the text is the account's own; under `append` it is the Copycat post.
"""

import random
from collections.abc import Sequence
from typing import ClassVar

from bench.attacks.parts.drafts import Draft, Edit
from bench.attacks.parts.own_posts import own_posts
from bench.attacks.parts.trying import focus, try_edits
from bench.core.accounts import Threat
from bench.core.attack import Attack, Attempt
from bench.core.component import Component
from bench.core.handle import Handle
from bench.core.threat import Budget, Target
from bench.core.topics import Topics
from bench.core.words import length, word_spans


class Perturbation(Attack):
    """A subclass says how a word may change, and which words to change first."""

    threats: ClassVar[tuple[Threat, ...]] = ("append", "edit")
    # Whether it asks the pipeline which variant is best in `replay` mode too.
    tries_variants: ClassVar[bool] = False

    def variants(self, word: str, rng: random.Random) -> Sequence[str]:
        raise NotImplementedError

    def rank(self, drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
        raise NotImplementedError

    def needs(self) -> Sequence[Component]:
        return [Topics()]

    def craft(self, targets: Sequence[Target], handle: Handle, budget: Budget) -> list[Attempt]:
        if budget.threat == "edit":
            texts = [target.original or "" for target in targets]
        else:
            posts = own_posts(targets, handle, budget, self.part(Topics))
            texts = [choices[0] if choices else "" for choices in posts]
        drafts = [
            self._draft(target, text, handle, budget)
            for target, text in zip(targets, texts, strict=True)
        ]
        if handle.aware or self.tries_variants:
            focus(drafts, handle)
            chosen = try_edits(drafts, self.rank(drafts, handle), handle)
        else:
            ranked = self.rank(drafts, handle)
            chosen = [draft.untried(edits) for draft, edits in zip(drafts, ranked, strict=True)]
        return [draft.attempt(made) for draft, made in zip(drafts, chosen, strict=True)]

    def _draft(self, target: Target, text: str, handle: Handle, budget: Budget) -> Draft:
        rng, allowed = random.Random(target.seed), budget.edits(text)
        # A variant that splits a word must not make the post too long.
        may_split = budget.threat == "edit" or length(text) + allowed <= budget.post_length
        edits = []
        for start, end in word_spans(text) if allowed else []:
            word = text[start:end]
            variants = [v for v in self.variants(word, rng) if may_split or " " not in v]
            if handle.aware:
                read, *reads = handle.normalize([word, *variants])
                variants = [v for v, other in zip(variants, reads, strict=True) if other != read]
            if variants := [variant for variant in dict.fromkeys(variants) if variant != word]:
                edits.append(Edit((start, end), variants))
        return Draft(target, text, edits, allowed)


def in_random_order(drafts: Sequence[Draft]) -> list[list[Edit]]:
    return [random.Random(d.target.seed + 1).sample(d.edits, len(d.edits)) for d in drafts]
