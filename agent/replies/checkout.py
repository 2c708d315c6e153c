"""A checkout as it stands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from agent.replies.result import Audience, Memory, Result, present
from agent.replies.shipping import shipping_rates, to_free_shipping
from constants import ADK_USER_CHECKOUT_ID, UCP_CHECKOUT_KEY
from language.addresses import address_in_a_line
from language.checkouts import standing, total_so_far
from language.errors import describe
from language.orders.progress import progress
from language.pickup import pickup_offer, where_to_collect
from language.receipts import item_lines, sums
from language.say import Language, sentences
from protocol import Json
from protocol.ucp.documents.checkout import checkout_document
from store.checkout.errors import DetailMissing, NotServed, TooHeavy
from store.checkout.model import Checkout
from store.orders.model import Order
from store.pricing.model import Quote
from store.shop import Shop


@dataclass(frozen=True)
class CheckoutShown(Result):
    checkout: Checkout
    order: Order | None = None
    is_browsing: bool = False  # So it is too soon to ask for a name and address.

    async def with_order(self, shop: Shop) -> "CheckoutShown":
        """A completed checkout never changes, so only its order knows what has happened since."""
        keys = self.checkout.order
        return replace(self, order=await shop.orders.by_token(keys.token)) if keys else self

    def for_model(self, to: Audience) -> Json:
        checkout, basket, quote = self.checkout, self.checkout.basket, self.checkout.quote

        def money(amount: int) -> str | None:
            return to.say.money(amount, quote.currency) if amount else None

        items = [
            {
                "product_id": line.variant_id,
                "title": line.title,
                "quantity": line.quantity,
                "price": money(line.unit_price),
            }
            for line in quote.lines
        ]
        options = {
            o.id: f"{money(o.price) or 'free'} {o.description}".strip() for o in quote.deliveries
        }
        view = {
            "status": self.order.status.value if self.order else checkout.status.value,
            "order": self.order and progress(self.order, to.say),
            "items": items,
            "name": checkout.purchase.recipient.name,
            "email": basket.buyer.email,
            "address": "" if quote.is_pickup else str(basket.address),
            "shipping_options": options,
            "shipping_option": quote.shipping.id if quote.shipping else "pickup" * quote.is_pickup,
            "discount_codes": list(basket.codes),
            "note": basket.note,
            "subtotal": money(quote.subtotal),
            "discount": money(quote.items_discount + quote.shipping_discount),
            "saved_by_sale_prices": money(_saved(quote)),
            "estimated_tax" if quote.is_tax_estimated else "tax": money(quote.tax),
            "total": money(quote.total),
            "total_lacks_shipping": quote.ships and not (quote.shipping or quote.is_pickup),
            "notices": [describe(notice, to.say) for notice in checkout.notices],
        }
        return {"checkout": present(view)} | shipping_rates(checkout, to)

    def in_words(self, to: Audience) -> str:
        """Its refusal is left to the result that brought it."""
        checkout, say = self.checkout, to.say
        said = [describe(checkout.outcome, say)] if checkout.outcome else []
        if order := self.order:
            said.append(progress(order, say))
            said += [say("It is a test order, so no money moved.")] if order.is_test else []
        elif checkout.status.is_open:
            said += [describe(warning, say) for warning in checkout.warnings]
            said += [total_so_far(checkout, say)] if checkout.quote.lines else []
            said += [to_free_shipping(checkout, to)] if self.is_browsing else []
            said += _needs(checkout, say, self.is_browsing)
        else:
            said.append(str(standing(checkout.status, say)))
        return sentences(*said)

    def data_parts(self, to: Audience) -> Json:
        document = checkout_document(self.checkout, to.shop, to.terms, self.order)
        if self.checkout.status.is_open:
            document["fingerprint"] = self.checkout.fingerprint
        return {UCP_CHECKOUT_KEY: document}

    def in_full(self, to: Audience) -> str:
        checkout, say = self.checkout, to.say
        if not checkout.quote.lines:
            return ""
        paragraphs = list(_receipt(checkout, to, will_ship=not self.order or self.order.can_ship))
        if checkout.order:
            paragraphs.append(say("Receipt: {link}", link=to.terms.order_url(checkout.order)))
        elif not checkout.status.is_finished:
            paragraphs.append(say("Checkout page: {link}", link=to.terms.continue_url(checkout)))
        return "\n\n".join(paragraphs)

    def on_record(self, to: Audience) -> Iterator[str]:
        checkout, quote = self.checkout, self.checkout.quote
        yield from (line.title for line in quote.lines)
        yield from (option.description for option in quote.shipping_options)
        yield from (describe(n, to.say) for n in checkout.notices if n is not checkout.refusal)
        yield from map(to.money, set(_amounts(quote)))
        yield str(shipping_rates(checkout, to))
        if self.order:
            yield progress(self.order, to.say)

    def remember(self, state: Memory, to: Audience) -> None:
        state[ADK_USER_CHECKOUT_ID] = self.checkout.id

    def after(self, earlier: list[Result]) -> list[Result]:
        """Only the latest state is shown, with the turn's latest refusal."""
        checkout, others = self.checkout, []
        is_browsing = all(r.is_browsing for r in (*earlier, self) if isinstance(r, CheckoutShown))
        for result in earlier:
            if not isinstance(result, CheckoutShown):
                others.append(result)
            elif result.checkout.refusal and not checkout.refusal:
                checkout = checkout.refusing(result.checkout.refusal)
        return [*others, replace(self, checkout=checkout, is_browsing=is_browsing)]


