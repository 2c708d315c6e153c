"""Tools that read the catalog."""

from dataclasses import dataclass
from typing import Annotated

from google.adk.tools import ToolContext
from pydantic import Field

from agent.replies.products import Found
from agent.replies.result import Result
from agent.tools.shop_tool import AS_WHOLE
from store.catalog.model import Search, Sort
from store.money import nearest_minor
from store.shop import Shop

PAGE_SIZE = 6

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
        """Find products. Search for one kind of thing at a time.

        Args:
            query: A few product words, with any size or colour. Empty to browse.
            max_price: In major units, such as 19.99.
            category: Only one that the shop has named.
            page: 2 and up for more results.
            in_stock: Leave out what is sold out in the size or colour asked for.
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
        return Found(await self.shop.catalog.search(search))
