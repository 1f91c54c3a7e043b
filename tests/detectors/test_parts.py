"""The vectorised arithmetic, against plain versions of it."""

import math
import shutil

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench.core.errors import InputError
from bench.defenses.character_model import (
    CharacterModel,
    fit_character_model,
    read_characters,
    stretches_of,
)
from bench.defenses.combiner import combine, fit_combiner
from bench.defenses.overlap import Overlap, fit_rarity
from bench.defenses.pairs import draw_pairs
from bench.defenses.topic import Topic


def test_overlap_is_the_cosine_of_weighted_sets_of_grams(demo_fold):
    accounts = demo_fold[0].train[:8]

    def grams(text):
        return {f" {text.lower()} "[n : n + 4] for n in range(len(text) - 1)}

    def mass(found):
        spreads = (sum(gram in seen for seen in by_account) for gram in found)
        return sum(math.log((len(accounts) + 2) / (spread + 1)) ** 2 for spread in spreads)

    by_account = [grams(" ".join(account.texts)) for account in accounts]
    text, *history = demo_fold[1][0].texts
    cosines = [
        mass(grams(text) & grams(old)) / math.sqrt((mass(grams(text)) + 1) * (mass(grams(old)) + 1))
        for old in history
    ]
    (row,) = Overlap(fit_rarity(accounts)).measure([text], [tuple(history)])
    recent = np.average(cosines, weights=0.7 ** np.arange(len(history)))
    assert row[:4] ** 2 == pytest.approx(
        [recent, np.mean(cosines), max(cosines), cosines[0]], rel=0.01
    )


@pytest.mark.parametrize("start", ["the c", "dog s", "qqq"])
def test_character_probabilities_sum_to_one(start):
    texts = ["the cat sat on the mat", "the dog sat", "a cot"]
    model = CharacterModel(fit_character_model(texts))
    alphabet = [*sorted(set("".join(texts))), "€"]
    characters = read_characters([stretches_of(f"{start}{letter}x")[0] for letter in alphabet])
    places = np.flatnonzero(np.diff(characters.rows, prepend=-1)) + len(start)
    # The end of a post is a symbol too, but it follows only a space.
    *_, chances = model.probabilities(characters)
    *seen, unseen = chances[places]
    assert 0.93 < sum(seen) + unseen * (5_000 - len(seen)) < 1.002


def test_the_combiner_gives_the_log_odds_of_scikit_learn():
    rng = np.random.default_rng(0)
    genuine, faulty = rng.normal(3, 5, (200, 3)), rng.normal(6, 5, (200, 3))
    rows = np.concatenate([genuine, faulty])
    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
    expected = model.fit(rows, np.arange(400) >= 200).decision_function(rows)
    assert combine(fit_combiner(genuine, [faulty]), rows) == pytest.approx(expected, abs=0.01)


def test_a_stranger_is_never_the_account_itself(demo_fold):
    accounts = [
        account._replace(posts=tuple(post._replace(text=account.id) for post in account.posts))
        for account in demo_fold[0].train[:4]
    ]
    pairs = draw_pairs(accounts, 0, with_context=False)
    assert pairs
    assert all(pair.earlier[-1].text == pair.own.text != pair.stranger.text for pair in pairs)


def test_the_fingerprint_follows_the_encoders_weights(tiny_encoder, tmp_path):
    copy, changed = (shutil.copytree(tiny_encoder, tmp_path / name) for name in ("a", "b"))
    save_file({"wte.weight": np.ones((3, 4), np.float32)}, changed / "model.safetensors")
    original, *others = (Topic(encoder=str(f)).fingerprint() for f in (tiny_encoder, copy, changed))
    assert [other == original for other in others] == [True, False]


@pytest.mark.parametrize("damage", ["missing", "not safetensors", "no table"])
def test_an_unusable_encoder_is_named(tiny_encoder, tmp_path, damage):
    weights = shutil.copytree(tiny_encoder, tmp_path / "broken") / "model.safetensors"
    weights.unlink()
    if damage == "not safetensors":
        weights.write_text("text")
    elif damage == "no table":
        save_file({"head": np.ones(2)}, weights)
    with pytest.raises(InputError, match="broken"):
        Topic(encoder=str(weights.parent)).fingerprint()


def test_the_hub_is_asked_only_for_what_is_not_cached(tiny_encoder, tmp_path, monkeypatch):
    def unreachable(*_):
        raise OSError("no route to the hub")

    model = tmp_path / "models--someone--cached"
    shutil.copytree(tiny_encoder, model / "snapshots" / "c0ffee")
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("c0ffee")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    assert Topic(encoder="someone/cached").fingerprint() == "c0ffee"
    with pytest.raises(InputError, match=r"'someone/absent'.*no route to the hub"):
        Topic(encoder="someone/absent").fingerprint()
