"""What search knows of the catalog's language: stems, filler, and which word names a thing."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from threading import Lock

import Stemmer
from stop_words import safe_get_stop_words

from store.catalog.search.words import IRREGULAR, fold, words

# Words for asking, which stop word lists lack. The English list is all here, since the
# library's has words such as "top" and "computer".
_ASKING = {
    "en": """a about all also am an and any anything are at available be browse buy by can carry
        catalog catalogue could do does everything find for from get give got has have hello hey
        hi i id im in is it item items kind kinds like list look looking me my need of on or our
        please product products search see sell show some something stock thanks that the there
        these thing things this those to us want we what whats where which with would you your""",
    "de": """artikel bitte brauche danke gibt habt hallo hast hätte kaufen möchte produkte suche
        verkaufen verkauft zeig zeige zeigen""",
    "es": "busco comprar favor gracias hola muestrame necesito productos quiero venden vendes",
    "fr": "acheter besoin bonjour cherche merci montre-moi produits vendez veux voudrais",
}
# On a stop word list, but in a shop they tell products apart.
_TELLING = {
    "de": "ohne",
    "es": "bajo fuerza gran grandes junto largo sin",
    "fr": "dessous dos droite été force grande haut mine or pièce point sans son",
    "hi": "घर साबुत",
    "it": "doppio grande lavoro lungo senza",
}
# What follows one of these describes the thing, and is not the thing.
_LINKS = {"en": "for in with", "de": "aus fur in mit", "nl": "met van voor"}
_NAME_FIRST = frozenset({"ar", "ca", "es", "fr", "he", "id", "it", "pt", "ro", "vi"})
_COMPOUNDING = frozenset({"da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "no", "sv"})
_ELIDING = frozenset({"ca", "fr", "it"})
_SNOWBALL_NAMES = {"nb": "no", "nn": "no"}

_UNITS = """cl cm ct count ft foot feet g gal gallon in inch kg l lb lbs m ml mm oz pack pc pcs
    piece pk qt sq v volt w watt x"""
UNITS = frozenset(_UNITS.split())

_OTHER_THINGS = {
    "butter": {"almond", "apple", "body", "cashew", "cocoa", "nut", "peanut", "shea"},
    "cream": {"body", "face", "hand", "ice", "shaving", "sun"},
    "milk": {"almond", "coconut", "oat", "rice", "soy", "soya"},
}
_ELISION = re.compile(r"\b(?:[cdjlmnst]|qu|un|[a-z]{1,3}ll)['’](?=\w)", re.IGNORECASE)
_LETTER_RUN = re.compile(r"[^\W\d_]+")


class Language:
    """Safe to share between threads. Get one from `language_of`."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.joins_words = code in _COMPOUNDING
        self._links = frozenset(_LINKS.get(code, "").split())
        self._lock = Lock()
        try:
            self._snowball = Stemmer.Stemmer(_SNOWBALL_NAMES.get(code, code), 0)
        except KeyError:
            self._snowball = None
        listed = set(_ASKING.get(code, "").split())
        if self._snowball and code != "en":
            listed.update(safe_get_stop_words("nb" if code in ("nn", "no") else code))
        self._as_written = frozenset(listed.difference(_TELLING.get(code, "").split()))
        self.filler = frozenset(map(fold, self._as_written))
        self.stem = lru_cache(maxsize=65536)(self._stem)

    def words(self, text: str) -> list[str]:
        return words(_ELISION.sub("", text) if self.code in _ELIDING else text)

    def stems(self, text: str) -> list[str]:
        return list(map(self.stem, self.words(text)))

    def filler_in(self, text: str) -> frozenset[str]:
        """An accent can make a word of filler: in Spanish "te" is you, and "té" is tea."""
        if text.isascii():
            return self.filler
        accented = (word for word in _LETTER_RUN.findall(text.lower()) if not word.isascii())
        telling = (word for word in accented if word not in self._as_written)
        return self.filler - {fold(word) for word in telling if fold(word) != word}

    def head(self, phrase: Sequence[str], filler: frozenset[str]) -> str | None:
        """The word that names the thing: "lock" in "bike lock with 2 keys"."""
        found = before = previous = ""
        for word in phrase:
            is_measure = word[0].isdigit() or (word in UNITS and _is_measure(previous))
            if found and not is_measure and word in self._links:
                break
            if not is_measure and word not in filler and not (len(word) == 1 and word.isascii()):
                if self.code in _NAME_FIRST:
                    return word
                before, found = previous, word
            previous = word
        # Peanut butter is not a butter.
        return before + found if before in _OTHER_THINGS.get(found, ()) else found or None

    def _stem(self, word: str) -> str:
        if self._snowball is None or word[:1].isdigit():
            return word
        with self._lock:  # A stemmer keeps state while it works.
            stem: str = self._snowball.stemWord(
                IRREGULAR.get(word, word) if self.code == "en" else word
            )
        return stem or word


def _is_measure(word: str) -> bool:
    return word[:1].isdigit() or word in UNITS


@cache
def language_of(code: str) -> Language:
    return Language(code)
