"""Scores and gradients for the victims that are built on a `Transformer`.

A post's logits are the mean of its windows', by their lengths. An account's are pooled from its
latest posts'.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from bench.core.accounts import WINDOW
from bench.core.memo import Memo
from bench.core.passages import in_batches
from bench.core.transformer import Block, Layout, Transformer
from bench.core.victim import Continuation, Relaxation, Remembering, Rows, Texts, Victim
from bench.core.words import is_word
from bench.victims.batches import distinct, windows
from bench.victims.fgsm import fgsm
from bench.victims.network import present

# Places x width x layers. Past this, about 1 GB, the backward pass computes each block again.
_KEPT_STATES = 2**23
_CHARACTERS_AT_ONCE = 1 << 20  # the tokenizer takes some 50 bytes for each
_EMPTY = 1e-12  # the length of a part with no pieces, which counts only where all are so
_REMEMBERED = 1 << 17  # sentences


class WindowedVictim(Victim):
    # Set by `load`. An annotation would make it a setting.
    _transformer = cast("Transformer", None)

    def window_logits(self, block: Block) -> Tensor:
        """[windows, labels]"""
        raise NotImplementedError

    def pooled(self, posts: Tensor, filled: Tensor) -> Tensor:
        """[accounts, labels], from the logits [accounts, places, labels] of their posts."""
        return (posts * filled[..., None]).sum(dim=1) / filled.sum(dim=1, keepdim=True)

    @torch.no_grad()
    def predict(self, accounts: Texts) -> np.ndarray:
        return _scores(self.account_logits(accounts))

    def prime(self, histories: Texts) -> Continuation:
        follow = self._remember(histories)

        def start() -> Continuation:
            known = Memo[str, np.ndarray](lambda new: self._totals(new).cpu().numpy(), _REMEMBERED)

            @torch.no_grad()
            def continuation(rows: Rows, texts: Sequence[str]) -> np.ndarray:
                posts = self._post_logits(texts, lambda each: self._tensor(np.array(known(each))))
                return _scores(follow(self._tensor(rows), posts))

            return continuation

        return Remembering(start)

    def relax(self, histories: Texts, vocabulary: Sequence[str]) -> Relaxation:
        return _Relaxed(
            self._transformer, self.window_logits, self._remember(histories), vocabulary
        )

    def account_logits(self, accounts: Texts) -> Tensor:
        return self.pooled(*self._recent(accounts, WINDOW))

    @torch.no_grad()
    def _remember(self, histories: Texts) -> Callable[[Tensor, Tensor], Tensor]:
        """(rows, the logits of a post that follows each) -> the logits of the accounts."""
        posts, filled = self._recent(histories, WINDOW - 1)
        filled = functional.pad(filled, (0, 1), value=True)
        return lambda rows, new: self.pooled(
            torch.cat([posts[rows], new[:, None]], dim=1), filled[rows]
        )

    def _recent(self, accounts: Texts, size: int) -> tuple[Tensor, Tensor]:
        recent = windows(accounts, size)
        posts = self._post_logits(recent.texts, self._totals)
        return posts[recent.slots], self._tensor(recent.filled)

    def _post_logits(self, texts: Sequence[str], totals: Callable[[list[str]], Tensor]) -> Tensor:
        parts = [self._transformer.parts(text) for text in texts]
        unique, places = distinct(chain.from_iterable(parts))
        counts = self._tensor([*map(len, parts)])
        sums = torch.segment_reduce(totals(unique)[places], "sum", lengths=counts)
        return sums[:, :-1] / sums[:, -1:]

    def _totals(self, parts: Sequence[str]) -> Tensor:
        """[parts, labels + 1]: each one's logits times its length, and then that length."""
        totals = []
        for batch in in_batches(parts, len, _CHARACTERS_AT_ONCE):
            pieces = self._transformer.pieces(batch)
            logits = _read(self._transformer, self._transformer.lay_out(pieces), self.window_logits)
            lengths = logits.new_tensor([len(each) or _EMPTY for each in pieces])
            totals.append(functional.pad(logits, (0, 1), value=1) * lengths[:, None])
        return torch.cat(totals)

    def _tensor(self, values: Rows) -> Tensor:
        return torch.tensor(values, device=self.device)


