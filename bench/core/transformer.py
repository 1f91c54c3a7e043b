"""Reads texts of any length with a Hugging Face model: all of each, in windows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

# Places, padding included, that go through the model at once.
_BLOCK_PLACES = 2048
# A block of at least this many ends before a window that would be over a fifth padding.
_FEWEST_PLACES, _LEAST_FILLED = 384, 0.8


class Block(NamedTuple):
    """Windows of like length. Each tensor is [windows, places]."""

    ids: Tensor
    mask: Tensor
    # Which piece stands there, counting through all texts; -1 for special tokens and padding.
    sources: Tensor


class Layout(NamedTuple):
    blocks: list[Block]
    order: Tensor  # puts the blocks' windows back in the order of the texts
    shares: Tensor  # of its text that each window holds, in that order
    counts: Tensor  # windows in each text

    def mean(self, outputs: Sequence[Tensor]) -> Tensor:
        """[texts, width], from each block's [windows, width]. A window counts by its length."""
        weighted = torch.cat(list(outputs))[self.order] * self.shares[:, None]
        return torch.segment_reduce(weighted, "sum", lengths=self.counts)


class Transformer:
    def __init__(self, model: Any, tokenizer: Any, window: int, device: str) -> None:
        """`window` counts special tokens too, and is cut to what the model can read."""
        self.model, self.device, self._tokenizer = model.to(device), device, tokenizer
        framed = tokenizer("a", return_special_tokens_mask=True)
        content = np.flatnonzero(np.equal(framed["special_tokens_mask"], 0))
        self._opening = framed["input_ids"][: content[0]]
        self._closing = framed["input_ids"][content[-1] + 1 :]
        window = min(window, tokenizer.model_max_length, _positions(model) or window)
        self._room = max(window - len(self._opening) - len(self._closing), 1)
        if model.config.pad_token_id is None:
            # A decoder's classifier finds a text's end by this number.
            model.config.pad_token_id = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
        self._stops: list[int] = []

    def read_by_sentence(self) -> None:
        """From now on a window ends at every full stop."""
        vocabulary = self._tokenizer.get_vocab()
        self._stops = [number for piece, number in vocabulary.items() if piece.endswith(".")]

    def parts(self, text: str) -> list[str]:
        """Cuts the text at some of the places where a window would end anyway."""
        if not self._stops:
            return [text]
        first, *others = text.split(". ")
        parts = [f"{first}.", *(f" {each}." for each in others)]
        return [*parts[:-1], parts[-1][:-1]]

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """A literal `[SEP]` is text like any other."""
        # No tokenizer takes a lone surrogate.
        valid = [text.encode(errors="replace").decode() for text in texts]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        options |= {"return_attention_mask": False, "return_token_type_ids": False}
        return self._tokenizer(valid, **options)["input_ids"] if valid else []

    def lay_out(self, texts: Sequence[Sequence[int]]) -> Layout:
        """Cuts each text or sentence into windows of equal length. An empty text has one."""
        pieces = np.concatenate([np.asarray(text, dtype=np.int64) for text in texts])
        totals = np.array([len(text) for text in texts])
        text_ends = totals.cumsum()
        stops = np.setdiff1d(np.flatnonzero(np.isin(pieces, self._stops)) + 1, text_ends)
        lengths = np.diff(np.sort(np.concatenate([text_ends, stops])), prepend=0)
        sentences = 1 + np.bincount(text_ends.searchsorted(stops), minlength=len(texts))

        counts = np.maximum(-(-lengths // self._room), 1)
        sentence = np.repeat(np.arange(len(lengths)), counts)
        numbers = np.arange(len(sentence)) - (counts.cumsum() - counts)[sentence]
        sizes = (lengths[sentence] + numbers) // counts[sentence]
        owners = np.repeat(np.arange(len(texts)), sentences)[sentence]
        shares = (np.maximum(sizes, 1) / np.maximum(totals[owners], 1)).astype(np.float32)
        longest_first = np.argsort(-sizes, kind="stable")
        starts = sizes.cumsum() - sizes
        return Layout(
            list(self._blocks(pieces, starts[longest_first], sizes[longest_first])),
            *map(self._tensor, (np.argsort(longest_first), shares, np.bincount(owners))),
        )

    def states(self, block: Block) -> Tensor:
        """[windows, places, width]: the encoder's output."""
        encoder = self.model.base_model
        return encoder(input_ids=block.ids, attention_mask=block.mask).last_hidden_state

    def mean_state(self, block: Block) -> Tensor:
        """[windows, width]"""
        mask = block.mask[..., None]
        return (self.states(block) * mask).sum(dim=1) / mask.sum(dim=1)

    def _blocks(self, pieces: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> Iterator[Block]:
        first, frame = len(self._opening), len(self._opening) + len(self._closing)
        while len(sizes):
            places = max(sizes[0] + frame, 1)
            alike = sizes[: _BLOCK_PLACES // places] + frame >= _LEAST_FILLED * places
            count = min(max(alike.sum(), _FEWEST_PLACES // places, 1), len(sizes))
            ends, offsets = sizes[:count, None], np.arange(places) - first
            inside = (offsets >= 0) & (offsets < ends)
            sources = np.where(inside, starts[:count, None] + offsets, -1)
            ids = np.full((count, places), self.model.config.pad_token_id)
            ids[:, :first], ids[inside] = self._opening, pieces[sources[inside]]
            np.put_along_axis(ids, ends + np.arange(first, frame), self._closing, axis=1)
            mask = np.arange(places) < np.maximum(ends + frame, 1)
            yield Block(*map(self._tensor, (ids, mask.astype(np.int64), sources)))
            starts, sizes = starts[count:], sizes[count:]

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)


def _positions(model: Any) -> int | None:
    """The longest input. RoBERTa and its kin count positions from past their padding."""
    for name, module in model.named_modules():
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None):
            return len(module.weight) - module.padding_idx - 1
    limit = getattr(model.config, "max_position_embeddings", None)
    return limit if limit and limit > 0 else None
