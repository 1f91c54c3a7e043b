"""A pretrained encoder with a linear head on its mean output, fine-tuned on the fold."""

import math
import time
from collections.abc import Sequence

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from bench.core.accounts import Account, Training
from bench.core.component import State
from bench.core.hub import ModelName, load_model, revision_of
from bench.core.passages import LONG
from bench.core.precision import mixed_precision
from bench.core.seeds import derive_seed
from bench.core.steps import last_checkpoint, save_checkpoint
from bench.core.transformer import Block, Transformer
from bench.core.weights import load_weights, weights_of
from bench.victims.batches import training_batches
from bench.victims.windowed import WindowedVictim

# Over the width, this is within the range that BERT's authors give for each size of model.
_RATE_TIMES_WIDTH = 0.03
_HEAD_SPEEDUP = 10  # the head starts from nothing
_WARM_UP = 0.1
_WINDOW = 128
_SECONDS_BETWEEN_CHECKPOINTS = 300


class Bert(WindowedVictim):
    encoder: ModelName = "google/bert_uncased_L-2_H-128_A-2"
    # By default long posts are read by sentence, so that an edit costs only the one it is in.
    window: PositiveInt | None = None
    epochs: PositiveInt = 3
    batch: PositiveInt = 16
    learning_rate: PositiveFloat | None = None  # by default, lower for a wider encoder

    def fingerprint(self) -> str:
        self._assemble(labels=1, by_sentence=False)
        return revision_of(self.encoder)

    def fit(self, training: Training) -> State:
        """Keeps the weights of the epoch with the least validation loss."""
        torch.manual_seed(training.seed)
        labels = len(training.train[0].labels)
        typical = np.median([len(text) for account in training.train for text in account.texts])
        by_sentence = self.window is None and bool(typical > LONG)
        network = self._assemble(labels, by_sentence)
        optimizer = torch.optim.AdamW(
            [{"params": part.parameters()} for part in (self._transformer.model, self._head)],
            fused=True,
        )
        random = np.random.default_rng(training.seed)
        batches = list(training_batches(training.train, self.batch, self.epochs, random))
        done = 0
        best: State = {"loss": math.inf}
        if saved := last_checkpoint():
            done, best = saved["done"], saved["best"]
            _restore(network, optimizer, saved)
        saved_at = time.monotonic()
        for step, rows in enumerate(batches[done:], start=done + 1):
            # Seeded for each step, so that dropout is the same after a resumption.
            torch.manual_seed(derive_seed(training.seed, step))
            self._set_rates(optimizer, (step - 0.5) / len(batches))
            network.train().zero_grad()
            self._backward([training.train[row] for row in rows])
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            if step % (len(batches) // self.epochs) == 0:
                network.eval()
                with torch.no_grad():
                    loss = self._loss(training.validation).item()
                if loss < best["loss"]:
                    best = {"loss": loss, "weights": weights_of(network)}
            if time.monotonic() - saved_at >= _SECONDS_BETWEEN_CHECKPOINTS:
                save_checkpoint({"done": step, "best": best, **_snapshot(network, optimizer)})
                saved_at = time.monotonic()
        if "weights" not in best:
            raise ValueError("the training of bert diverged; lower its learning_rate")
        return {"labels": labels, "by_sentence": by_sentence, "weights": best["weights"]}

    def load(self, state: State) -> None:
        network = self._assemble(state["labels"], state["by_sentence"])
        load_weights(network, state["weights"])
        network.requires_grad_(False)

    def window_logits(self, block: Block) -> Tensor:
        return self._head(self._transformer.mean_state(block))

    def _assemble(self, labels: int, by_sentence: bool) -> nn.Module:
        model, tokenizer = load_model(self.encoder, "AutoModel", unused="pooler")
        self._transformer = Transformer(model, tokenizer, self.window or _WINDOW, self.device)
        if by_sentence:
            self._transformer.read_by_sentence()
        self._head = nn.Linear(model.config.hidden_size, labels, device=self.device)
        for weights in self._head.parameters():
            nn.init.zeros_(weights)
        return nn.ModuleDict({"encoder": model, "head": self._head})

    def _backward(self, accounts: Sequence[Account]) -> None:
        # Or each block would fill a gradient as large as the whole table.
        embedding = self._transformer.model.get_input_embeddings()
        embedding.sparse = True
        with mixed_precision(self.device):
            loss = self._loss(accounts)
        loss.backward()
        embedding.weight.grad = embedding.weight.grad.to_dense()

    def _loss(self, accounts: Sequence[Account]) -> Tensor:
        logits = self.account_logits([account.texts for account in accounts])
        labels = logits.new_tensor([account.labels for account in accounts])
        return functional.binary_cross_entropy_with_logits(logits, labels)

    def _set_rates(self, optimizer: torch.optim.Optimizer, progress: float) -> None:
        peak = self.learning_rate or _RATE_TIMES_WIDTH / self._head.in_features
        rate = peak * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        encoder, head = optimizer.param_groups
        encoder["lr"], head["lr"] = rate, rate * _HEAD_SPEEDUP


def _snapshot(network: nn.Module, optimizer: torch.optim.Optimizer) -> State:
    moments = {
        str(number): {name: value.cpu().numpy().copy() for name, value in values.items()}
        for number, values in optimizer.state_dict()["state"].items()
    }
    return {"weights": weights_of(network), "moments": moments}


def _restore(network: nn.Module, optimizer: torch.optim.Optimizer, saved: State) -> None:
    load_weights(network, saved["weights"])
    moments = {
        int(number): {name: torch.tensor(value) for name, value in values.items()}
        for number, values in saved["moments"].items()
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
