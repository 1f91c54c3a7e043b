"""TF-IDF and logistic regression, with exact gradients."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from torch import Tensor

from bench.core.accounts import WINDOW, Training
from bench.core.component import State
from bench.core.victim import Continuation, Relaxation, Rows, Texts, Victim
from bench.victims.batches import distinct, windows
from bench.victims.lexicon import Lexicon, joined, shared_words
from bench.victims.logistic import fit_logistic
from bench.victims.network import present

# Puts the logarithm of the number of posts on the scale of a TF-IDF row of length 1.
_ACTIVITY = 0.3
# Added to a row's squared length, so that a row with no known word has a direction to move in.
_SLACK = 1.0


class Linear(Victim):
    """Reads the latest posts as one bag of words, and how many posts there are."""

    def fit(self, training: Training) -> State:
        accounts = training.accounts
        users = shared_words(accounts)
        ids, owners = distinct([account.id for account in accounts])
        self._lexicon = Lexicon(users)
        # Unknown words weigh nothing.
        self._idf = np.array([0.0, *(1 + np.log(len(ids) / count) for count in users.values())])
        features = self._features([account.texts for account in accounts])
        labels = np.array([account.labels for account in accounts], dtype=np.float64)
        weights, bias = fit_logistic(features, labels, owners, training.seed)
        return {"words": list(users), "idf": self._idf, "weights": weights, "bias": bias}

    def load(self, state: State) -> None:
        self._lexicon = Lexicon(state["words"])
        self._idf, self._weights, self._bias = state["idf"], state["weights"], state["bias"]

    def predict(self, accounts: Texts) -> np.ndarray:
        return expit(self._features(accounts) @ self._weights + self._bias)

    def prime(self, histories: Texts) -> Continuation:
        bags = self._bags(histories)

        def continuation(rows: Rows, texts: Sequence[str]) -> np.ndarray:
            readings, places = self._lexicon.encode_distinct(texts)
            added = self._tally(readings)[places].tocoo()
            cells = map(torch.tensor, (rows, added.row, added.col, added.data))
            return expit(bags.logits(*cells).numpy())

        return continuation

    def relax(self, histories: Texts, vocabulary: Sequence[str]) -> Relaxation:
        return _Relaxed(self._bags(histories), self._count(vocabulary))

    def _count(self, texts: Sequence[str]) -> csr_array:
        return self._tally(self._lexicon.encode(texts))

    def _tally(self, posts: Sequence[np.ndarray]) -> csr_array:
        words, lengths = joined(posts)
        size = len(self._idf)
        # numpy's sort is several times as fast as the one that scipy would sum repeats with.
        owners = np.repeat(np.arange(len(posts)), lengths)
        cells, counts = np.unique(owners * size + words, return_counts=True)
        starts = cells.searchsorted(np.arange(len(posts) + 1) * size)
        return csr_array((counts.astype(np.float64), cells % size, starts), (len(posts), size))

    def _count_accounts(self, accounts: Texts, window: int) -> tuple[csr_array, np.ndarray]:
        """Each account's word counts, and its number of posts."""
        recent = windows(accounts, window)
        rows, texts = recent.filled.nonzero()[0], recent.slots[recent.filled]
        uses = csr_array((np.ones(len(rows)), (rows, texts)), (len(accounts), len(recent.texts)))
        return (uses @ self._count(recent.texts)).sorted_indices(), recent.counts

    def _tfidf(self, counts: csr_array) -> csr_array:
        values = (1 + np.log(counts.data)) * self._idf[counts.indices]
        return csr_array((values, counts.indices, counts.indptr), counts.shape)

    def _features(self, accounts: Texts) -> csr_array:
        counts, posts = self._count_accounts(accounts, WINDOW)
        tfidf = self._tfidf(counts)
        lengths = np.sqrt(tfidf.power(2).sum(axis=1) + _SLACK)
        return hstack([tfidf / lengths[:, None], csr_array(_activity(posts))], format="csr")

    def _bags(self, histories: Texts) -> "_Bags":
        counts, posts = self._count_accounts(histories, WINDOW - 1)
        offsets = _activity(posts + 1) * self._weights[-1] + self._bias
        return _Bags(counts, self._tfidf(counts), self._idf, self._weights[:-1], offsets)


def _activity(posts: np.ndarray) -> np.ndarray:
    return _ACTIVITY * np.log(posts)[:, None]


class _Bags:
    """Histories to which words can be added, at a cost that depends on those words alone."""

    def __init__(
        self,
        counts: csr_array,
        tfidf: csr_array,
        idf: np.ndarray,
        weights: np.ndarray,
        offsets: np.ndarray,
    ) -> None:
        self._counts = counts
        self._products = torch.tensor(tfidf @ weights)
        self._squares = torch.tensor(tfidf.power(2).sum(axis=1) + _SLACK)
        self._idf, self._weights, self._offsets = map(torch.tensor, (idf, weights, offsets))

    def logits(self, rows: Tensor, posts: Tensor, words: Tensor, added: Tensor) -> Tensor:
        """Post `posts[i]` holds `words[i]`, `added[i]` times. No pair may come twice."""
        old = added.new_zeros(len(added))
        if len(added):
            old = torch.tensor(self._counts[rows[posts].numpy().copy(), words.numpy().copy()])
        before, after = (_damped(count) * self._idf[words] for count in (old, old + added))
        gains = (after - before)[:, None] * self._weights[words]
        products = self._products[rows].index_add(0, posts, gains)
        squares = self._squares[rows].index_add(0, posts, after**2 - before**2)
        return products / squares.sqrt()[:, None] + self._offsets[rows]


def _damped(counts: Tensor) -> Tensor:
    """1 + log(count), continued below 1 by its tangent, which passes through 0."""
    return torch.where(counts < 1, counts, 1 + counts.clamp(min=1).log())


class _Relaxed(Relaxation):
    def __init__(self, bags: _Bags, entries: csr_array) -> None:
        self._bags, self._entries = bags, entries

    def logits(self, rows: Tensor, words: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        live = present(lengths.cpu(), words.shape[1])[..., None].expand_as(words)
        found = self._entries[words.cpu()[live].numpy()].tocoo()
        choices, size = torch.tensor(found.row), found.shape[1]
        keys = live.nonzero()[choices, 0] * size + torch.tensor(found.col)
        cells, places = keys.unique(return_inverse=True)
        amounts = weights.cpu()[live][choices] * torch.tensor(found.data)
        added = amounts.new_zeros(len(cells)).index_add(0, places, amounts)
        return self._bags.logits(rows.cpu(), cells // size, cells % size, added).to(weights)
