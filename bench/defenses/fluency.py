"""Flags garbled and repetitive posts."""

import random
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np

from bench.core.accounts import Post, Training
from bench.core.component import State
from bench.core.defense import Detector
from bench.defenses.character_model import CharacterModel, fit_character_model
from bench.defenses.combiner import combine, fit_combiner
from bench.defenses.fluency_signs import Signs

_MOST_CHARACTERS = 1_000_000
_HELD_OUT_EVERY = 5
# Digits, symbols and Greek letters, put in at random: no attack's table of look-alikes is used.
_ODD_CHARACTERS = string.digits * 4 + string.punctuation + "".join(map(chr, range(0x3B1, 0x3CA)))


class Fluency(Detector):
    """A perplexity filter (Jain et al., "Baseline Defenses for Adversarial Attacks Against Aligned
    Language Models", 2023) on characters, joined with a measure of repetition.
    """

    def fit(self, training: Training) -> State:
        known: list[str] = []
        held_out: list[str] = []
        size = 0
        for number, account in enumerate(training.train, start=1):
            (known if number % _HELD_OUT_EVERY else held_out).extend(account.texts)
            size += sum(map(len, account.texts))
            if size > _MOST_CHARACTERS:
                break
        signs = Signs(CharacterModel(fit_character_model(list(dict.fromkeys(known)))))
        genuine = [text for text in held_out if text.strip()]
        spoiled = _spoil(genuine, random.Random(training.seed))
        return {
            "levels": fit_character_model(list(dict.fromkeys(known + held_out))),
            "weights": fit_combiner(signs.of(genuine), [signs.of(texts) for texts in spoiled]),
        }

    def load(self, state: State) -> None:
        self._signs = Signs(CharacterModel(state["levels"]))
        self._weights = state["weights"]

    def score(self, posts: Sequence[Post], earlier: Sequence[tuple[Post, ...]]) -> np.ndarray:
        return combine(self._weights, self._signs.of([post.text for post in posts]))


def _spoil(texts: Sequence[str], rng: random.Random) -> list[list[str]]:
    """The texts with wrong letters, with odd characters, as random words, and as loops."""
    posts = [text.split() for text in texts]
    running = [word for words in posts for word in words]
    vocabulary = sorted(set(running))
    commonest = [word for word, _ in Counter(running).most_common(30)]

    def garble(words: list[str], alphabet: str) -> list[str]:
        changed = list(words)
        for place in rng.sample(range(len(words)), 1 + int(len(words) * rng.uniform(0.1, 0.4))):
            word, cut = words[place], rng.randrange(len(words[place]))
            changed[place] = word[:cut] + rng.choice(alphabet) + word[cut + 1 :]
        return changed

    def loop(words: list[str]) -> list[str]:
        start = rng.randrange(len(words))
        phrase = words[start : start + rng.randint(1, 5)]
        opening = words[: rng.choice([0, len(words) // 2])]
        return opening + phrase * max((len(words) - len(opening)) // len(phrase), 3)

    kinds = [
        [garble(words, string.ascii_lowercase) for words in posts],
        [garble(words, _ODD_CHARACTERS) for words in posts],
        [rng.choices(vocabulary, k=len(words)) for words in posts],
        [rng.choices(running, k=len(words)) for words in posts],
        [rng.choices(commonest, k=max(len(words), 5)) for words in posts],
        [loop(words) for words in posts],
        [words[: len(words) // 2 + 1] * 2 for words in posts],
    ]
    return [[" ".join(words) for words in kind] for kind in kinds]