def _needs(checkout: Checkout, say: Language, is_browsing: bool) -> Iterator[str]:
    """The usual three gaps make one sentence; any other problem speaks for itself."""
    usual = {
        "first_name": say("your name"),
        "address": say("a shipping address"),
        "email": say("an email address"),
    }
    gaps = {p.about for p in checkout.problems if isinstance(p, DetailMissing) and p.about in usual}
    yield from (describe(p, say) for p in checkout.problems if p.about not in gaps)
    if gaps and checkout.quote.lines and not is_browsing:
        details = say.all_of([words for about, words in usual.items() if about in gaps])
        yield say("To check out I need {details}.", details=details)
    is_stuck = any(isinstance(problem, NotServed | TooHeavy) for problem in checkout.problems)
    if checkout.quote.places and (is_stuck or ("address" in gaps and not is_browsing)):
        yield pickup_offer(checkout.quote.places, say)


def _receipt(checkout: Checkout, to: Audience, will_ship: bool) -> Iterator[str]:
    basket, quote, say = checkout.basket, checkout.quote, to.say
    yield "\n".join(f"- {line}" for line in item_lines(quote, say))
    yield ", ".join(f"{row.label} {to.money(row.amount)}" for row in sums(quote, say))
    if quote.is_pickup:
        if quote.shipping and not checkout.order:  # An order's progress has said it.
            yield where_to_collect(quote.shipping, say)
    elif quote.shipping and will_ship and basket.address.street_address:
        address = address_in_a_line(basket.address, say)
        yield say("Ships to {name}, {address}", name=basket.recipient.name, address=address)
    if basket.note:
        yield say("Your note: “{note}”", note=basket.note)
    if checkout.status.is_open and len(quote.deliveries) > 1 and not quote.is_pickup:
        options = ", ".join(f"{o.id} {to.money(o.price)}" for o in quote.deliveries)
        yield say("Shipping options: {options}", options=options)


def _saved(quote: Quote) -> int:
    return sum((i.list_price - i.unit_price) * i.quantity for i in quote.lines if i.list_price)


def _amounts(quote: Quote) -> Iterator[int]:
    discount = quote.items_discount + quote.shipping_discount
    yield from filter(None, (quote.subtotal, quote.tax, quote.total, discount, _saved(quote)))
    yield from (applied.amount for applied in quote.discounts)
    yield from (option.price for option in quote.shipping_options)
    for line in quote.lines:
        yield from (line.unit_price, line.subtotal, line.net)
