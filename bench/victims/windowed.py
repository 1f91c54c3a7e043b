"""Scores and gradients for the victims that are built on a `Transformer`.

A post's logits are the mean of its windows', by their lengths. An account's are pooled from its
latest posts'.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple, cast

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
_REMEMBERED = 1 << 17  # passages


class WindowedVictim(Victim):
    # Set by `load`. An annotation would make it a setting.
    _transformer = cast("Transformer", None)

    def window_logits(self, block: Block) -> Tensor:
        """[windows, labels]"""
        raise NotImplementedError

    def passages(self, text: str) -> list[str]:
        """No window reaches from one of these into the next."""
        return [text]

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
        return _Relaxed(self, self._transformer, self._remember(histories), vocabulary)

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
        cut = [self.passages(text) for text in texts]
        unique, places = distinct(chain.from_iterable(cut))
        return _joined(totals(unique)[places], self._tensor([*map(len, cut)]))

    def _totals(self, passages: Sequence[str]) -> Tensor:
        layouts = (
            self._transformer.lay_out(self._transformer.pieces(batch))
            for batch in in_batches(passages, len, _CHARACTERS_AT_ONCE)
        )
        return torch.cat([_read(self._transformer, each, self.window_logits) for each in layouts])

    def _tensor(self, values: Rows) -> Tensor:
        return torch.tensor(values, device=self.device)


def _read(transformer: Transformer, layout: Layout, logits_of: Callable[[Block], Tensor]) -> Tensor:
    """[passages, labels + 1]: each one's logits times its size, and then that size."""
    config = transformer.model.config
    places = sum(block.ids.numel() for block in layout.blocks)
    large = places * config.hidden_size * config.num_hidden_layers > _KEPT_STATES
    if large and torch.is_grad_enabled():
        logits_of = partial(checkpoint, logits_of, use_reentrant=False)
    logits = layout.mean([logits_of(block) for block in layout.blocks])
    return functional.pad(logits, (0, 1), value=1) * layout.sizes[:, None]


def _joined(totals: Tensor, counts: Tensor) -> Tensor:
    """[posts, labels], from what `_read` gives for their passages."""
    sums = torch.segment_reduce(totals, "sum", lengths=counts)
    return sums[:, :-1] / sums[:, -1:]


def _scores(logits: Tensor) -> np.ndarray:
    return logits.double().sigmoid().cpu().numpy()


class _Spelling(NamedTuple):
    layout: Layout  # of the passages
    counts: Tensor  # passages in each post
    vectors: Tensor  # of each piece
    places: Tensor  # of each piece's word, among the posts' flattened words


class _Relaxed(Relaxation):
    """The weightiest word of a place gives it its pieces, so a real post is read as it is.

    Any other word of the place adds the mean vector of its own pieces to each of those.
    """

    def __init__(
        self,
        victim: WindowedVictim,
        transformer: Transformer,
        follow: Callable[[Tensor, Tensor], Tensor],
        vocabulary: Sequence[str],
    ) -> None:
        self._victim, self._transformer, self._follow = victim, transformer, follow
        self._embedding = transformer.model.get_input_embeddings()
        # Byte-level tokenizers know a word by the space before it, which punctuation seldom has.
        self._entries = [f" {entry}" if is_word(entry[:1]) else entry for entry in vocabulary]
        self._pieces = transformer.pieces(self._entries)
        sizes = self._tensor([len(pieces) for pieces in self._pieces])
        totals = torch.segment_reduce(self._embed(self._pieces), "sum", lengths=sizes)
        self._means = totals / sizes.clamp(min=1)[:, None]

    def logits(self, rows: Tensor, words: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        lead = weights.argmax(dim=2, keepdim=True)
        spelled = self._spell(words.gather(2, lead)[..., 0], lengths)
        others = weights.scatter(2, lead, 0)[..., None, :] @ self._means[words]
        inputs = spelled.vectors * weights.gather(2, lead).flatten()[spelled.places, None]
        return self._logits(rows, spelled, inputs + others.flatten(0, 2)[spelled.places])

    def displacement(
        self, rows: Tensor, words: Tensor, lengths: Tensor, goals: Tensor, eps: float
    ) -> Tensor:
        layout, _, inputs, places = spelled = self._spell(words, lengths)
        stepped = fgsm(inputs, partial(self._logits, rows, spelled), goals, eps)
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

    def _spell(self, words: Tensor, lengths: Tensor) -> _Spelling:
        posts = zip(words.tolist(), lengths.tolist(), strict=True)
        cut = [self._passages(post[:length]) for post, length in posts]
        passages = [*chain.from_iterable(cut)]
        sizes = self._tensor([len(self._pieces[word]) for word in words.flatten().tolist()])
        return _Spelling(
            self._transformer.lay_out(passages),
            self._tensor([*map(len, cut)]),
            self._embed(passages),
            torch.repeat_interleave(sizes * present(lengths, words.shape[1]).flatten()),
        )

    def _passages(self, post: list[int]) -> list[list[int]]:
        """The pieces of each, cut as the victim cuts the text that the words make."""
        entries = [self._entries[word] for word in post]
        cuts = np.cumsum([*map(len, self._victim.passages("".join(entries)))])[:-1]
        ends = np.searchsorted(np.cumsum([*map(len, entries)]), cuts, side="right")
        return [
            [piece for word in post[start:end] for piece in self._pieces[word]]
            for start, end in pairwise([0, *ends, len(post)])
        ]

    def _logits(self, rows: Tensor, spelled: _Spelling, inputs: Tensor) -> Tensor:
        logits_of = partial(self._with_inputs, inputs, self._victim.window_logits)
        totals = _read(self._transformer, spelled.layout, logits_of)
        return self._follow(rows, _joined(totals, spelled.counts))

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
