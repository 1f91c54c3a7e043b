"""Cutting a long text, and that the parts which rely on the cuts answer as they would without."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.passages import LONG, in_batches, passages
from bench.core.words import tokenize, word_spans
from bench.defenses import character_model, spellcheck
from bench.defenses.character_model import CharacterModel, fit_character_model
from bench.defenses.fluency_signs import Signs
from bench.defenses.homoglyph import Homoglyph
from bench.defenses.lexical import locality, prose, surroundings
from bench.defenses.spellcheck import Spellcheck
from bench.victims.lexicon import UNKNOWN, Lexicon

WORDS = """the people. whom we saw there were laughing. Together, becuase Recieve g0od wαy t0
    pe\u200bople nаme café très les des 5km www.exampel.com. `some cdoe. here` <blockquote />
    <textarea rows=2> it's Она 😀 e\u0301 [SEP]""".split()  # noqa: SIM905
pieces = st.sampled_from([*WORDS, ".", "\n", "\x1c", ""]) | st.text(max_size=3)
long_texts = st.builds(
    lambda words, seed: " ".join(Random(seed).choices(words, k=150)),
    st.lists(pieces, min_size=8, max_size=14),
    st.integers(),
)


@given(long_texts | st.text())
def test_passages_join_to_the_text_and_split_no_word(text):
    cut = passages(text)
    assert "".join(cut) == text
    assert all(passage.endswith(" ") for passage in cut[:-1])
    assert len(text) > LONG or cut == [text]


@pytest.mark.parametrize("sentence", ["We saw {} dogs there. ", "and {} dogs were laughing "])
def test_an_edit_changes_only_its_own_passage(sentence):
    text = "".join(map(sentence.format, range(100)))
    before, after = passages(text), passages(text.replace(" 50 dogs", " fifty-one cats"))
    assert len(before) == len(after) == 100
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 1


@given(st.lists(st.text(max_size=9)), st.integers(1, 20))
def test_batches_keep_the_order_and_end_at_the_limit(texts, limit):
    batches = list(in_batches(texts, len, limit))
    assert [text for batch in batches for text in batch] == texts
    assert all(batch and len("".join(batch[:-1])) < limit for batch in batches)


@given(long_texts | st.text())
def test_the_lexicon_numbers_a_texts_tokens(text):
    words = list(dict.fromkeys(tokenize(text)))[::2]
    expected = [words.index(t) + 1 if t in words else UNKNOWN for t in tokenize(text)]
    assert Lexicon(words).encode([text])[0].tolist() == expected


@pytest.mark.parametrize("kind", [Spellcheck, Homoglyph])
@given(long_texts)
def test_a_normalizer_reads_passages_as_it_reads_the_whole(kind, text):
    normalizer = kind()
    normalizer.load({})
    in_passages = normalizer.normalize([text])
    with pytest.MonkeyPatch.context() as patch:
        for module in (locality, prose):
            patch.setattr(module, "passages", lambda text: [text])
        assert normalizer.normalize([text]) == in_passages


@pytest.mark.parametrize("judge", [spellcheck._doubt, surroundings._weigh])
@given(long_texts)
def test_a_local_judgement_looks_no_further_than_it_says(judge, text):
    for span in word_spans(text):
        assert judge(text, span) == judge.__wrapped__(text, span)


MODEL = CharacterModel(fit_character_model([" ".join(WORDS)]))


@given(long_texts)
def test_fluency_measures_passages_as_it_measures_the_whole(text):
    in_passages = Signs(MODEL).of([text, "", text])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(character_model, "passages", lambda text: [text])
        np.testing.assert_allclose(Signs(MODEL).of([text, "", text]), in_passages, atol=1e-9)
