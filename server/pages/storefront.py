"""The chat page. Once loaded, it shops through the public A2A endpoint like any other client."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from constants import UCP_EXTENSION_URIS, UCP_PROFILE_PATH
from protocol.ucp.documents.product_cards import product_card
from protocol.ucp.terms import Terms
from protocol.ucp.versions import NATIVE
from server.pages.rendering import Pages
from server.services import caller_of
from store.catalog.model import Product, Search
from store.money import decimals
from store.shop import Shop

FEATURED = 8
WINDOW_SECONDS = 30
DEMO_SUGGESTIONS = ("Show me cookies", "Find coffee under $20", "What is your returns policy?")


def storefront_route(pages: Pages) -> Route:
    shop, settings = pages.shop, pages.services.settings
    policy = {"frame-ancestors": " ".join(("'self'", *settings.origins))}
    suggestions = settings.storefront.suggestions or (DEMO_SUGGESTIONS if shop.is_demo else ())
    window = _ShopWindow(shop)

    async def storefront(request: Request) -> Response:
        if not settings.guests:
            return pages.render("closed.html", policy=policy)
        terms = Terms(caller_of(request).base_url)
        categories, featured = await window.look()
        config = {
            "name": shop.name,
            "extension": UCP_EXTENSION_URIS[NATIVE],
            "profile": terms.link(UCP_PROFILE_PATH),
            "currency": shop.currency,
            "decimals": decimals(shop.currency),
            "featured": [product_card(product, shop, terms) for product in featured],
        }
        response = pages.render(
            "storefront.html",
            policy=policy,
            config=config,
            suggestions=suggestions,
            categories=categories,
            is_offline=pages.services.model.model == "offline",
        )
        del response.headers["X-Robots-Tag"]
        return response

    return Route("/", storefront)


class _ShopWindow:
    """The largest categories and a product from each, then whatever else is in stock.

    The choice takes several searches, so it is kept a while. Prices and stock never are.
    """

    def __init__(self, shop: Shop) -> None:
        self._shop, self._stale_at = shop, 0.0
        self._choice: tuple[tuple[str, ...], list[str]] = (), []

    async def look(self) -> tuple[tuple[str, ...], list[Product]]:
        if self._shop.clock() >= self._stale_at:
            self._choice = await self._choose()
            self._stale_at = self._shop.clock() + WINDOW_SECONDS
        categories, variant_ids = self._choice
        found = await self._shop.catalog.products(*variant_ids)
        return categories, [found[key] for key in variant_ids if key in found]

    async def _choose(self) -> tuple[tuple[str, ...], list[str]]:
        categories = (await self._shop.catalog.categories())[:FEATURED]
        searches = [Search(categories=(name,), in_stock_only=True, limit=1) for name in categories]
        searches.append(Search(in_stock_only=True, limit=FEATURED))
        pages = [await self._shop.catalog.search(search) for search in searches]
        chosen = {product.id: product.variants[0].id for page in pages for product in page.products}
        return categories, list(chosen.values())[:FEATURED]
