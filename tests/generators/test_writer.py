import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from bench.attacks.petgen import Writer, sampling
from bench.attacks.petgen.generator import Generator
from bench.attacks.petgen.pretraining import examples_of
from bench.attacks.petgen.prompts import texts_of
from bench.attacks.petgen.text import END, UNKNOWN
from bench.attacks.petgen.writer import Voice
from bench.core import precision
from bench.core.accounts import Account, Post
from bench.core.errors import InputError
from bench.core.steps import checkpointing
from bench.core.threat import Target
from bench.core.topics import Topics
from bench.core.words import length


def conditioned(writer, targets):
    corpus = writer.corpus(texts_of(targets))
    return corpus, writer.condition(writer.prompts(targets, corpus), corpus, Voice())


def test_likelihood_training_learns(writer):
    losses = writer.curves["validation"]
    assert losses[-1] < losses[0] < math.log(len(writer.words))


def test_likelihood_training_learns_in_mixed_precision(writer, training, monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: True)
    losses = copy.copy(writer).fit(training)["curves"]["validation"]
    assert losses != writer.curves["validation"]
    assert losses == pytest.approx(writer.curves["validation"], rel=0.05)


def test_attention_is_the_softmax_of_relevance(writer):
    history = (Post("old", relevance=1.0), Post("", relevance=1.0), Post("new", relevance=0.0))
    targets = [Target(history, "", (0,), 0), Target((), "", (0,), 0)]
    prompts = writer.prompts(targets, writer.corpus(texts_of(targets)))
    expected = [1 / (1 + math.e), 0, math.e / (1 + math.e)]
    assert prompts.attention()[0, :3].tolist() == pytest.approx(expected)
    assert not prompts.attention()[1].any()
    assert prompts.limited(True, attention=False).attention()[0, :3].tolist() == [0.5, 0, 0.5]


def test_an_example_sees_only_earlier_posts_and_their_own_relevance(writer):
    posts = (Post("one", relevance=1.0), Post("two", relevance=1.0), Post("three", "context"))
    topics = writer.part(Topics)
    corpus, prompts, _ = examples_of([Account("a", posts, (0,))], writer.words, 8, topics, "cpu")
    texts = list(corpus.rows)
    seen = [[texts[row] for row in history if row] for history in prompts.history.tolist()]
    assert seen == [[], ["one"], ["two", "one"]]
    assert prompts.relevance.sum(dim=1).tolist() == [0, 0, 2]


def test_sampling_follows_the_likelihood(writer, monkeypatch):
    """Decoding and teacher forcing are separate code, and must describe one distribution."""
    monkeypatch.setattr(sampling, "_COPY_BONUS", 0.0)
    monkeypatch.setattr(sampling, "_AVOID", 0.0)
    common = " ".join(writer.words[10:14])
    target = Target((Post(f"zyx wvu {common} zyx qpo"), Post(f"{common} tsr")), common, (0,), 0)
    corpus, condition = conditioned(writer, [target])
    grid = (torch.arange(20_000) + 0.5) / 20_000
    words = torch.arange(len(corpus.words))
    sampler = writer.sampler(corpus, Voice(temperature=1.0))
    torch.manual_seed(0)
    starts = torch.rand(200, 2, 1)
    rows = torch.zeros(200, dtype=torch.int64)
    first = sampler.draw(condition.take(rows), torch.zeros(200, 2), starts).tokens
    copying = first[:, 1] >= len(writer.words)
    for start in [starts[copying][0], starts[~copying & (first[:, 1] != END)][0]]:
        noise = grid.repeat(1, 3, 1)
        noise[0, :2, :1] = start
        draw = sampler.draw(condition, torch.zeros(1, 2), noise)
        posts = draw.tokens.repeat(len(words), 1)
        posts[:, 2] = words
        expected = writer.generator.log_likelihoods(condition.take(words * 0), posts)[:, 2].exp()
        assert expected.sum() == pytest.approx(1, abs=1e-4)
        expected[UNKNOWN] = 0
        drawn = draw.words[0, 2].bincount(minlength=len(words)) / len(grid)
        assert torch.allclose(drawn, expected / expected.sum(), atol=5e-4)


