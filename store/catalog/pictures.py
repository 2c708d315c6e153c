"""Which sites serve the catalog's pictures. Chat hosts load pictures from no others."""

import re
from collections import Counter

MOST_SITES = 50
MOST_COUNTED = 10_000

_ORIGIN = re.compile(r"^https?://[a-z0-9.-]+(?::[0-9]+)?(?=[/?#]|$)", re.I | re.M | re.A)


class PictureSites:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def count(self, links: str) -> None:
        """One link a line."""
        self._counts.update(map(str.lower, _ORIGIN.findall(links)))
        if len(self._counts) > MOST_COUNTED:
            self._counts = Counter(dict(self._counts.most_common(MOST_COUNTED // 2)))

    def most_used(self) -> list[str]:
        """Origins, such as https://cdn.example."""
        return [site for site, _ in self._counts.most_common(MOST_SITES)]
