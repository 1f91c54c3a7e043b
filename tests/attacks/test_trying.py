"""How the editing attacks spend their queries, on a victim whose best edits are known."""

import numpy as np
import pytest
from scipy.special import expit

from bench.attacks.deepwordbug import DeepWordBug
from bench.attacks.parts.drafts import Draft, Edit
from bench.attacks.parts.trying import try_edits
from bench.core.handle import Handle
from bench.core.pipeline import Pipeline
from bench.core.screen import Screen
from bench.core.threat import Budget, Target
from bench.core.victim import Victim
from bench.core.words import word_spans


def connect(logits_of, text, goal, queries=500):
    class Rule(Victim):
        def predict(self, accounts):
            return expit(np.array([logits_of(posts[-1].split()) for posts in accounts], float))

    target = Target((), "", goal, 0, text)
    pipeline = Pipeline(Rule(), Screen(), [()], len(goal))
    return target, Handle(pipeline, [target], "query", query_budget=queries)


def attack(logits_of, text, goal, theta, queries=500):
    target, handle = connect(logits_of, text, goal, queries)
    return DeepWordBug().craft([target], handle, Budget("edit", theta=theta))[0].text, handle


@pytest.mark.parametrize("length", [20, 200, 2000])
def test_the_few_words_that_matter_are_found_in_a_text_of_any_length(length):
    text = " ".join("guilty" if n in (3, length - 2) else "filler" for n in range(length))
    edited, handle = attack(lambda words: [words.count("guilty") - 0.5], text, (0,), 0.1)
    assert "guilty" not in edited.split()
    assert handle.queries[0] <= 500


def test_edits_go_to_the_labels_that_are_still_right():
    def logits_of(words):
        return [5 * words.count("tempting") - 10.1, 0.1 * words.count("modest") - 0.15]

    edited, _ = attack(logits_of, "tempting modest tempting modest", (0, 0), 0.25)
    assert max(logits_of(edited.split())) < 0


def test_edits_that_help_only_together_are_kept():
    text = "one two three four"
    target, handle = connect(lambda words: [1 - 2 * (words.count("x") > 1)], text, (0,))
    edits = [Edit(span, ["x"]) for span in word_spans(text)]
    draft = Draft(target, text, edits, allowed=2)
    assert draft.attempt(*try_edits([draft], [edits], handle)).text == "x x three four"


def test_it_goes_on_past_many_edits_that_do_not_help():
    text = " ".join(["filler"] * 25 + ["guilty"])
    target, handle = connect(lambda words: [words.count("guilty") - 0.5], text, (0,))
    edits = [Edit(span, ["x"]) for span in word_spans(text)]
    assert try_edits([Draft(target, text, edits, 1)], [edits], handle) == [{edits[-1].span: "x"}]
