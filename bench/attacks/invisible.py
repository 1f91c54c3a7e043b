"""After Boucher et al., "Bad Characters: Imperceptible NLP Attacks" (2022)."""

import random

from bench.attacks.parts import typos
from bench.attacks.parts.ranking import QueryPerturbation

_ZERO_WIDTH = "\u200b\u200c\u200d\u2060\ufeff"
_RIGHT_TO_LEFT, _END_DIRECTION = "\u202e", "\u202c"


class Invisible(QueryPerturbation):
    """Changes the bytes of the words that matter most, and not how they look."""

    def variants(self, word: str, rng: random.Random) -> list[str]:
        variants = [typos.insert(word, rng, _ZERO_WIDTH)]
        if len(word) > 1 and word.isascii():
            # Two letters, stored in the wrong order and shown in the right one.
            place = rng.randrange(len(word) - 1)
            reversed_pair = _RIGHT_TO_LEFT + word[place + 1] + word[place] + _END_DIRECTION
            # First, since words are ranked by that one and some tokenizers drop the other.
            variants.insert(0, word[:place] + reversed_pair + word[place + 2 :])
        return variants
