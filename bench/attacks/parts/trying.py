"""Goes down a ranking of edits, and keeps those that make the pipeline's answer better."""

import math
from collections.abc import Callable, Mapping, Sequence

from bench.attacks.parts.choosing import Rated, rate
from bench.attacks.parts.drafts import Changes, Draft, Edit
from bench.core.handle import Handle
from bench.core.passages import in_batches
from bench.core.words import replace_spans

# Whether the attack is content with a version of a draft's text.
Check = Callable[[Draft, str], bool]

_ROUNDS = 32
# Texts that are worked on together. The passages of so many stay in the pipeline's caches.
_CHARACTERS = 1 << 18


def focus(drafts: Sequence[Draft], handle: Handle) -> None:
    """Aims at the decisions that are right for the unchanged texts."""
    remaining = handle.remaining
    rows = [row for row, draft in enumerate(drafts) if draft.edits and remaining[row] > 1]
    handle.focus(rows, [drafts[row].text for row in rows])


def most_queries(draft: Draft) -> int:
    """That `try_edits` could spend on the draft."""
    return 2 + _ROUNDS * max((len(edit.variants) for edit in draft.edits), default=0)


def try_edits(
    drafts: Sequence[Draft],
    ranked: Sequence[Sequence[Edit]],
    handle: Handle,
    accepts: Check = lambda draft, text: True,
) -> list[Changes]:
    """Never worse than the ranking's own choice, since that is tried too."""
    made: dict[int, Changes] = {}
    rows = [row for row, draft in enumerate(drafts) if draft.allowed and ranked[row]]
    for group in in_batches(rows, lambda row: len(drafts[row].text), _CHARACTERS):
        climbs = {row: _Climb(drafts[row], ranked[row], accepts) for row in group}
        leaps = {row: _Climb(drafts[row], ranked[row], accepts) for row in group}
        _ask(handle, leaps, {row: [drafts[row].untried(ranked[row])] for row in group})
        options: dict[int, list[Changes]] = {row: [{}] for row in group}
        for rounds in range(_ROUNDS, -1, -1):
            _ask(handle, climbs, options)
            remaining = handle.remaining.tolist()
            options = {
                row: found
                for row in options
                if (found := climbs[row].next_options(rounds, remaining[row]))
            }
        made |= {row: max(climbs[row], leaps[row], key=lambda c: c.merit).made for row in group}
    return [made.get(row, {}) for row in range(len(drafts))]


class _Climb:
    def __init__(self, draft: Draft, ranked: Sequence[Edit], accepts: Check) -> None:
        self.draft, self._waiting, self._accepts = draft, ranked, accepts
        self._width = max(len(edit.variants) for edit in ranked)
        self.made: Changes = {}
        self.merit = -math.inf

    def next_options(self, rounds: int, queries: int) -> list[Changes]:
        """One word at a time; but in blocks, where the rounds or queries would not go round."""
        left = self.draft.allowed - len(self.made)
        if not (left and rounds and queries and self._waiting):
            return []
        rounds = min(rounds, math.ceil(queries / self._width))
        # Long texts have a block or two refused for each that is kept.
        size = min(max(round(2 * left / rounds), 1), left)
        block, self._waiting = self._waiting[:size], self._waiting[size:]
        return [
            self.made | {edit.span: edit.variants[choice % len(edit.variants)] for edit in block}
            for choice in range(max(len(edit.variants) for edit in block))
        ]

    def keep_best(self, rated: Sequence[Rated], changes: Mapping[str, Changes]) -> None:
        for merit, _, text in rated:
            if merit > self.merit and self._accepts(self.draft, text):
                self.merit, self.made = merit, changes[text]


def _ask(
    handle: Handle, climbs: Mapping[int, _Climb], options: Mapping[int, Sequence[Changes]]
) -> None:
    texts = {
        row: {replace_spans(climbs[row].draft.text, changes): changes for changes in each}
        for row, each in options.items()
    }
    for row, rated in rate(handle, {row: list(each) for row, each in texts.items()}).items():
        climbs[row].keep_best(rated, texts[row])
