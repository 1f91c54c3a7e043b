"""What the harness relies on in every detector."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.accounts import Account, Post
from bench.core.memo import Memo
from bench.defenses.fluency import Fluency
from bench.engine.codec import decode, encode

ODD_TEXTS = ["", " \n", "\ud800", "\x00", "[SEP]", "😀" * 50, "x" * 20_000, "a b " * 5_000]
TEXTS = st.text(max_size=40) | st.sampled_from(ODD_TEXTS[:6])


def cases(accounts):
    places = [(a.posts, place) for a in accounts for place in range(len(a.posts))]
    posts = [posts[n] if n % 2 else Post(posts[n].text) for posts, n in places]
    return posts, [posts[:place] for posts, place in places]


def test_a_stored_detector_scores_the_same_in_any_batch(detector, make_detector, demo_fold):
    training, test = demo_fold
    posts, earlier = cases(test[:12])
    together = detector.score(posts, earlier)
    fresh = make_detector()
    fresh.parts = detector.parts
    fresh.load(decode(encode(fresh.fit(training))))
    alone = [fresh.score([posts[n]], [earlier[n]])[0] for n in reversed(range(len(posts)))]
    np.testing.assert_array_equal(together, alone[::-1])
    assert len(np.unique(together[np.isfinite(together)])) > 0.8 * len(posts)


def test_validation_accounts_are_not_fitted_on(detector, demo_fold):
    training, _ = demo_fold
    assert encode(detector.fit(training)) == encode(detector.fit(replace(training, validation=())))


@given(TEXTS, TEXTS, st.lists(TEXTS, max_size=3))
def test_any_text_is_scored_and_leaves_its_neighbour_alone(detector, text, context, history):
    neighbour, before = Post("the garden is lovely."), (Post("i like the garden."),)
    scores = detector.score([Post(text, context), neighbour], [tuple(map(Post, history)), before])
    assert not np.isinf(scores).any()
    np.testing.assert_array_equal(scores[1:], detector.score([neighbour], [before]))


def test_huge_posts_and_long_histories(detector):
    posts = tuple(map(Post, ODD_TEXTS))
    scores = detector.score(posts, [posts * 5] * len(posts))
    np.testing.assert_array_equal(scores, detector.score(posts, [(posts * 5)[-20:]] * len(posts)))
    assert detector.score([], []).shape == (0,)


def test_only_fluency_judges_a_first_post_without_a_context(detector):
    (score,) = detector.score([Post("the garden is lovely.")], [()])
    assert np.isnan(score) != isinstance(detector, Fluency)


@pytest.mark.parametrize("text", ["", "my garden is lovely"])
def test_fits_on_a_few_accounts_of_one_post(make_detector, demo_fold, text):
    accounts = tuple(Account(str(n), (Post(text),), (n % 2, 1)) for n in range(6))
    training = replace(demo_fold[0], train=accounts, validation=accounts[:1], threat="edit")
    scores = make_detector().fitted(training).score(*cases(demo_fold[1][:2]))
    assert not np.isinf(scores).any()


def test_memo_computes_each_key_once_and_forgets_when_full():
    asked = []
    memo = Memo(lambda keys: asked.append(keys) or [key * 2 for key in keys], limit=3)
    assert memo([1, 2, 1]) == [2, 4, 2]
    assert memo([2, 3, 4]) == [4, 6, 8]
    assert memo([1]) == [2]
    assert asked == [[1, 2], [3, 4], [1]]
