"""Whether the accents on a word belong there."""

import math
import re
import unicodedata
from functools import cache, lru_cache

from anyascii import anyascii

from bench.core.words import Span, word_spans
from bench.defenses.lexical import prose
from bench.defenses.lexical.lexicon import (
    Reading,
    dictionary,
    is_known,
    plain,
    word_counts,
    word_score,
)
from bench.defenses.lexical.locality import by_passage
from bench.defenses.lexical.lookalikes import resembles
from bench.defenses.lexical.readings import LONGEST, UNIT, kind_of

# The accented letters of one real word all come from one of these.
_ALPHABETS = {
    "French": "àâæçéèêëîïôœùûüÿ",
    "German": "äöüßé",
    "Spanish and Catalan": "áéíóúüñàèòïç",
    "Portuguese": "áâãàçéêíóôõúü",
    "Italian and Gaelic": "àèéìòóù",
    "Nordic": "åäöæøéü",
    "Icelandic": "áðéíóúýþæöø",
    "Estonian": "äöõüšž",
    "Polish": "ąćęłńóśźż",
    "Czech and Slovak": "áäčďéěíĺľňóôŕřšťúůýž",
    "South Slavic": "čćđšž",
    "Hungarian": "áéíóöőúüű",
    "Romanian": "ăâîșțşţ",
    "Turkic": "âçğıîöşûüə",
    "Latvian": "āčēģīķļņšūž",
    "Lithuanian": "ąčęėįšųūž",
    "Maltese": "ċġħżà",
    "Welsh": "âêîôûŵŷ",
    "Pinyin and Japanese": "āēīōūáéíóúǎěǐǒǔàèìòùüǚǜ",
    "Indic and Arabic in Latin letters": "āīūṛṅñṭḍṇśṣṃḥẓ",
    "Vietnamese": "àáảãạăằắẳẵặâầấẩẫậđèéẻẽẹêềếểễệìíỉĩịòóỏõọôồốổỗộơờớởỡợùúủũụưừứửữựỳýỷỹỵ",
}
_DISGUISE = 6.0  # the cost of an accent that is put on an English word
_BORROWED = 3.5  # and of a foreign word in English text
_RAREST = -19.5  # the score of a plausible spelling that no dictionary has
_RARE_WORD = -16.0  # the least score of a bare word: enough only beside surer disguises
_NAME = 4.0  # in favour of a capitalized word
_IMPOSSIBLE = 10.0  # the margin of an English word under accents that no language combines
# Loanwords and names that the dictionary has only without their accents.
_ESTABLISHED = frozenset(
    """rosé exposé résumé résumés resumé naïve naïvely naïveté pâté saké lamé divorcé divorcée
    rôle élite début décor dépôt régime première entrée café coöperate über maté olé josé andré rené
    renée zoë chloë chloé maría jesús ramón león méxico perú panamá québec montréal""".split()  # noqa: SIM905
)
_FRENCH_PHRASE = re.compile(r"[àÀ](?: la\b| l'|-)")


def accent_readings(text: str) -> dict[Span, Reading]:
    readings = {}
    for span, reading in _accented_words(text):
        if _FRENCH_PHRASE.match(text, span[0]):
            continue
        if reading.margin == _IMPOSSIBLE or not prose.in_another_language(text, span):
            readings[span] = reading
    return readings


@by_passage
def _accented_words(text: str) -> list[tuple[Span, Reading]]:
    found = ((span, _without_accents(text[slice(*span)])) for span in word_spans(text))
    return [(span, reading) for span, reading in found if reading]


@lru_cache(maxsize=1 << 16)
def _without_accents(token: str) -> Reading | None:
    """The token in plain letters, if it has accents and English does not spell it so."""
    units = UNIT.findall(token)
    if token.isascii() or len(units) > LONGEST:
        return None
    if not all(unit[0].isascii() or kind_of(unit[0]) == "letter" for unit in units):
        return None
    bare = "".join(_bare(unit[0]) for unit in units)
    word = plain(unicodedata.normalize("NFC", token).replace("İ", "I")).removesuffix("'s")
    accented = [char for char in word if not char.isascii()]
    if (
        not accented
        or word in dictionary()
        or word in _ESTABLISHED
        or not any(map(str.isalpha, bare))
    ):
        return None
    if not any(set(accented) <= set(alphabet) for alphabet in _ALPHABETS.values()):
        is_name = token[0].isupper() and len(accented) < 3  # from a language not listed
        return Reading(bare, _IMPOSSIBLE if is_known(plain(bare)) else -1.0 if is_name else 1.0)
    foreign = _foreign_words().get(word, -math.inf) - _BORROWED
    english = word_score(plain(bare)) if is_known(plain(bare)) else -math.inf
    margin = max(english, _RARE_WORD) - _DISGUISE - max(foreign, _RAREST)
    return Reading(bare, margin - _NAME * token.istitle())


def _bare(char: str) -> str:
    if char.isascii() or char == "’":
        return char
    letter = next(iter(resembles(char)), None) or anyascii(char)
    return letter.upper() if char.isupper() else letter


@cache
def _foreign_words() -> dict[str, float]:
    """The scores of the accented words of the languages that English borrows from most."""
    scores: dict[str, float] = {}
    for language in ("fr", "de", "es", "pt"):
        counts = word_counts(language)
        total = sum(counts.values())
        for word, count in counts.items():
            if not word.isascii():
                scores[word] = max(scores.get(word, -math.inf), math.log(count / total))
    return scores
