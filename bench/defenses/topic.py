"""Flags a post that is off the topic of its context or, lacking one, of the posts before it."""

from collections.abc import Sequence

import numpy as np

from bench.core.accounts import Post, Training
from bench.core.component import Component, State
from bench.core.defense import Detector
from bench.core.memo import Memo
from bench.core.topics import Topics
from bench.defenses.combiner import combine, fit_combiner
from bench.defenses.encoder import load_encoder
from bench.defenses.meaning import Meaning, Reference, fit_meaning
from bench.defenses.pairs import draw_pairs, latest_texts

_LDA = "lda"
_CONTEXT, _HISTORY = "context", "history"
_CACHED_REFERENCES = 5_000


class Topic(Detector):
    """A topic-coherence check of the kind that He et al., "PETGEN" (2021), write posts to pass."""

    # "lda", or the name or folder of a Hugging Face encoder, whose word-piece vectors are used.
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"

    def needs(self) -> Sequence[Component]:
        return [Topics()] if self.encoder == _LDA else []

    def fingerprint(self) -> str:
        return "" if self.encoder == _LDA else load_encoder(self.encoder).revision

    def group(self, post: Post) -> str:
        return _CONTEXT if post.context else _HISTORY

    def fit(self, training: Training) -> State:
        if self.encoder == _LDA:
            return {}
        encoder = load_encoder(self.encoder)
        state = fit_meaning(encoder, training.train)
        meaning = Meaning(encoder, state)
        weights = {}
        for group in (_CONTEXT, _HISTORY):
            pairs = draw_pairs(training.train, training.seed, with_context=group == _CONTEXT)
            references = [
                (pair.own.context,) if group == _CONTEXT else latest_texts(pair.earlier)
                for pair in pairs
            ]
            weights[group] = fit_combiner(
                meaning.measure([pair.own.text for pair in pairs], references),
                [meaning.measure([pair.stranger.text for pair in pairs], references)],
            )
        return {"meaning": state, "weights": weights}

    def load(self, state: State) -> None:
        if self.encoder == _LDA:
            self._mixtures = Memo(self._mixture, _CACHED_REFERENCES)
        else:
            self._meaning = Meaning(load_encoder(self.encoder), state["meaning"])
            self._weights = state["weights"]

    def score(self, posts: Sequence[Post], earlier: Sequence[tuple[Post, ...]]) -> np.ndarray:
        references = [
            (post.context,) if post.context else latest_texts(before)
            for post, before in zip(posts, earlier, strict=True)
        ]
        scores = np.full(len(posts), np.nan)
        for group in (_CONTEXT, _HISTORY):
            rows = [
                i for i, post in enumerate(posts) if references[i] and self.group(post) == group
            ]
            if rows:
                texts = [posts[i].text for i in rows]
                scores[rows] = self._distance(group, texts, [references[i] for i in rows])
        return scores

    def _distance(self, group: str, texts: list[str], references: list[Reference]) -> np.ndarray:
        if self.encoder == _LDA:
            return 1 - (self.part(Topics).vectors(texts) * self._mixtures(references)).sum(axis=1)
        return combine(self._weights[group], self._meaning.measure(texts, references))

    def _mixture(self, references: Sequence[Reference]) -> list[np.ndarray]:
        """The mean direction of each reference's LDA vectors; NaN if it has no known word."""
        vectors = self.part(Topics).vectors([text for texts in references for text in texts])
        sizes = np.array([len(texts) for texts in references])
        sums = np.add.reduceat(np.nan_to_num(vectors), np.cumsum(sizes) - sizes)
        norms = np.linalg.norm(sums, axis=1, keepdims=True)
        return list(sums / np.where(norms > 0, norms, np.nan))
