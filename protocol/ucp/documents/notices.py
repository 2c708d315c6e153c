"""Consumer notices, as warnings that a platform must keep in view beside their item."""

from collections.abc import Iterable, Iterator

from protocol.ucp.documents.shapes import UcpMessage
from store.catalog.model import Variant
from store.pricing.model import QuotedLine


def disclosures(
    items: Iterable[QuotedLine | Variant], path: str = "$.line_items"
) -> Iterator[UcpMessage]:
    """`path` is that of the list which holds the items."""
    for index, item in enumerate(items):
        for notice in item.notices:
            yield {
                "type": "warning",
                "code": notice.kind,
                "path": f"{path}[{index}]",
                "content": notice.text,
                "presentation": "disclosure",
            }
