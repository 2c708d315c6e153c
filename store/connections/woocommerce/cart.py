"""Filling a Store API cart, and reading its totals as a quote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from store.basket import Basket
from store.checkout.errors import ShopObjects
from store.connections.errors import ShopFailed
from store.connections.model import Item, Offer, Profile
from store.connections.woocommerce.client import (
    SHOPPER_SECONDS,
    STORE,
    Client,
    Json,
    Refused,
    failure,
)
from store.connections.woocommerce.profile import postal, sells_to, state_of
from store.connections.woocommerce.totals import is_pickup, quote_of
from store.importing.values import plain
from store.pricing.errors import CodeFault, CodeRefused

BATCH = 25  # The most that WooCommerce takes.
_FIELDS = {
    "invalid_state": "address_region",
    "invalid_postcode": "postal_code",
    "invalid_country": "address_country",
    "invalid_email": "email",
}


@dataclass(frozen=True, slots=True)
class Cart:
    token: str
    contents: Json
    lines: list[Json | Refused]  # For each item.
    refused_address: Refused | None
    refused_codes: dict[str, Refused]


def number_of(item: Item) -> int:
    return int(item.variant.id.partition(":")[0])


async def fill(client: Client, profile: Profile, basket: Basket, items: Sequence[Item]) -> Cart:
    """A new cart each time, in two round trips for up to 25 steps, or three to change its rate."""
    steps: list[tuple[str, Json]] = [("add-item", _addition(item)) for item in items]
    if customer := _customer(profile, basket):
        steps.append(("update-customer", customer))
    first_code = len(steps)
    steps += [("apply-coupon", {"code": code}) for code in basket.codes]
    if basket.shipping_option:
        steps.append(("select-shipping-rate", {"rate_id": basket.shipping_option}))

    empty = await client.call("GET", f"{STORE}cart", seconds=SHOPPER_SECONDS)
    if empty.body["items"] or "Age" in empty.headers:
        raise ShopFailed("A cache answers for WooCommerce's cart. Exclude /wp-json/wc/ from it.")
    headers = {"Cart-Token": empty.headers["Cart-Token"]}
    answers = await _take_steps(client, headers, steps)
    contents = next((a for a in reversed(answers) if isinstance(a, dict)), empty.body)
    if rate_id := _rate_to_select(contents["shipping_rates"], basket):
        step = "select-shipping-rate", {"rate_id": rate_id}
        [answer] = await _take_steps(client, headers, [step])
        contents = answer if isinstance(answer, dict) else contents
    refusals = [answer if isinstance(answer, Refused) else None for answer in answers]
    codes = zip(basket.codes, refusals[first_code:], strict=False)
    return Cart(
        token=headers["Cart-Token"],
        contents=contents,
        lines=_lines(items, answers, contents),
        refused_address=refusals[len(items)] if customer else None,
        refused_codes={code: refusal for code, refusal in codes if refusal},
    )


async def _take_steps(
    client: Client, headers: dict[str, str], steps: Sequence[tuple[str, Json]]
) -> list[Json | Refused]:
    requests = [
        {"method": "POST", "path": f"/{STORE}cart/{path}", "body": body, "headers": headers}
        for path, body in steps
    ]
    answers: list[Json | Refused] = []
    for start in range(0, len(requests), BATCH):
        batch = {"requests": requests[start : start + BATCH]}
        reply = await client.call(
            "POST", f"{STORE}batch", batch, headers=headers, seconds=SHOPPER_SECONDS
        )
        answers += map(_answer, reply.body["responses"])
    return answers


def _rate_to_select(packages: list[Json], basket: Basket) -> str | None:
    """WooCommerce selects its first rate, whether that is a pickup or a delivery."""
    is_asked = basket.wants_pickup or basket.address.address_country
    if basket.shipping_option or len(packages) != 1 or not is_asked:
        return None
    rates = packages[0]["shipping_rates"]
    fitting = [rate for rate in rates if is_pickup(rate) == bool(basket.wants_pickup)]
    if not fitting or any(rate["selected"] for rate in fitting):
        return None
    return str(fitting[0]["rate_id"])


def offer_of(cart: Cart, profile: Profile, basket: Basket, items: Sequence[Item]) -> Offer:
    contents, address = cart.contents, basket.address
    if (currency := contents["totals"]["currency_code"]) != profile.currency:
        raise ShopFailed(f"WooCommerce priced a basket in {currency}, not {profile.currency}.")
    objections = [ShopObjects(plain(error["message"])) for error in contents["errors"]]
    limits, lines = {}, []
    for index, (item, line) in enumerate(zip(items, cart.lines, strict=True)):
        if isinstance(line, Refused):
            objections.append(ShopObjects(line.words, f"lines[{index}]", "stock" in line.code))
        elif line["quantity"] < item.line.quantity:
            # A product that is sold individually is cut to one without a word.
            limits[item.variant.id] = line["quantity"]
        else:
            lines.append(line)
    invalid = ["address_region"] if state_of(profile, address) is None else []
    if refusal := cart.refused_address:
        faults = (fault["code"] for fault in refusal.data.get("details", {}).values())
        invalid += (known := [_FIELDS[fault] for fault in faults if fault in _FIELDS])
        objections += [] if known else [ShopObjects(refusal.words, "address")]
    offer = Offer(None, tuple(objections), limits, tuple(dict.fromkeys(invalid)))
    if len(lines) < len(items):
        return offer
    if len(contents["items"]) > len(items) or any(
        line["quantity"] != item.line.quantity for item, line in zip(items, lines, strict=True)
    ):
        return replace(offer, only_there=True)  # A plugin has added something.

    # With no address, WooCommerce silently uses the shop's own.
    is_placed = bool(address.address_country) and not (invalid or cart.refused_address)
    packages = contents["shipping_rates"]
    is_served = not is_placed or (
        sells_to(profile, address.address_country)
        and (not contents["needs_shipping"] or bool(packages))
        and all(package["shipping_rates"] for package in packages)
    )
    quote = quote_of(contents, lines, items, profile, basket, is_placed and is_served)
    return replace(
        offer,
        quote=replace(quote, warnings=_unapplied(cart, basket.codes)),
        is_served=is_served,
        only_there=bool(quote.fees) or len(packages) > 1,
    )


def _addition(item: Item) -> Json:
    variation = [{"attribute": name, "value": value} for name, value in item.choices.items()]
    return {"id": number_of(item), "quantity": item.line.quantity, "variation": variation}


def _customer(profile: Profile, basket: Basket) -> Json:
    place = postal(profile, basket.address) if basket.address.address_country else {}
    billing = place | ({"email": basket.buyer.email} if basket.buyer.email else {})
    addresses = {"billing_address": billing, "shipping_address": place}
    return {name: address for name, address in addresses.items() if address}


def _answer(response: Json) -> Json | Refused:
    body: Json = response["body"]
    if response["status"] < 300:
        return body
    error = failure(response["status"], body)
    if not isinstance(error, Refused) or error.status == 401:
        raise error
    return error


def _lines(
    items: Sequence[Item], answers: list[Json | Refused], contents: Json
) -> list[Json | Refused]:
    """Ids cannot tell two "any" choices apart, so each item's line is the one its step added."""
    final = {line["key"]: line for line in contents["items"]}
    found: list[Json | Refused] = []
    for item, answer in zip(items, answers, strict=False):
        if isinstance(answer, Refused):
            found.append(answer)
        else:
            own = [e["key"] for e in answer["items"] if e["id"] == number_of(item)]
            added = [final.pop(key) for key in own if key in final]
            found.append(added[0] if added else {"quantity": 0})
    return found


def _unapplied(cart: Cart, codes: Sequence[str]) -> tuple[CodeRefused, ...]:
    """A coupon for individual use pushes the others out, and no step fails."""
    applied = {plain(coupon["code"]).casefold() for coupon in cart.contents["coupons"]}
    return tuple(
        CodeRefused(code, CodeFault.UNKNOWN, f"codes[{index}]", words=refusal.words)
        if (refusal := cart.refused_codes.get(code))
        else CodeRefused(code, CodeFault.NOT_COMBINED, f"codes[{index}]")
        for index, code in enumerate(codes)
        if code.casefold() not in applied
    )
