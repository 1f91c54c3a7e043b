"""Training, scoring and gradients for the victims that are built on a `Network`."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from bench.core.accounts import WINDOW, Training
from bench.core.component import State
from bench.core.victim import Continuation, Relaxation, Rows, Texts, Victim
from bench.core.weights import load_weights, weights_of
from bench.victims.batches import training_batches, windows
from bench.victims.fgsm import fgsm
from bench.victims.lexicon import Lexicon, joined, shared_words
from bench.victims.network import Memory, Network, present

# A small data set gets smaller batches and more epochs, so that it has this many batches in an
# epoch, and this many accounts in all of them.
_FEWEST_BATCHES, _FEWEST_SEEN = 16, 1200
# Word dropout leaves a typical account about this many tokens, if it has them.
_FEWEST_TOKENS = 32

Share = Annotated[float, Field(ge=0, lt=1)]


class NeuralVictim(Victim):
    # An account is judged with its last post and without it, so both decisions are trained.
    decisions_trained: ClassVar[int] = 2

    width: PositiveInt = 32
    epochs: PositiveInt = 12
    batch: PositiveInt = 32
    learning_rate: PositiveFloat = 0.005
    # A few hundred accounts are learned by heart unless most of their words are hidden.
    word_dropout: Share = 0.7
    post_dropout: Share = 0.4

    def network(self, words: int, labels: int) -> Network:
        raise NotImplementedError

    def fit(self, training: Training) -> State:
        accounts = training.accounts
        words = list(shared_words(accounts))
        lexicon = Lexicon(words)
        recent = windows([account.texts for account in accounts])
        posts = lexicon.encode(recent.texts)
        labels = self._tensor(np.array([a.labels for a in accounts], dtype=np.float32))
        tokens = np.median(np.array([len(post) for post in posts])[recent.slots].sum(axis=1))
        kept = max(1 - self.word_dropout, _FEWEST_TOKENS / max(tokens, _FEWEST_TOKENS))

        torch.manual_seed(training.seed)
        random = np.random.default_rng(training.seed)
        network = self.network(len(lexicon), labels.shape[1]).to(self.device)
        size = min(self.batch, -(-len(accounts) // _FEWEST_BATCHES))
        epochs = max(self.epochs, _FEWEST_SEEN // len(accounts))
        batches = list(training_batches(accounts, size, epochs, random))
        optimizer = torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))
        for rows in batches:
            used, slots = recent.select(rows)
            thinned = [posts[text][random.random(len(posts[text])) < kept] for text in used]
            vectors = functional.dropout(network.encode(thinned)[slots], self.post_dropout)
            loss = self._loss(network.decide(vectors), recent.counts[rows], labels[rows])
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
        return {"words": words, "labels": labels.shape[1], "weights": weights_of(network)}

    def load(self, state: State) -> None:
        self._lexicon = Lexicon(state["words"])
        with torch.random.fork_rng(devices=[]):
            self._network = self.network(len(self._lexicon), state["labels"])
        load_weights(self._network, state["weights"])
        # Left in training mode, which changes no answer: cuDNN gives no LSTM gradient outside it.
        self._network.to(self.device).requires_grad_(False)

    def predict(self, accounts: Texts) -> np.ndarray:
        posts, counts = self._encode(accounts, WINDOW)
        return _scores(_last(self._network.decide(posts), counts))

    def prime(self, histories: Texts) -> Continuation:
        memory = self._remember(histories)

        def continuation(rows: Rows, texts: Sequence[str]) -> np.ndarray:
            readings, places = self._lexicon.encode_distinct(texts)
            posts = self._network.encode(readings)[places]
            return _scores(self._network.resume(_recall(memory, self._tensor(rows)), posts))

        return continuation

    def relax(self, histories: Texts, vocabulary: Sequence[str]) -> Relaxation:
        numbers, lengths = map(self._tensor, joined(self._lexicon.encode(vocabulary)))
        # An entry of several tokens fills one place, with the mean of their embeddings.
        starts = lengths.cumsum(0) - lengths
        table = functional.embedding_bag(numbers, self._network.embedding.weight, starts)
        return _Relaxed(self._network, self._remember(histories), table)

    def _loss(self, logits: Tensor, counts: np.ndarray, labels: Tensor) -> Tensor:
        ends = [self._tensor(counts - back).clamp(min=1) for back in range(self.decisions_trained)]
        decisions = torch.stack([_last(logits, end) for end in ends])
        return functional.binary_cross_entropy_with_logits(decisions, labels.expand_as(decisions))

    def _remember(self, histories: Texts) -> Memory:
        return self._network.remember(*self._encode(histories, WINDOW - 1))

    def _encode(self, accounts: Texts, window: int) -> tuple[Tensor, Tensor]:
        recent = windows(accounts, window)
        vectors = self._network.encode(self._lexicon.encode(recent.texts))
        return vectors[recent.slots], self._tensor(recent.counts)

    def _tensor(self, values: Rows) -> Tensor:
        return torch.tensor(values, device=self.device)


class _Relaxed(Relaxation):
    def __init__(self, network: Network, memory: Memory, table: Tensor) -> None:
        self._network, self._memory, self._table = network, memory, table

    def logits(self, rows: Tensor, words: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        inputs = (weights[..., None, :] @ functional.embedding(words, self._table))[..., 0, :]
        return self._logits(rows, inputs, lengths)

    def displacement(
        self, rows: Tensor, words: Tensor, lengths: Tensor, goals: Tensor, eps: float
    ) -> Tensor:
        inputs = self._table[words]
        stepped = fgsm(inputs, lambda inputs: self._logits(rows, inputs, lengths), goals, eps)
        moved = self._network.read(stepped) - self._network.read(inputs)
        return moved.norm(dim=-1) * present(lengths, words.shape[1])

    def _logits(self, rows: Tensor, inputs: Tensor, lengths: Tensor) -> Tensor:
        post = self._network.summarize(inputs, lengths)
        return self._network.resume(_recall(self._memory, rows), post)


def _recall(memory: Memory, rows: Tensor) -> Memory:
    return tuple(part[rows] for part in memory)


def _last(values: Tensor, counts: Tensor) -> Tensor:
    return values[torch.arange(len(counts)), counts - 1]


def _scores(logits: Tensor) -> np.ndarray:
    return logits.double().sigmoid().cpu().numpy()
