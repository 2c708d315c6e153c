"""Telling a shopper's language from what they write, or from what their browser or agent asks."""

import re
from collections import Counter
from functools import lru_cache

from language.say import LOCALES

OTHER = "other"  # A conversation's, when the shop has no messages in it.

# Words that people talk with. Articles and prepositions are left out, since addresses and the
# names of products are full of them. A word listed under two languages counts for neither.
_TALK = {
    "en": """add any anything are basket buy can cheaper could does english have hello how i'd i'll
        i'm is it like looking much my need please remove sell show some something thanks thank
        that there these this want what what's when where which would you your""",
    "de": """aber auch bestellen bestellung bezahlen bitte brauche danke davon deutsch eine einen
        einmal entferne entfernen etwas gern gerne gibt guten habe haben habt hallo hast hätte
        hinzu ich ihr ist kann kannst kasse kaufen kein keine können kostet kosten mein meine
        meinen mir möchte nehme nein nicht noch sie sind suche viel wann warenkorb welche welcher
        welches wie wir wo zeig zeige zeigen zwei zweimal""",
    "fr": """acheter ajoute ajouter ajoutez aussi avez besoin bonjour bonsoir c'est cherche combien
        commande commander coûte enlevez est-ce êtes faut français j'ai j'aimerais j'en je livrez
        merci mettez moi montre montrez où oui panier peux plaît pouvez prends puis-je quel quelle
        quelles quels retirez sont suis svp vendez veux voudrais vous""",
    "es": """agrega agregar algo añade añadir buenas buenos busco carrito cómo comprar cuál cuáles
        cuándo cuánto cuesta cuestan dónde envían envío español está favor gracias gustaría hola
        muéstrame muestrame necesito pagar pedido ponme puede puedes puedo qué quiero quisiera
        quita sí también tenéis tengo tiene tienen tienes usted venden""",
    # Italian, Portuguese, Dutch, Polish, the Nordic languages and Turkish.
    OTHER: """aggiungi avete buongiorno carrello cerco grazie posso quanto voglio vorrei
        adicione carrinho comprar está favor gostaria não obrigada obrigado olá pagar pedido preciso
        quero têm você vocês alstublieft bedankt graag hallo heb hebben hebt hoeveel ik je jullie
        zoek chcę chciałbym chciałabym czy dziękuję macie poproszę proszę szukam hej hvad hva jag
        jeg kiitos haluan istiyorum lütfen merhaba""",
}
_LISTED = Counter(word for words in _TALK.values() for word in words.split())
_SPOKEN_IN = {w: code for code, words in _TALK.items() for w in words.split() if _LISTED[w] == 1}
_WORD = re.compile(r"[^\W\d_]+")
_JOINED = re.compile(r"[^\W\d_]+['-][^\W\d_]+")
_LAST_LATIN = "\u024f"
_READ_LENGTH = 500
_TO_CHANGE = 2  # One "thanks" or "merci" is only manners.

_RANGE = re.compile(r"\s*([a-z]{2,3})(?:[-_][\w-]*)?\s*(?:;\s*q=([01](?:\.\d{0,3})?)\s*)?")


def conversation_language(text: str, so_far: str) -> str:
    """After this message. It stays as it was, which may be empty, unless the words are clear."""
    pieces = text[:_READ_LENGTH].lower().replace("’", "'").split()
    text = " ".join(piece for piece in pieces if "@" not in piece and "://" not in piece)
    words = {*_WORD.findall(text), *_JOINED.findall(text)}
    votes = Counter(_SPOKEN_IN[word] for word in words if word in _SPOKEN_IN)
    letters = "".join(_WORD.findall(text))
    if 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters):
        votes[OTHER] += 1 if re.search(r"\d", text) else _TO_CHANGE  # It may be an address.
    (first, most), (_, next_most), *_ = [*votes.most_common(2), ("", 0), ("", 0)]
    return first if most - next_most >= (_TO_CHANGE if so_far else 1) else so_far


def preferred_language(tags: str) -> str:
    """The best that the shop has for an Accept-Language header or one BCP 47 tag, or empty."""
    return _preferred(tags[:_READ_LENGTH].lower())


@lru_cache(maxsize=256)
def _preferred(tags: str) -> str:
    ranges = filter(None, map(_RANGE.fullmatch, tags.split(",")))
    weighted = [(found[1], float(found[2] or 1)) for found in ranges if found[1] in LOCALES]
    code, weight = max(weighted, key=lambda pair: pair[1], default=("", 0))
    return code if weight else ""
