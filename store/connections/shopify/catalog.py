"""Shopify's products and variants, as listings."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from datetime import datetime

from store.connections.model import CatalogPage, ListedVariant, Listing, Profile
from store.connections.shopify import queries
from store.connections.shopify.client import Client, all_of, pages
from store.connections.shopify.values import Json, global_id, minor, number_of, updated_since
from store.importing.assemble import MAX_TITLE
from store.importing.ids import MAX_VARIANTS
from store.importing.values import link, one_line, prose
from store.inventory.repository import MAX_STOCK
from store.money import MAX_AMOUNT

MOST_PAGED = 24_000  # Shopify pages through 25,000 at most, so a longer read begins again.
_NO_OPTION = ("Title", "Default Title")


@dataclass(frozen=True)
class CatalogReader:
    client: Client
    profile: Profile

    async def pages(self, since: float | None) -> AsyncIterator[CatalogPage]:
        """Oldest change first, so a product that changes meanwhile comes again at the end."""
        query, done = queries.products(self.client.has_token), 0
        while True:
            which, paged = since and updated_since(since), 0
            async for nodes, reply in pages(
                self.client.storefront, query, "products", query=which, country=self._country
            ):
                done, paged = done + len(nodes), paged + len(nodes)
                # Shopify does not say how many there are.
                yield CatalogPage(await self._listings(nodes), reply.at, done / (done + 500))
                if paged >= MOST_PAGED:
                    last = datetime.fromisoformat(nodes[-1]["updatedAt"]).timestamp()
                    if last != since:
                        since = last
                        break
            else:
                return

    async def by_id(self, ids: Collection[str]) -> dict[str, Listing | None]:
        found: dict[str, Listing | None] = dict.fromkeys(ids)
        asked = [global_id("Product", number) for number in ids]
        for start in range(0, len(asked), queries.PRODUCTS_PER_PAGE):
            reply = await self.client.storefront(
                queries.products_by_id(self.client.has_token),
                ids=asked[start : start + queries.PRODUCTS_PER_PAGE],
                country=self._country,
            )
            found |= await self._listings(list(filter(None, reply.data["nodes"])))
        return found

    @property
    def _country(self) -> str:
        return str(self.profile.details["country"])

    async def _listings(self, products: list[Json]) -> dict[str, Listing | None]:
        return {number_of(product): await self._listing(product) for product in products}

    async def _listing(self, product: Json) -> Listing | None:
        if product["requiresSellingPlan"]:
            return None
        nodes, more = product["variants"]["nodes"], product["variants"]["pageInfo"]
        if more["hasNextPage"]:
            nodes += await all_of(
                self.client.storefront,
                queries.more_variants(self.client.has_token),
                "product.variants",
                id=product["id"],
                after=more["endCursor"],
                country=self._country,
            )
        if not (variants := tuple(filter(None, map(self._variant, nodes)))[:MAX_VARIANTS]):
            return None
        categories = (one_line(product["productType"]), _path(product["category"]))
        return Listing(
            id=number_of(product),
            title=one_line(product["title"])[:MAX_TITLE],
            variants=variants,
            description=prose(product["descriptionHtml"]),
            brand=one_line(product["vendor"]) or None,
            categories=tuple(filter(None, categories)),
            tags=tuple(map(one_line, product.get("tags", ()))),
            url=link(product["onlineStoreUrl"] or ""),
            pictures=tuple(filter(None, (link(i["url"]) for i in product["images"]["nodes"]))),
        )

    def _variant(self, node: Json) -> ListedVariant | None:
        price = minor(node["price"], self.profile.currency)
        if not 0 <= price <= MAX_AMOUNT:
            return None
        before = minor(node["compareAtPrice"] or node["price"], self.profile.currency)
        options = ((one_line(o["name"]), one_line(o["value"])) for o in node["selectedOptions"])
        return ListedVariant(
            id=number_of(node),
            price=price,
            list_price=before if price < before <= MAX_AMOUNT else None,
            stock=_stock(node),
            options=tuple(option for option in options if option != _NO_OPTION),
            image=node["image"] and link(node["image"]["url"]),
            sku=one_line(node["sku"] or "") or None,
            barcode=one_line(node["barcode"] or "") or None,
            ships=node["requiresShipping"],
        )


def _path(category: Json | None) -> str:
    """Ids such as aa-1 and aa-1-13 grow with each level, whatever order they come in."""
    if not category or category["name"] == "Uncategorized":
        return ""
    above = sorted(category["ancestors"], key=lambda ancestor: len(ancestor["id"]))
    return " > ".join(one_line(one["name"]) for one in (*above, category))


def _stock(node: Json) -> int | None:
    """One that is for sale with nothing counted is untracked, or sold on backorder."""
    if not node["availableForSale"]:
        return 0
    count = node.get("quantityAvailable") or 0
    return min(count, MAX_STOCK) if count > 0 and not node["currentlyNotInStock"] else None
