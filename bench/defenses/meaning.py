"""How near a post is in meaning to other texts, by static word-piece vectors.

A text's vector is a weighted sum of its pieces' (Arora et al., "A Simple but Tough-to-Beat
Baseline for Sentence Embeddings", 2017), after removing the directions that all words share (Mu
and Viswanath, "All-but-the-Top", 2018). Every product here covers one post, never a batch.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.core.accounts import WINDOW, Account
from bench.core.component import State
from bench.core.memo import Memo
from bench.defenses.encoder import Encoder

Reference = tuple[str, ...]  # a context, or at most WINDOW posts, the latest first

_COMMON_DIRECTIONS = 3
_LEVELS = 127  # unit vectors are held as 8-bit integers
_KEY_PIECES = 32  # the weightiest pieces of a text, which are matched one against another
_AGE_DECAY = 0.8 ** np.arange(WINDOW, dtype=np.float32)
_CACHED_REFERENCES = 5_000


class _Gist(NamedTuple):
    vector: np.ndarray  # of unit length, or zero
    keys: np.ndarray  # ranks by weight, never empty
    size: int


def fit_meaning(encoder: Encoder, accounts: Sequence[Account]) -> State:
    table = encoder.table()
    spread = np.zeros(len(table))
    for account in accounts:
        spread[list(encoder.pieces(" ".join(account.texts)))] += 1
    # A handful of pieces would make up their own common directions.
    used = table[spread > 0] if np.count_nonzero(spread) > table.shape[1] else table
    _, directions = np.linalg.eigh(np.cov(used.T))
    return {
        "rarity": np.log((len(accounts) + 4) / (spread + 3)).astype(np.float32),
        "centre": used.mean(axis=0),
        "common": directions[:, -_COMMON_DIRECTIONS:].astype(np.float32),
    }


class Meaning:
    def __init__(self, encoder: Encoder, state: State) -> None:
        table = encoder.table()
        table -= state["centre"]
        table -= table @ state["common"] @ state["common"].T
        norms = np.linalg.norm(table, axis=1) + np.float32(1e-9)
        table *= (_LEVELS / norms)[:, None]
        weights = state["rarity"] * norms
        # Pieces are renumbered by falling weight. One more, of no weight, stands for an empty text.
        order = np.argsort(-weights, kind="stable")
        self._ranks = np.argsort(order)
        self._blank = np.array([len(table)])
        self._table = np.pad(table.round().astype(np.int8)[order], ((0, 1), (0, 0)))
        self._weights = np.pad(weights[order], (0, 1))
        # A match counts in full between pieces at least as weighty as the typical one.
        self._salience = np.minimum(self._weights / np.median(weights), 1) / _LEVELS
        self._encoder = encoder
        self._references = Memo(self._pool, _CACHED_REFERENCES)

    def measure(self, texts: Sequence[str], references: Sequence[Reference]) -> np.ndarray:
        rows = []
        for text, reference in zip(texts, self._references(references), strict=True):
            post, vectors = self._gist(text)
            matches = vectors @ self._table[reference.keys].astype(np.float32).T
            matches *= self._salience[reference.keys]
            best = (matches.max(axis=1) * self._salience[post.keys]).tolist()
            rows.append((post.vector @ reference.vector, max(best), post.size, reference.size))
        cosine, best_match, size, reference_size = np.array(rows, dtype=float).reshape(-1, 4).T
        size, reference_size = np.log1p(size), np.log1p(reference_size)
        return np.column_stack(
            [cosine, best_match, size, reference_size, cosine * size, best_match * size]
        )

    def _gist(self, text: str) -> tuple[_Gist, np.ndarray]:
        """The text's gist, and the vectors of its key pieces."""
        pieces = list(self._encoder.pieces(text))
        ranks = np.sort(self._ranks[pieces]) if pieces else self._blank
        vectors = self._table[ranks].astype(np.float32)
        gist = _Gist(_unit(self._weights[ranks] @ vectors), ranks[:_KEY_PIECES], len(pieces))
        return gist, vectors[:_KEY_PIECES]

    def _pool(self, references: Sequence[Reference]) -> Iterator[_Gist]:
        texts = dict.fromkeys(text for reference in references for text in reference)
        gists = {text: self._gist(text)[0] for text in texts}
        for reference in references:
            vectors, keys, sizes = zip(*(gists[text] for text in reference), strict=True)
            vector = _unit(_AGE_DECAY[: len(vectors)] @ np.array(vectors))
            yield _Gist(vector, np.unique(np.concatenate(keys))[: 2 * _KEY_PIECES], sum(sizes))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (float(vector @ vector) ** 0.5 or 1.0)
