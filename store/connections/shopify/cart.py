"""A basket as a Shopify cart, and the cart as an offer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from store.basket import Basket
from store.checkout.errors import ShopObjects
from store.connections.errors import ShopFailed
from store.connections.model import Item, Offer, Profile
from store.connections.shopify import queries
from store.connections.shopify.client import Client
from store.connections.shopify.values import REFERENCE_ATTRIBUTE, Json, global_id, minor, number_of
from store.importing.values import plain
from store.pricing.errors import CodeFault, CodeRefused
from store.pricing.model import AppliedDiscount, Quote, QuotedLine

# Only the checkout, with its address and customer, can judge these.
_TOO_EARLY = {"DISCOUNT_NO_ENTITLED_SHIPPING_LINES", "DISCOUNT_ELIGIBLE_CUSTOMER_MISSING"}


async def create(
    client: Client, profile: Profile, basket: Basket, items: Sequence[Item], reference: str = ""
) -> Json:
    """The cart's id is a secret, and is never asked for."""
    cart: Json = {
        "lines": [
            {
                "merchandiseId": global_id("ProductVariant", i.variant.id),
                "quantity": i.line.quantity,
            }
            for i in items
        ],
        "discountCodes": basket.codes,
        "attributes": [{"key": REFERENCE_ATTRIBUTE, "value": reference}] if reference else [],
    }
    if basket.note:
        cart["note"] = basket.note
    if basket.buyer.email:
        cart["buyerIdentity"] = {"email": basket.buyer.email}
    reply = await client.for_shopper(queries.CART, input=cart, country=profile.details["country"])
    created: Json = reply.data["cartCreate"]
    if any(error["code"] == "SERVICE_UNAVAILABLE" for error in created["userErrors"]):
        raise ShopFailed("Shopify could not save a cart.")
    return created


def offer_of(created: Json, profile: Profile, basket: Basket, items: Sequence[Item]) -> Offer:
    """Shipping and tax are left to Shopify's checkout."""
    if created["userErrors"]:
        return _refusal(created["userErrors"], items)
    lines = created["cart"]["lines"]
    if lines["pageInfo"]["hasNextPage"]:
        return Offer()
    # A discount on some of a line's units splits the line.
    parts: dict[str, list[Json]] = defaultdict(list)
    for line in lines["nodes"]:
        parts[number_of(line["merchandise"])].append(line)
    # Shopify lowers a quantity that it cannot supply, and only warns.
    taken = {i.variant.id: sum(part["quantity"] for part in parts[i.variant.id]) for i in items}
    if short := [item for item in items if taken[item.variant.id] < item.line.quantity]:
        return Offer(limits={item.variant.id: taken[item.variant.id] for item in short})
    if sum(line["quantity"] for line in lines["nodes"]) != sum(basket.quantities.values()):
        return Offer()  # An app has added something.
    quote = _quote([(item, parts[item.variant.id]) for item in items], profile, basket)
    return Offer(replace(quote, warnings=tuple(_refused_codes(created, basket.codes))))


def _refusal(errors: list[Json], items: Sequence[Item]) -> Offer:
    objections, limits = [], {}
    for error in errors:
        words = plain(error["message"])[:500]
        match error["field"]:
            case ["input", "lines", index, "merchandiseId"] if error["code"] == "INVALID":
                limits[items[int(index)].variant.id] = 0  # Taken off sale since the last full pass.
            case ["input", "lines", index, *_]:
                objections.append(ShopObjects(words, f"lines[{int(index)}]"))
            case field:
                objections.append(ShopObjects(words, "email" if "email" in (field or ()) else ""))
    return Offer(objections=tuple(objections), limits=limits)


def _quote(lines: Sequence[tuple[Item, list[Json]]], profile: Profile, basket: Basket) -> Quote:
    currency, typed = profile.currency, {code.casefold(): code for code in basket.codes}
    shares: dict[tuple[str, str | None], Counter[int]] = defaultdict(Counter)
    quoted = []
    for index, (item, parts) in enumerate(lines):
        for taken in (taken for part in parts for taken in part["discountAllocations"]):
            if taken["targetType"] == "LINE_ITEM":
                code = taken.get("code") and typed.get(taken["code"].casefold(), taken["code"])
                amount = minor(taken["discountedAmount"], currency)
                shares[code or plain(taken["title"]), code][index] += amount
        subtotal = sum(minor(part["cost"]["subtotalAmount"], currency) for part in parts)
        variant, quantity = item.variant, item.line.quantity
        quoted.append(
            QuotedLine(
                id=item.line.id,
                variant_id=variant.id,
                title=variant.title,
                quantity=quantity,
                unit_price=subtotal // quantity,
                rounding=subtotal % quantity,
                discount=sum(by_line[index] for by_line in shares.values()),
                ships=variant.ships,
                image=variant.image,
                sku=variant.sku,
                tags=variant.tags,
            )
        )
    discounts = tuple(
        AppliedDiscount(title, title, code, each.total(), tuple(each[i] for i in range(len(lines))))
        for (title, code), each in shares.items()
    )
    return Quote(currency, tuple(quoted), (), None, discounts, (), profile.tax_included)


def _refused_codes(created: Json, codes: Sequence[str]) -> Iterator[CodeRefused]:
    """A warning does not say which code it is about, so each refused code gets them all."""
    reasons = [w for w in created["warnings"] if w["code"].startswith("DISCOUNT_")]
    final = [plain(w["message"]) for w in reasons if w["code"] not in _TOO_EARLY]
    if reasons and not final:
        return
    applied = {c["code"].casefold() for c in created["cart"]["discountCodes"] if c["applicable"]}
    words = " ".join(dict.fromkeys(final))[:500]
    for index, code in enumerate(codes):
        if code.casefold() not in applied:
            yield CodeRefused(code, CodeFault.UNKNOWN, f"codes[{index}]", words=words)