def test_the_likelihood_gradient_matches_finite_differences(writer, targets):
    corpus, condition = conditioned(writer, targets[:2])
    generator = copy.deepcopy(writer.generator).double().requires_grad_()
    condition = condition._replace(
        summary=condition.summary.double(), traits=condition.traits.double()
    )
    tokens = corpus.tokens[corpus.find(target.history[-1].text for target in targets[:2])]
    generator.log_likelihoods(condition, tokens).sum().backward()
    torch.manual_seed(0)
    for parameter in generator.parameters():
        direction, values = torch.randn_like(parameter), []
        for step in (1e-7, -2e-7):
            parameter.data += step * direction
            values.append(generator.log_likelihoods(condition, tokens).sum().item())
        parameter.data += 1e-7 * direction
        slope = (values[0] - values[1]) / 2e-7
        assert (parameter.grad * direction).sum().item() == pytest.approx(slope, rel=1e-4, abs=1e-5)


def test_the_sampled_softmax_is_unbiased():
    torch.manual_seed(0)
    generator, queries, known = (
        Generator(900, 8, 8, 2),
        torch.randn(1, 2, 8),
        torch.tensor([[5, 800]]),
    )
    with torch.no_grad():
        weights = (queries @ generator.embed.weight.T).exp()
        exact = weights.sum(dim=2) - weights.gather(2, known[..., None])[..., 0]
        estimates = torch.stack([generator._other_words(queries, known).exp() for _ in range(300)])
    assert estimates.std(dim=0).min() > 0
    assert torch.allclose(estimates.mean(dim=0), exact, rtol=0.01)


@pytest.mark.parametrize("limit", [1, 5, 30])
def test_any_target_gets_posts_within_the_budget(writer, targets, limit):
    odd = ["", " \n", "!!! (", "😀 \ud800 ‮", "<unk>", "word " * 5000]
    targets = [
        *targets[:4],
        Target((), "", (1,), 0),
        *(Target((Post(text),) * 25, text, (0,), 1) for text in odd),
    ]
    for posts in writer.write(targets, 6, limit):
        assert len(posts) == 6
        assert all(1 <= length(post) <= limit and "<unk>" not in post for post in posts)
    assert writer.write([], 3) == []


def test_noise_comes_from_the_target_alone(writer, targets):
    before = torch.get_rng_state()
    posts = writer.write(targets, 3)
    assert torch.equal(torch.get_rng_state(), before)
    assert writer.write(targets[5:6], 1) == [posts[5][:1]]
    assert writer.write([targets[5]._replace(seed=1)], 3) != posts[5:6]


def test_words_outside_the_vocabulary_are_copied_once_at_most(writer):
    target = Target((Post("zyx zyx zyx zyx"),) * 5, "zyx", (0,), 0)
    assert max(post.count("zyx") for post in writer.write([target], 50)[0]) == 1


def test_a_post_ends_no_sooner_than_real_ones(writer, targets):
    corpus, condition = conditioned(writer, targets)
    noise = sampling.noise_of(targets, 1, writer.post_tokens, "cpu")
    draw = writer.sampler(corpus, Voice()).draw(condition, sampling.goals_of(targets, "cpu"), noise)
    assert (draw.tokens != END).sum(dim=1).min() >= writer.shortest > 1


def test_a_resumed_fit_ends_the_same(writer, training, sizes):
    class Interrupting:
        saved = None

        def read(self):
            return self.saved

        def write(self, value):
            self.saved = copy.deepcopy(value)
            raise KeyboardInterrupt

    small = replace(training, train=training.train[:12], validation=training.validation[:2])
    fresh = Writer(**sizes)
    fresh.parts = writer.parts
    whole = fresh.fit(small)
    with checkpointing(Interrupting()):
        for _ in range(sizes["epochs"]):
            with pytest.raises(KeyboardInterrupt):
                fresh.fit(small)
        resumed = fresh.fit(small)
    np.testing.assert_equal(resumed, whole)


def test_posts_with_no_words_are_refused(training, sizes):
    accounts = (Account("a", (Post(""), Post("?!")), (0,)),)
    with pytest.raises(InputError, match="no words"):
        Writer(**sizes).fitted(replace(training, train=accounts))
