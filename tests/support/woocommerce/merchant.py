"""What a merchant and their staff do in WooCommerce, through its REST API, real or stand-in."""

from contextvars import ContextVar
from uuid import uuid4

from store.connections.woocommerce.client import REST, Client
from tests.support.woocommerce.pricing import VAT, ZONES

ACTING = ContextVar("acting", default=False)  # Tells the merchant's calls from Shopkeeper's.


class Merchant:
    def __init__(self, url, key, secret):
        self.url, self.client = url, Client(url, key, secret)
        self.connection = {"kind": "woocommerce", "url": url, "key": key, "secret": secret}

    async def __call__(self, method, path, query=None, **body):
        reply = await self._acting(self.client.call(method, REST + path, body or None, query=query))
        return reply.body

    async def _acting(self, call):
        before = ACTING.set(True)
        try:
            return await call
        finally:
            ACTING.reset(before)

    async def lists(self, name="Teapot", price="24.50", stock=None, **more):
        counted = {} if stock is None else {"manage_stock": True, "stock_quantity": stock}
        product = await self("POST", "products", name=name, regular_price=price, **counted, **more)
        return str(product["id"])

    async def changes(self, product_id, **fields):
        await self("PUT", f"products/{product_id}", **fields)

    async def stock_of(self, product_id):
        return (await self("GET", f"products/{product_id}"))["stock_quantity"]

    async def lists_aprons(self, stock=5):
        """Two sizes in any colour. The small one shares the product's stock, the large has 2."""
        name = f"colour{uuid4().hex[:8]}"
        colour = (await self("POST", "products/attributes", name="Colour", slug=name))["id"]
        for term, slug in (("Sky Blue", "sky"), ("Red", "red")):
            await self("POST", f"products/attributes/{colour}/terms", name=term, slug=slug)
        attributes = [
            {"name": "Size", "variation": True, "options": ["Small", "Large"]},
            {"id": colour, "variation": True, "options": ["Red", "Sky Blue"]},
        ]
        apron = await self.lists("Apron", "", stock, type="variable", attributes=attributes)
        sizes = []
        for size, own in (("Small", {}), ("Large", {"manage_stock": True, "stock_quantity": 2})):
            chosen = [{"name": "Size", "option": size}]
            path = f"products/{apron}/variations"
            sizes.append(await self("POST", path, regular_price="30", attributes=chosen, **own))
        return apron, *(str(size["id"]) for size in sizes)

    async def offers(self, percent, **rules):
        code = f"save{uuid4().hex[:8]}"
        await self(
            "POST", "coupons", code=code, discount_type="percent", amount=str(percent), **rules
        )
        return code

    async def sells(self, product_id, quantity=1, **more):
        """To someone at the shop's own checkout."""
        lines = [{"product_id": int(product_id), "quantity": quantity}]
        return await self("POST", "orders", line_items=lines, **{"set_paid": True} | more)

    async def orders_of(self, product_id):
        """Oldest first."""
        found = await self._acting(self.client.all_of(f"{REST}orders", product=product_id))
        ids = ("product_id", "variation_id")
        own = (
            o for o in found if any(str(i[k]) == product_id for i in o["line_items"] for k in ids)
        )
        return sorted(own, key=lambda order: order["id"])

    async def sets(self, group, name, value):
        await self("PUT", f"settings/{group}/woocommerce_{name}", value=value)

    async def furnishes(self):
        """Give a real site the stand-in's settings, taxes and zones, in place of its own."""
        general = {"currency": "EUR", "default_country": "DE:DE-BE", "calc_taxes": "yes"}
        tax = {"prices_include_tax": "yes", "tax_display_shop": "incl", "tax_display_cart": "incl"}
        for group, values in (("general", general), ("tax", tax)):
            for name, value in values.items():
                await self.sets(group, name, value)
        for path in ("taxes", "shipping/zones"):
            for old in await self("GET", path, {"per_page": 100}):
                if old["id"]:
                    await self("DELETE", f"{path}/{old['id']}", {"force": "true"})
        for (country, name), percent in VAT.items():
            tax_class = {"class": name or "standard"}
            await self("POST", "taxes", country=country, rate=str(percent), name="VAT", **tax_class)
        for country, methods in ZONES.items():
            zone = f"shipping/zones/{(await self('POST', 'shipping/zones', name=country))['id']}"
            places = [{"code": country, "type": "country"}]
            await self.client.call("PUT", f"{REST}{zone}/locations", places)
            for method, title, cost in methods:
                settings = {"title": title, "cost": cost}
                await self("POST", f"{zone}/methods", method_id=method, settings=settings)