def _read(transformer: Transformer, layout: Layout, logits_of: Callable[[Block], Tensor]) -> Tensor:
    config = transformer.model.config
    places = sum(block.ids.numel() for block in layout.blocks)
    large = places * config.hidden_size * config.num_hidden_layers > _KEPT_STATES
    if large and torch.is_grad_enabled():
        logits_of = partial(checkpoint, logits_of, use_reentrant=False)
    return layout.mean([logits_of(block) for block in layout.blocks])


def _scores(logits: Tensor) -> np.ndarray:
    return logits.double().sigmoid().cpu().numpy()


class _Relaxed(Relaxation):
    """The weightiest word of a place gives it its pieces, so a real post is read as it is.

    Any other word of the place adds the mean vector of its own pieces to each of those.
    """

    def __init__(
        self,
        transformer: Transformer,
        window_logits: Callable[[Block], Tensor],
        follow: Callable[[Tensor, Tensor], Tensor],
        vocabulary: Sequence[str],
    ) -> None:
        self._transformer, self._window_logits, self._follow = transformer, window_logits, follow
        self._embedding = transformer.model.get_input_embeddings()
        # Byte-level tokenizers know a word by the space before it, which punctuation seldom has.
        self._pieces = transformer.pieces([f" {e}" if is_word(e[:1]) else e for e in vocabulary])
        sizes = self._tensor([len(pieces) for pieces in self._pieces])
        totals = torch.segment_reduce(self._embed(self._pieces), "sum", lengths=sizes)
        self._means = totals / sizes.clamp(min=1)[:, None]

    def logits(self, rows: Tensor, words: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        lead = weights.argmax(dim=2, keepdim=True)
        layout, own, places = self._spell(words.gather(2, lead)[..., 0], lengths)
        others = weights.scatter(2, lead, 0)[..., None, :] @ self._means[words]
        inputs = own * weights.gather(2, lead).flatten()[places, None]
        return self._logits(rows, layout, inputs + others.flatten(0, 2)[places])

    def displacement(
        self, rows: Tensor, words: Tensor, lengths: Tensor, goals: Tensor, eps: float
    ) -> Tensor:
        layout, inputs, places = self._spell(words, lengths)
        stepped = fgsm(inputs, partial(self._logits, rows, layout), goals, eps)
        moved = inputs.new_zeros(len(inputs))
        for block in layout.blocks:
            before, after = (
                self._with_inputs(each, self._transformer.states, block)
                for each in (inputs, stepped)
            )
            inside = block.sources >= 0
            moved[block.sources[inside]] = (after - before).norm(dim=-1)[inside]
        sizes = places.bincount(minlength=words.numel())
        return torch.segment_reduce(moved, "sum", lengths=sizes).view(words.shape)

    def _spell(self, words: Tensor, lengths: Tensor) -> tuple[Layout, Tensor, Tensor]:
        """The posts' windows; and each piece's vector, and its place in the flattened `words`."""
        posts = [
            [piece for word in post[:length] for piece in self._pieces[word]]
            for post, length in zip(words.tolist(), lengths.tolist(), strict=True)
        ]
        sizes = self._tensor([len(self._pieces[word]) for word in words.flatten().tolist()])
        places = torch.repeat_interleave(sizes * present(lengths, words.shape[1]).flatten())
        return self._transformer.lay_out(posts), self._embed(posts), places

    def _logits(self, rows: Tensor, layout: Layout, inputs: Tensor) -> Tensor:
        logits_of = partial(self._with_inputs, inputs, self._window_logits)
        return self._follow(rows, _read(self._transformer, layout, logits_of))

    def _with_inputs(self, inputs: Tensor, run: Callable[[Block], Tensor], block: Block) -> Tensor:
        """By a hook, since with `inputs_embeds` some models lose track of their padding."""
        inside = block.sources >= 0

        def replace(_module: object, _arguments: object, vectors: Tensor) -> Tensor:
            return vectors.index_put((inside,), inputs[block.sources[inside]])

        with self._embedding.register_forward_hook(replace):
            return run(block)

    def _embed(self, texts: Sequence[Sequence[int]]) -> Tensor:
        return self._embedding(self._tensor([piece for text in texts for piece in text]))

    def _tensor(self, numbers: list[int]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.int64, device=self._transformer.device)
