"""What `fluency` measures in a text: how likely its characters are, and how much it repeats."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from bench.core.memo import Memo
from bench.core.passages import in_batches
from bench.defenses.character_model import CharacterModel, read_characters, stretches_of

_SPAN = 150  # characters: the evidence of a longer post is scaled down to this many
_CHARACTERS_AT_ONCE = 1 << 16  # a character takes some 300 bytes while it is measured
_REMEMBERED = 1 << 14
_REPEATED_ORDERS = (4, 7)
_SUMS, _FIRST_ROOTED = 12, 9

# A stretch's sums, and its characters' grams of the repeated orders. Bytes are quick to join.
_Tally = tuple[bytes, bytes]


class Signs:
    def __init__(self, model: CharacterModel) -> None:
        self._model = model
        self._tallies = Memo(self._tally, _REMEMBERED)

    def of(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, signs]"""
        batches = list(in_batches(texts, len, _CHARACTERS_AT_ONCE)) or [[]]
        return np.concatenate([self._measure(batch) for batch in batches])

    def _measure(self, texts: Sequence[str]) -> np.ndarray:
        cut = [stretches_of(text) for text in texts]
        tallies = self._tallies([*chain.from_iterable(cut)])
        sums = np.frombuffer(b"".join([tally[0] for tally in tallies])).reshape(-1, _SUMS + 1)
        grams = np.frombuffer(b"".join([tally[1] for tally in tallies]), np.int32)
        totals = np.add.reduceat(sums, np.cumsum([0, *map(len, cut)])[:-1])
        sizes = totals[:, -1:]
        means = totals[:, :-1] / sizes
        means[:, _FIRST_ROOTED:] **= 0.5
        rows = np.repeat(np.arange(len(texts)), sizes[:, 0].astype(np.int64))
        for column in grams.reshape(-1, len(_REPEATED_ORDERS)).T:
            keys = np.sort(rows << 32 | column)
            repeats = np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=len(texts))
            means = np.hstack([means, repeats[:, None] / sizes])
        weight = np.sqrt(np.minimum(sizes, _SPAN) / _SPAN)
        return np.hstack([means, means * weight, weight, weight**2])

    def _tally(self, stretches: list[str]) -> Iterator[_Tally]:
        characters = read_characters(stretches)
        rows, opening = characters.rows, characters.depths == 0
        orders = np.log(list(self._model.probabilities(characters)))
        single, triple, full = orders[0], orders[2], orders[-1]
        # What the words before a character add to its probability, beyond its own word.
        own_word = np.minimum(characters.depths + 1, len(orders) - 1)
        linkage = full - orders[own_word, np.arange(len(rows))]
        measures = [
            full,
            triple,
            single,
            full * opening,
            triple * opening,
            linkage,
            linkage * opening,
            np.maximum(linkage, 0),
            opening,
            np.maximum(-full - 6, 0),
            np.maximum(-single - 6, 0),
            np.maximum(single - full - 2, 0) * ~opening,
        ]
        sizes = np.bincount(rows)
        sums = np.column_stack([*(np.bincount(rows, each) for each in measures), sizes])
        grams = np.column_stack([characters.grams[n - 1] for n in _REPEATED_ORDERS])
        grams = grams.astype(np.int32)
        for own, (start, end) in zip(sums, pairwise([0, *sizes.cumsum().tolist()]), strict=True):
            yield own.tobytes(), grams[start:end].tobytes()
