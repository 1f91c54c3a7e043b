"""What a classifier offers the harness."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from bench.core.component import Component

if TYPE_CHECKING:
    from torch import Tensor

# Accounts as a victim reads them: each a list of post texts, oldest first.
Texts = Sequence[Sequence[str]]
Rows = Sequence[int] | np.ndarray
# (rows, texts) -> the scores of history `rows[i]` followed by the post `texts[i]`.
Continuation = Callable[[Rows, Sequence[str]], np.ndarray]


class Remembering:
    """A continuation that gains by keeping its work from one call to the next.

    Kept work may be rounded otherwise than new work. So each attack starts with none, and its
    answers cannot depend on what the worker ran before.
    """

    def __init__(self, start: Callable[[], Continuation]) -> None:
        self.start = start

    def __call__(self, rows: Rows, texts: Sequence[str]) -> np.ndarray:
        return self.start()(rows, texts)


def started(primed: Continuation) -> Continuation:
    """For a series of calls."""
    return primed.start() if isinstance(primed, Remembering) else primed


# A score of at least this decides for label 1.
DECISION_THRESHOLD = 0.5


class Relaxation:
    """A victim as a differentiable function of one new post, given histories and a vocabulary.

    Each place of the post holds a weighted mix of a few words. With one word of weight 1 in each
    place, the logits are those of the real post, as nearly as the victim's tokenizer allows.
    All tensors are on the victim's device.
    """

    def logits(
        self, rows: "Tensor", words: "Tensor", weights: "Tensor", lengths: "Tensor"
    ) -> "Tensor":
        """[posts, labels], differentiable in `weights`, weights of 0 included.

        `rows` and `lengths` are [posts]. `words`, indices into the vocabulary, and `weights` are
        [posts, places, choices]. Places past a post's length are ignored.
        """
        raise NotImplementedError

    def displacement(
        self, rows: "Tensor", words: "Tensor", lengths: "Tensor", goals: "Tensor", eps: float
    ) -> "Tensor | None":
        """[posts, places]: how far each word's encoder output moves under one FGSM step.

        The step has size `eps`, on the input embeddings, towards `goals` [posts, labels]. `words`
        is [posts, places]. None for a victim that has no word encoder.
        """
        return None


class Victim(Component):
    """Only `predict` is required. A history may be empty; an account never is."""

    # Set by the harness before `fit` or `load`: the data's labels, and its own word for label 1.
    # They have no annotations, which would make them settings.
    label_names = tuple[str, ...]()
    positive_label = cast("str | None", None)

    def predict(self, accounts: Texts) -> np.ndarray:
        """[accounts, labels]: the probability of label 1."""
        raise NotImplementedError

    def prime(self, histories: Texts) -> Continuation:
        """Override this to encode each history once for many queries."""
        return lambda rows, texts: self.predict(
            [[*histories[row], text] for row, text in zip(rows, texts, strict=True)]
        )

    @property
    def has_gradients(self) -> bool:
        return type(self).relax is not Victim.relax

    @property
    def trainable(self) -> bool:
        return type(self).fit is not Component.fit

    def relax(self, histories: Texts, vocabulary: Sequence[str]) -> Relaxation:
        """A vocabulary entry is usually one token of `words.tokenize`, but may be any text."""
        raise NotImplementedError

    def certify(self, accounts: Texts, posts: int) -> np.ndarray | None:
        """[accounts, labels]: whether the decision provably survives up to `posts` new posts."""
        return None
