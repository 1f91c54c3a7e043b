"""Likelihood training (equation 6) on every post, given the posts before it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bench.attacks.petgen.generator import Generator
from bench.attacks.petgen.prompts import Corpus, Prompts, places_of, texts_of
from bench.attacks.petgen.text import END
from bench.core.accounts import WINDOW, Account, Post
from bench.core.precision import mixed_precision
from bench.core.seeds import derive_seed
from bench.core.steps import Tree, last_checkpoint, save_checkpoint
from bench.core.threat import Target
from bench.core.topics import Topics
from bench.core.weights import load_weights, weights_of

_BATCH = 64
_RATE = 8e-3
_DECAY = 0.05
# This share of the examples hides the history, so that the same model serves Malcom.
_WITHOUT_HISTORY = 0.15
# The validation curve is drawn from this many posts at most.
_VALIDATION_POSTS = 512


class Examples(NamedTuple):
    corpus: Corpus
    prompts: Prompts
    tokens: Tensor  # of the post that follows each prompt


def examples_of(
    accounts: Sequence[Account], words: Sequence[str], length: int, topics: Topics, device: str
) -> Examples:
    targets, answers = [], []
    for account in accounts:
        # A given relevance is to the last post's context, and says nothing of an earlier one.
        unscored = tuple(Post(post.text, post.context) for post in account.posts)
        for place, post in enumerate(account.posts):
            posts = account.posts if place == len(account.posts) - 1 else unscored
            if post.text.strip():
                targets.append(Target(posts[max(place - WINDOW, 0) : place], post.context, (), 0))
                answers.append(post.text)
    corpus = Corpus([*texts_of(targets), *answers], words, length, device)
    return Examples(
        corpus, Prompts.of(targets, corpus, topics), corpus.tokens[corpus.find(answers)]
    )


def pretrain(
    generator: Generator, train: Examples, validation: Examples, epochs: int, seed: int
) -> dict[str, list[float]]:
    """Returns the loss of each epoch, in nats a token."""
    generator.start_from_counts(train.tokens)
    optimizer = torch.optim.AdamW(generator.parameters(), weight_decay=_DECAY, fused=True)
    curves: dict[str, list[float]] = {"training": [], "validation": []}
    if saved := last_checkpoint():
        curves = saved["curves"]
        load_weights(generator, saved["weights"])
        _restore(optimizer, saved["optimizer"])
    for epoch in range(len(curves["training"]), epochs):
        torch.manual_seed(derive_seed(seed, "epoch", epoch))
        curves["training"].append(_train_epoch(generator, optimizer, train, epoch, epochs))
        if len(validation.tokens):
            curves["validation"].append(_validate(generator, validation))
        save_checkpoint(
            {"curves": curves, "weights": weights_of(generator), "optimizer": _moments(optimizer)}
        )
    return curves


def _train_epoch(
    generator: Generator, optimizer: torch.optim.Optimizer, train: Examples, epoch: int, epochs: int
) -> float:
    corpus, prompts, tokens = train
    # Held for the epoch: encoding each history anew, with gradients, costs ten times the rest.
    encodings = generator.eval().encode(corpus)
    generator.train()
    prompts = prompts.limited(torch.rand(len(tokens), 1).to(tokens.device) >= _WITHOUT_HISTORY)
    sizes = (tokens != END).sum(dim=1)
    batches = (sizes + torch.rand(len(sizes)).to(sizes.device)).argsort(stable=True).split(_BATCH)
    places, total = int(places_of(tokens).sum()), 0.0
    for step, batch in enumerate(torch.randperm(len(batches)).tolist()):
        rows = batches[batch]
        progress = (epoch + step / len(batches)) / epochs
        optimizer.param_groups[0]["lr"] = _RATE * min(1, 2 * (1 - progress))
        condition = generator.condition(prompts.take(rows), corpus, encodings)
        with mixed_precision(tokens.device.type):
            loss = -generator.log_likelihoods(condition, tokens[rows]).sum() / places
        optimizer.zero_grad()
        (loss * len(batches)).backward()
        torch.nn.utils.clip_grad_norm_(generator.parameters(), 1.0)
        optimizer.step()
        total += loss.item()
    return total


@torch.no_grad()
def _validate(generator: Generator, validation: Examples) -> float:
    corpus, prompts, tokens = validation
    encodings = generator.eval().encode(corpus)
    stride = -(-len(tokens) // _VALIDATION_POSTS)
    chosen = (tokens != END).sum(dim=1).argsort(stable=True)[::stride]
    total = sum(
        generator.log_likelihoods(
            generator.condition(prompts.take(rows), corpus, encodings), tokens[rows]
        )
        .sum()
        .item()
        for rows in chosen.split(_BATCH)
    )
    return -total / int(places_of(tokens[chosen]).sum())


def _moments(optimizer: torch.optim.Optimizer) -> Tree:
    state = optimizer.state_dict()["state"]
    return [
        {name: value.cpu().numpy().copy() for name, value in state[number].items()}
        for number in sorted(state)
    ]


def _restore(optimizer: torch.optim.Optimizer, moments: Tree) -> None:
    state = {
        number: {name: torch.tensor(value) for name, value in entry.items()}
        for number, entry in enumerate(moments)
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
