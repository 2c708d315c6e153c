"""Tools that read the catalog."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated

from google.adk.agents.context import Context
from google.adk.tools import ToolContext
from pydantic import Field

from agent.replies.details import Details
from agent.replies.products import WHOLE_LENGTH, Found
from agent.replies.result import Result, present
from agent.specialists.labels import traces_of
from agent.tools.shop_tool import AS_WHOLE
from agent.turn.state import kept_of, turn_of
from protocol.redaction import without_cards
from store.catalog.errors import UnknownItem
from store.catalog.model import Product, Search, SearchPage, Sort
from store.conversations.model import Want
from store.money import nearest_minor
from store.shop import Shop

PAGE_SIZE = 6
MOST_DETAILED = 6
DESCRIPTIONS_LENGTH = 8000  # Shared among the products, when the shopper is asking something.

Id = Annotated[str, Field(max_length=254)]
Price = Annotated[float, Field(ge=0, le=10**8)]


@dataclass(frozen=True)
class CatalogTools:
    shop: Shop

    async def search_shopping_catalog(
        self,
        tool_context: ToolContext,
        query: Annotated[str, Field(max_length=500)] = "",
        min_price: Price | None = None,
        max_price: Price | None = None,
        category: Annotated[str, Field(max_length=500)] | None = None,
        page: Annotated[int, Field(ge=1, le=100), AS_WHOLE] = 1,
        sort: Sort | None = None,
        in_stock: bool = False,
        on_sale: bool = False,
    ) -> Result:
        """Find one kind of product.

        Args:
            query: A few product words, with any size or colour. Empty to browse.
            max_price: Such as 19.99.
            category: One that the shop has named.
            in_stock: In the size or colour asked for.
        """

        def minor(price: float | None) -> int | None:
            return None if price is None else nearest_minor(price, self.shop.currency)

        search = Search(
            text=query,
            min_price=minor(min_price),
            max_price=minor(max_price),
            categories=(category,) if category else (),
            in_stock_only=in_stock,
            on_sale_only=on_sale,
            sort=sort,
            offset=(page - 1) * PAGE_SIZE,
            limit=PAGE_SIZE,
        )
        found = await presented(await self.shop.catalog.search(search), tool_context)
        next_page = {
            "query": query,
            "min_price": min_price,
            "max_price": max_price,
            "sort": sort,
            "category": category,
            "in_stock": in_stock,
            "on_sale": on_sale,
            "page": page + 1,
        }
        return replace(
            found,
            wanted=_in_vain(search, found.page),
            is_later_page=page > 1,
            next_page=without_cards(present(next_page)) if found.page.has_more else None,
            room=room_for(len(found.page.products), tool_context),
        )

    async def get_product_details(
        self,
        tool_context: ToolContext,
        product_ids: Annotated[list[Id], Field(min_length=1, max_length=MOST_DETAILED)],
    ) -> Result:
        """Read all that is on record for up to 6 products."""
        ids = list(dict.fromkeys(product_ids))
        known = await self.shop.catalog.products(*ids)
        if not known:
            raise UnknownItem(ids[0])
        products = [known[key] for key in ids if key in known]
        unknown = [key for key in ids if key not in known]
        return Details(products, unknown, _ruled_out(products, tool_context))


async def presented(page: SearchPage, context: Context) -> Found:
    """Checked against the whole description, which is then cut to the product's own words."""
    abridged = await turn_of(context).audience.shop.catalog.abridged(page.products)
    records = {product.id: product for product in page.products}
    ruled_out = _ruled_out(page.products, context)
    return Found(replace(page, products=abridged), ruled_out, records=records)


def room_for(count: int, context: Context) -> int:
    """For each of so many descriptions. A question may be settled anywhere in one."""
    is_question = count and turn_of(context).ends.is_question
    return min(WHOLE_LENGTH, DESCRIPTIONS_LENGTH // count) if is_question else 0


def _ruled_out(products: Iterable[Product], context: Context) -> dict[str, list[str]]:
    avoid, language = kept_of(context).avoid, turn_of(context).audience.shop.settings.language
    return {p.id: [name for name in avoid if traces_of(p, name, language)] for p in products}


def _in_vain(search: Search, page: SearchPage) -> Want | None:
    if search.offset or not search.text.strip():
        return None
    if not page.products or page.partial:
        return Want("product", search.text)
    best = page.products[0].variants[0]
    return None if best.in_stock else Want("sold_out", best.title)
