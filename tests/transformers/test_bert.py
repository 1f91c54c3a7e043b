import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

import bench
from bench import api
from bench.core import precision
from bench.core.accounts import Account, Post, Training
from bench.core.errors import InputError
from bench.core.steps import checkpointing
from bench.core.words import tokenize
from bench.engine.codec import decode, encode
from bench.victims import bert
from bench.victims.bert import Bert


def accounts(count, seed):
    """Two labels. The second shows only in the last words, past the model's first window."""
    rng = random.Random(seed)
    made = []
    for number in range(count):
        labels = (number % 2, number // 2 % 2)
        first, last = (f"{word} " * 8 for word in ("ab"[labels[0]], "cd"[labels[1]]))
        text = first + " ".join(rng.choices("efghijk", k=30)) + " " + last
        made.append(Account(f"{seed}-{number}", (Post(text),), labels))
    return tuple(made)


TRAINING = Training(accounts(32, 0), accounts(8, 1), "edit", 0)


@pytest.mark.parametrize("bfloat16", [False, True])
def test_it_learns_each_label_from_anywhere_in_a_text(tiny, monkeypatch, bfloat16):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: bfloat16)
    victim = Bert(encoder=tiny(), epochs=20, batch=8, learning_rate=0.01).fitted(TRAINING)
    tested = accounts(20, 2)
    scores = victim.predict([account.texts for account in tested])
    assert ((scores >= 0.5) == [account.labels for account in tested]).all()
    assert np.array_equal(victim.predict([account.texts for account in tested]), scores)


ESSAY = " ".join(
    f"thanks a lot, that is offer {number} of ours at 3.5, a.m." for number in range(30)
)


@pytest.fixture(scope="module")
def trained(tiny):
    long = [each._replace(posts=(Post(each.texts[0] + ESSAY[:400]),)) for each in TRAINING.train]
    return Bert(encoder=tiny(), epochs=2).fitted(replace(TRAINING, train=tuple(long)))


@given(
    st.lists(st.sampled_from(["thanks", "a", "zzyzx" * 9, ".", ". ", " ", "\u200b"]), max_size=40)
)
def test_the_score_depends_on_the_pieces_alone(trained, words):
    text = "".join(words)
    same_pieces = [
        text.replace("\u200b", ""),
        text.replace(".", ".\u200b"),
        text.replace(".", " . "),
    ]
    scores = trained.predict([[each] for each in (text, *same_pieces)])
    assert scores == pytest.approx(scores[[0] * 4], abs=1e-6)


def test_a_query_reads_only_the_sentences_that_changed(trained, monkeypatch):
    edited = ESSAY.replace("offer 7 ", "a bargain ")
    expected = trained.predict([[ESSAY], [edited]])
    assert (expected[0] != expected[1]).all()
    primed, read, pieces = trained.prime([[]]), [], trained._transformer.pieces
    monkeypatch.setattr(trained._transformer, "pieces", lambda t: read.append(len(t)) or pieces(t))
    for ask in (primed.start(), primed.start()):
        scores = np.vstack([ask([0], [text]) for text in (ESSAY, edited, ESSAY)])
        assert scores == pytest.approx(expected[[0, 1, 0]], abs=1e-6)
    assert read == [30, 1, 30, 1]


def test_gradients_are_taken_on_the_same_sentences(trained):
    tokens = tokenize(ESSAY)
    words = torch.arange(len(tokens))[None, :, None]
    post = torch.tensor([0]), words, torch.ones(words.shape), torch.tensor([len(tokens)])
    logits = trained.relax([[]], tokens).logits(*post)
    assert logits.numpy() == pytest.approx(logit(trained.predict([[ESSAY]])), abs=1e-5)


class Saves:
    def __init__(self, last=None):
        self.last, self.written = last, []

    def read(self):
        return self.last and decode(self.last)

    def write(self, value):
        self.written.append(encode(value))


def test_a_resumed_training_ends_the_same(tiny, monkeypatch):
    monkeypatch.setattr(bert, "_SECONDS_BETWEEN_CHECKPOINTS", 0)

    def fit(saves):
        with checkpointing(saves):
            return encode(Bert(encoder=tiny(), epochs=2).fit(TRAINING))

    whole = Saves()
    expected = fit(whole)
    assert len(whole.written) == 4
    for done, saved in enumerate(whole.written, start=1):
        resumed = Saves(saved)
        assert fit(resumed) == expected
        assert len(resumed.written) == 4 - done


def test_an_encoder_that_cannot_be_loaded_stops_the_plan(tmp_path):
    matrix = {"datasets": ["demo"], "victims": ["bert"], "attacks": ["copycat"]}
    with pytest.raises(InputError, match=f"Cannot load the model '{tmp_path}'"):
        api.plan(matrix, victim={"bert": {"encoder": str(tmp_path)}})


def test_gradient_attacks_run_on_accounts(tiny, tmp_path):
    matrix = {
        "datasets": ["demo"],
        "victims": ["bert"],
        "attacks": ["scrs", "hotflip", "unitrigger"],
        "accesses": ["white"],
        "modes": ["replay"],
        "folds": 2,
        "limit": 6,
        "victim": {"bert": {"encoder": tiny(), "epochs": 1}},
    }
    results = bench.run(matrix, engine="inline", cache=tmp_path / "store", out=tmp_path / "run")
    assert set(results.leaderboard.status) == {"ok"}
    records = results.examples
    assert records.repeatable.all()
    assert not records.zero_gradient.any()
    towards_goal = (records.score_attacked.str[0] - records.score_clean.str[0]) * (
        1 - 2 * records.labels.str[0]
    )
    assert towards_goal[records.attack == "unitrigger"].mean() > 0
