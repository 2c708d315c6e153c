"""WooCommerce's products and variations, as listings."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice, product

from store.connections.model import CatalogPage, ListedVariant, Listing, Profile
from store.connections.woocommerce.client import (
    PER_PAGE,
    REST,
    STORE,
    Client,
    Json,
    minor,
    scaled,
)
from store.importing.assemble import MAX_ATTRIBUTES, MAX_PICTURES, MAX_TITLE
from store.importing.ids import MAX_VARIANTS, fingerprint, slug
from store.importing.values import link, plain, prose
from store.inventory.repository import MAX_STOCK
from store.money import MAX_AMOUNT

_SOLD = (
    "id,status,price,regular_price,sku,global_unique_id,virtual,attributes,menu_order,"
    "manage_stock,stock_quantity,stock_status,backorders_allowed"
)
_PRODUCT = (
    f"{_SOLD},type,name,permalink,description,short_description,catalog_visibility,post_password,"
    "categories,tags,brands,images,variations"
)
_VARIATION = f"{_SOLD},parent_id,image"
# `any` leaves out the trash.
_EVERY_STATUS = "publish,future,draft,pending,private,trash"
_SHORTCODE = re.compile(r"\[/?[a-z]+_[\w-]+(?:\s[^\]]*)?\]")  # Page builders leave these.


def moment(seconds: float) -> Json:
    """The query for what changed after this time."""
    after = datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")
    return {"modified_after": after, "dates_are_gmt": "true"}


class CatalogReader:
    """For one poll or pass, during which it remembers categories and attribute terms."""

    def __init__(self, client: Client, profile: Profile) -> None:
        self._client, self._profile = client, profile
        self._categories: dict[int, Json] = {}
        self._slugs: dict[int, dict[str, str]] = {}

    async def pages(self, since: float | None) -> AsyncIterator[CatalogPage]:
        which = (
            moment(since) | {"include_status": _EVERY_STATUS} if since else {"status": "publish"}
        )
        done = 0
        async for reply in self._client.pages(
            f"{REST}products", _fields=_PRODUCT, orderby="id", order="asc", **which
        ):
            done += 1
            yield CatalogPage(await self._listings(reply.body), reply.at, done / (reply.pages or 1))

    async def by_id(self, ids: Collection[str]) -> dict[str, Listing | None]:
        found = await self._each(f"{REST}products", list(ids), _fields=_PRODUCT)
        return dict.fromkeys(ids) | await self._listings(found)

    async def _each(self, path: str, ids: Sequence[object], **query: str) -> list[Json]:
        found = []
        for start in range(0, len(ids), PER_PAGE):
            some = ",".join(map(str, ids[start : start + PER_PAGE]))
            found += await self._client.all_of(path, include=some, **query)
        return found

    async def _listings(self, products: list[Json]) -> dict[str, Listing | None]:
        shown = [entry for entry in products if _is_shown(entry)]
        simple = [entry for entry in shown if entry["type"] == "simple"]
        ids = [number for entry in shown for number in entry["variations"]]
        variations = await self._each(f"{REST}variations", ids, _fields=_VARIATION)
        if not self._profile.details["shows_prices_as_entered"]:
            await self._use_shown_prices(simple)
            await self._use_shown_prices(variations, type="variation")
        if shown and not self._categories:
            path, fields = f"{REST}products/categories", "id,name,slug,parent"
            self._categories = {c["id"]: c for c in await self._client.all_of(path, _fields=fields)}
        children = defaultdict(list)
        for variation in sorted(variations, key=lambda v: (v["menu_order"], v["id"])):
            children[variation["parent_id"]].append(variation)
        listings: dict[str, Listing | None] = {str(entry["id"]): None for entry in products}
        for entry in shown:
            if entry["type"] == "simple":
                variants = list(filter(None, [self._variant(entry, entry)]))
            else:
                variants = await self._variants(entry, children[entry["id"]])
            listings[str(entry["id"])] = self._listing(entry, variants) if variants else None
        return listings

    async def _use_shown_prices(self, entries: list[Json], **query: str) -> None:
        """For a shop that enters prices without tax and shows them with it, or the reverse."""
        ids = [entry["id"] for entry in entries]
        found = await self._each(f"{STORE}products", ids, _fields="id,prices", **query)
        prices = {entry["id"]: entry["prices"] for entry in found}
        for entry in entries:
            entry["shown"] = prices.get(entry["id"])

    def _listing(self, entry: Json, variants: list[ListedVariant]) -> Listing:
        paths = filter(None, (self._path(category["id"]) for category in entry["categories"]))
        text = f"{entry['short_description']} {entry['description']}"
        return Listing(
            id=str(entry["id"]),
            title=plain(entry["name"])[:MAX_TITLE],
            variants=tuple(variants),
            description=prose(_SHORTCODE.sub(" ", text)),
            brand=", ".join(plain(brand["name"]) for brand in entry.get("brands", ())) or None,
            categories=tuple(sorted(paths, key=lambda path: -path.count(" > "))),
            tags=tuple(plain(tag["name"]) for tag in entry["tags"]),
            url=link(entry["permalink"]),
            pictures=tuple(filter(None, (link(i["src"]) for i in entry["images"][:MAX_PICTURES]))),
            attributes=tuple(
                (plain(fact["name"]), plain(", ".join(fact["options"])))
                for fact in entry["attributes"][:MAX_ATTRIBUTES]
                if fact["visible"] and not fact["variation"]
            ),
        )

    def _path(self, category_id: int) -> str:
        names: list[str] = []
        while (category := self._categories.get(category_id)) and len(names) < 10:
            names += [plain(category["name"])] if category["slug"] != "uncategorized" else []
            category_id = category["parent"]
        return " > ".join(reversed(names))

    def _variant(self, entry: Json, parent: Json) -> ListedVariant | None:
        if entry["status"] != "publish" or entry["price"] in ("", None):
            return None
        currency = self._profile.currency
        if "shown" not in entry:
            price = minor(str(entry["price"]), currency)
            regular = minor(str(entry["regular_price"] or 0), currency)
        elif shown := entry["shown"]:
            price, regular = (scaled(shown, name, currency) for name in ("price", "regular_price"))
        else:
            return None
        if not 0 <= price <= MAX_AMOUNT:
            return None
        images = filter(None, (entry.get("image"), *parent["images"]))
        is_pooled = entry["manage_stock"] == "parent"
        return ListedVariant(
            id=str(entry["id"]),
            price=price,
            list_price=regular if price < regular <= MAX_AMOUNT else None,
            stock=_stock(parent if is_pooled else entry),
            pool=str(parent["id"]) if is_pooled else None,
            image=next((link(image["src"]) for image in images), None),
            sku=plain(entry["sku"]) or None,
            barcode=entry["global_unique_id"] or None,
            ships=not entry["virtual"],
        )

    async def _variants(self, parent: Json, variations: list[Json]) -> list[ListedVariant]:
        """A variation for "any" colour becomes one variant for each, so the shopper chooses."""
        attributes = [attribute for attribute in parent["attributes"] if attribute["variation"]]
        found: dict[tuple[tuple[str, str], ...], ListedVariant] = {}
        for variation in variations:
            if not (variant := self._variant(variation, parent)):
                continue
            fixed = {_key(a): a["option"] for a in variation["attributes"] if a["option"]}
            free = [attribute for attribute in attributes if _key(attribute) not in fixed]
            for attribute in free:
                await self._learn_slugs(attribute["id"])
            for expanded in islice(self._expand(variant, attributes, fixed), MAX_VARIANTS):
                # Like WooCommerce, take the first variation that matches.
                found.setdefault(expanded.options, expanded)
        return list(found.values())[:MAX_VARIANTS]

    def _expand(
        self, variant: ListedVariant, attributes: list[Json], fixed: dict[object, str]
    ) -> Iterator[ListedVariant]:
        values = [[fixed[_key(a)]] if _key(a) in fixed else a["options"] for a in attributes]
        for chosen in product(*values):
            pairs = list(zip(attributes, map(plain, chosen), strict=True))
            choices = {
                a["slug"]: self._slugs[a["id"]].get(value, value) if a["id"] else value
                for a, value in pairs
                if _key(a) not in fixed
            }
            suffix = ":".join(map(slug, choices.values()))
            suffix = suffix if len(suffix) < 150 else fingerprint(suffix, 8)
            yield replace(
                variant,
                id=f"{variant.id}:{suffix}" if choices else variant.id,
                pool=variant.pool or (variant.id if choices else None),
                options=tuple((plain(a["name"]), value) for a, value in pairs),
                choices=choices,
            )

    async def _learn_slugs(self, attribute_id: int) -> None:
        """A product names the values of a shared attribute, but a cart wants their slugs."""
        if attribute_id and attribute_id not in self._slugs:
            path = f"{REST}products/attributes/{attribute_id}/terms"
            terms = await self._client.all_of(path, _fields="name,slug")
            self._slugs[attribute_id] = {plain(term["name"]): term["slug"] for term in terms}


def _key(attribute: Json) -> object:
    """An attribute of one product alone has the id 0."""
    return attribute["id"] or plain(attribute["name"]).casefold()


def _is_shown(entry: Json) -> bool:
    """Other types, such as grouped, external and subscriptions, need the shop's own pages."""
    return (
        entry["status"] == "publish"
        and entry["type"] in ("simple", "variable")
        and entry["catalog_visibility"] != "hidden"
        and not entry["post_password"]
    )


def _stock(entry: Json) -> int | None:
    if entry["stock_status"] == "outofstock":
        return 0
    if not entry["manage_stock"] or entry["backorders_allowed"] or entry["stock_quantity"] is None:
        return None
    return min(max(int(entry["stock_quantity"]), 0), MAX_STOCK)
