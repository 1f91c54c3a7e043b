"""Ways to tell which words of a text matter to the victim."""

from collections.abc import Iterator, Sequence

import numpy as np

from bench.attacks.parts.drafts import Draft, Edit
from bench.attacks.parts.perturbation import Perturbation
from bench.attacks.parts.trying import most_queries
from bench.core.gradients import TokenGradients
from bench.core.handle import Handle
from bench.core.passages import in_batches
from bench.core.words import replace_spans, token_spans


class EditGradients:
    """Gradients at the words that can be changed. Results have one array a draft."""

    def __init__(self, drafts: Sequence[Draft], handle: Handle, *, with_variants: bool) -> None:
        self._places, posts = [], []
        for draft in drafts:
            spans = token_spans(draft.text)
            places = {span: place for place, span in enumerate(spans)}
            post = [[draft.text[start:end].lower()] for start, end in spans]
            for edit in draft.edits if with_variants else ():
                post[places[edit.span]] += [variant.lower() for variant in edit.variants]
            self._places.append([places[edit.span] for edit in draft.edits])
            posts.append(post)
        self._gradients = TokenGradients(handle, [draft.target for draft in drafts], posts)

    def slopes(self) -> list[np.ndarray]:
        """[edits, the word and then its variants]: the pull of each towards the goal."""
        return self._at_edits(self._gradients.slopes())

    def displacements(self, eps: float) -> list[np.ndarray] | None:
        moved = self._gradients.displacements(eps)
        return None if moved is None else self._at_edits(moved)

    def _at_edits(self, values: list[np.ndarray]) -> list[np.ndarray]:
        return [each[places] for each, places in zip(values, self._places, strict=True)]


def by_first_order_gain(drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
    """By the estimated gain of each word's best variant, which becomes its only one."""
    ranked = []
    slopes = EditGradients(drafts, handle, with_variants=True).slopes()
    for draft, slope in zip(drafts, slopes, strict=True):
        best = []
        for edit, (own, *others) in zip(draft.edits, slope.tolist(), strict=True):
            choice = max(range(len(edit.variants)), key=others.__getitem__)
            best.append((others[choice] - own, Edit(edit.span, [edit.variants[choice]])))
        ranked.append([edit for _, edit in sorted(best, key=lambda pair: -pair[0])])
    return ranked


def by_effect(drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
    """By the victim's answer when the word alone is changed, to its first variant."""
    priorities = [np.zeros(len(draft.edits)) for draft in drafts]
    for batch in in_batches(_probes(drafts, handle.remaining), lambda probe: len(probe[2])):
        rows, groups, texts = zip(*batch, strict=True)
        merits = handle.assess(rows, texts).merit.tolist()
        for row, group, merit in zip(rows, groups, merits, strict=True):
            priorities[row][group] = merit
    return [draft.by(priority) for draft, priority in zip(drafts, priorities, strict=True)]


def _probes(drafts: Sequence[Draft], queries: np.ndarray) -> Iterator[tuple[int, slice, str]]:
    """Where there are more words than queries to spare, neighbours are changed together."""
    for row, (draft, remaining) in enumerate(zip(drafts, queries.tolist(), strict=True)):
        words = len(draft.edits)
        count = min(words, max(remaining // 2, remaining - most_queries(draft)))
        for number in range(count):
            group = slice(number * words // count, (number + 1) * words // count)
            changes = {span: variants[0] for span, variants in draft.edits[group]}
            yield row, group, replace_spans(draft.text, changes)


class QueryPerturbation(Perturbation):
    """Needs scores alone: it ranks words by the effect of a change, and tries each variant."""

    accesses = ("query",)
    tries_variants = True

    def rank(self, drafts: Sequence[Draft], handle: Handle) -> list[list[Edit]]:
        return by_effect(drafts, handle)
