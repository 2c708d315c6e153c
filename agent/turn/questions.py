"""Telling a question from an order. It only decides how much the model is given to read."""

import re

_ASKING = re.compile(
    r"[?¿]|(?:^|[.,!] )(?:is|are|does|will|would|has) "
    r"|\b(?:what|which|how|why|when|where|who)(?:['’]?s)?\b"
    r"|\b(?:is|are|does|do|can|could|will|would|has|have)"
    r" (?:it|its|th[a-z]+|you|u|i|we|my|your|either|both)\b"
    r"|\b(?:vs|versus|compare|differ\w*|tell me|wonder\w*|recommend|looking for|ideas?|any|need"
    r"|wie|welche\w*|wann|unterschied|habt ihr|haben sie|gibt es|suche"
    r"|quel(?:le)?s?|combien|est-ce|avez|différence|cherche"
    r"|qué|cuál\w*|cuánto\w*|cómo|tienen|diferencia|busco)\b",
    re.I,
)


def is_asking(text: str) -> bool:
    return bool(_ASKING.search(text))
