"""Finding order references in text: in the shop's own form, or whatever is called one."""

import re

from store.ids import REFERENCE_PATTERN

_LABEL = (
    r"(?:order|confirmation|tracking)(?: (?:number|no\.?|id|ref\w*|code)\b\.?|\s*#)|reference"
    r"|(?:bestell|auftrags|bestätigungs|sendungs|tracking)-?(?:nummer|nr\.?)|référence|referencia"
    r"|n[uú]m[eé]ro de(?:l| la)? (?:commande|confirmation|suivi|pedido|confirmación|seguimiento)"
    r"|(?:bestellung|commande|pedido)(?: (?:nr\.?|n\.?[°º]|n[uú]m[eé]ro)|\s*#)"
)
_REFERENCE = re.compile(
    rf"\b({REFERENCE_PATTERN})\b"
    rf"|\b(?i:(?:{_LABEL})(?: (?:is|ist|lautet|est(?: le)?|es(?: el)?))?)"
    r"[\s:#*`\"]{0,6}((?=[\w-]{0,40}\d)\w[\w-]{2,40}\w)"
    r"|\b(?i:order|bestellung|commande|pedido) [*`]{0,2}((?=[\w-]{0,40}\d)[A-Z][\w-]{2,40}\w)"
)


def references(text: str) -> set[str]:
    return {"".join(groups) for groups in _REFERENCE.findall(text)}
