"""Finding where a model says that something was done, in English, German, French and Spanish."""

import re
from functools import cache
from typing import Literal

Claim = Literal["added", "removed", "placed", "canceled", "refunded"]

_BASKET = r"basket|cart|warenkorb|panier|cesta|carrito"
_ORDER = r"order|bestellung|commande|pedido"
_PAID = (
    r"|\b(?:(?:your|the) (?:payment|order) (?:went through|has gone through|succeeded"
    r"|(?:is|was|has been) (?:now )?(?:successful|confirmed|complete|received|paid))"
    r"|(?:you|your card)(?:['’]ve| have| has)? (?:been|was|were) charged"
    r"|(?:zahlung|bestellung) (?:war|ist|wurde) (?:erfolgreich|bestätigt|eingegangen)"
    r"|(?:paiement|commande) (?:est|a été) (?:confirmé|accepté|reçu)e?"
    r"|(?:pago|pedido) (?:está|ha sido|fue) (?:confirmado|aceptado|recibido))\b"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\S))+[.!?]?")
_CLAUSE_END = re.compile(r"[;:]|, (?:but|so|and|as|aber|mais|pero)\b", re.I)
# A denial, a condition or a rule is no report of what happened.
_UNREAL = re.compile(
    r"n['’]t\b|\b(?:not|nothing|never|no(?! problem| worries)|if|once|when|until|unless|after"
    r"|before|can|will|would|nicht|nichts|kein\w*|wenn|sobald|kann|können|wird|werden|pas|rien"
    r"|aucune?|si|dès|une fois|lorsque|nada|cuando|una vez)\b",
    re.I,
)


def claims(text: str) -> set[Claim]:
    told = (sentence for sentence in _SENTENCE.findall(text) if not sentence.endswith("?"))
    clauses = [clause.strip() for sentence in told for clause in _CLAUSE_END.split(sentence)]
    return {
        claim
        for clause in clauses
        for claim, pattern in _patterns().items()
        if (found := pattern.search(clause)) and not _UNREAL.search(clause[: found.end() + 8])
    }


@cache
def _patterns() -> dict[Claim, re.Pattern[str]]:
    patterns: dict[Claim, str] = {
        "added": _done("added", "hinzugefügt|gelegt", "ajouté", "añadid|agregad", _BASKET)
        + rf"|\b(?:been added|now in your (?:{_BASKET})|I(?:['’]ve)? put\b.*\b(?:{_BASKET})"
        r"|wurden?\b.*\bhinzugefügt|été ajoutée?s?|añadí|agregué)\b"
        r"|^(?!tax)(?:\w+ ){1,3}added\W*$",
        "removed": _done("removed|swapped", "entfernt", "retiré", "quitad|eliminad", _BASKET)
        + r"|\bquité\b",
        "placed": _done("placed", "aufgegeben", "passé", "realizad", _ORDER) + _PAID,
        "canceled": _done("cancell?ed", "storniert", "annulé", "cancelad|anulad", _ORDER),
        "refunded": _done("refunded", "erstattet", "remboursé", "reembolsad", _ORDER),
    }
    return {claim: re.compile(pattern, re.I) for claim, pattern in patterns.items()}


def _done(english: str, german: str, french: str, spanish: str, thing: str) -> str:
    """Said of the speaker's own act, or of `thing`."""
    lately = r"(?: (?:just|now|also|already|successfully|gone ahead and))*"
    return (
        rf"(?:\b(?:I|we)(?:['’]ve| have)?{lately}|^\W*(?:(?:ok|okay|done|sure)\W+)?)"
        rf" ?\b(?:{english})\b(?! (?:tax|sugar|salt|cost|bonus|up|orders|items)\b)"
        rf"|\b(?:your|the|that) (?:{thing})(?: \S+)? (?:is|was|has(?: now)? been){lately}"
        rf" (?:{english})\b"
        rf"|\b(?:ich habe|habe ich|wir haben|{thing})\b[^;]{{0,120}}\b(?:{german})\b"
        rf"|\b(?:j['’]ai|je l(?:['’]|es )ai|nous avons|(?:{thing})\b.{{0,40}}\b(?:est|été))"
        rf"(?: bien| déjà)? (?:{french})e?s?\b"
        rf"|\b(?:he|hemos|(?:{thing})\b.{{0,40}}\b(?:está|sido|fue|ha)) (?:{spanish})[oa]s?\b"
    )
