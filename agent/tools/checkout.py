"""Tools that fill a checkout."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any

from google.adk.tools import ToolContext

from agent.replies.checkout import CheckoutShown
from agent.replies.kept import AgainstBudget
from agent.replies.outcomes import Done, Repeated
from agent.replies.result import Result, present
from agent.specialists.exclusions import screen
from agent.tools.shop_tool import ActionOnly, Whole
from agent.turn.meanwhile import codes_seen, is_new_to_the_model
from agent.turn.state import access_of, kept_of, turn_of
from language.pickup import where_to_collect
from language.say import Language, sentences
from protocol import Json
from protocol.ucp.consent import read_consent
from store import basket
from store.basket import Basket
from store.checkout.model import Checkout
from store.errors import InvalidInput, ShopError
from store.shop import Shop
from store.text import one_line

_METHODS = {"pickup": True, "delivery": False}


@dataclass(frozen=True)
class CheckoutTools:
    shop: Shop

    async def add_to_checkout(
        self, tool_context: ToolContext, product_id: str, quantity: Whole = 1
    ) -> Result:
        """Add an item, or this many more of one."""
        product_id = one_line("product_id", product_id)
        turn = turn_of(tool_context)
        added = turn.steps.added.setdefault(product_id, set())
        if quantity in added and not turn.message.actions:
            return Repeated()
        is_new = is_new_to_the_model(turn, product_id)
        checkout = await self._edit(tool_context, _add, product_id, quantity, is_new=is_new)
        added.add(quantity)
        say, title = turn.audience.say, _title(checkout, product_id)
        said = say("Added {quantity} × {title}.", quantity=quantity, title=title)
        if is_new and (held := checkout.basket.quantities.get(product_id, 0)) > quantity:
            said = say("You now have {quantity} × {title}.", quantity=held, title=title)
        return await _checked(said, checkout, product_id, tool_context)

    async def remove_from_checkout(self, tool_context: ToolContext, product_id: str) -> Result:
        """Take an item out altogether."""
        return await self.update_checkout(tool_context, product_id, 0)

    async def update_checkout(
        self,
        tool_context: ToolContext,
        product_id: str | None = None,
        quantity: Whole | None = None,
        shipping_option: str | None = None,
        discount_codes: list[str] | None = None,
        note: str | None = None,
    ) -> Result:
        """Set an item's quantity, the shipping option, discount codes or the order's note.

        Args:
            quantity: The new total, with product_id.
            shipping_option: An id, "pickup" or "delivery".
            discount_codes: All to keep.
            note: A gift message or how to deliver. Replaces the last; "-" clears.
        """
        if (product_id is None) != (quantity is None):
            raise InvalidInput("Give product_id and quantity together.")
        if not turn_of(tool_context).message.actions:
            note = "" if note == "-" else note or None  # A model sends empty strings as padding.
        if (product_id, shipping_option, discount_codes, note) == (None, None, None, None):
            raise InvalidInput(
                "Give product_id with quantity, a shipping_option, discount_codes or a note."
            )
        # A rate of the merchant's own may have one of those words as its id.
        is_a_rate = shipping_option in self.shop.checkouts.rates.rate_ids
        wants_pickup = None if is_a_rate else _METHODS.get(shipping_option or "")
        arguments = product_id, quantity, shipping_option, wants_pickup, discount_codes, note
        turn, done = turn_of(tool_context), []
        seen = None if turn.message.actions else codes_seen(turn)
        checkout = await self._edit(tool_context, _update, *arguments, seen_codes=seen)
        say = turn.audience.say
        if product_id and not quantity:
            turn.steps.added.pop(product_id, None)  # Adding it back is no repeat.
        if shipping_option:
            done.append(_chosen(checkout, say))
        if product_id and quantity:
            title = _title(checkout, product_id)
            done.append(say("You now have {quantity} × {title}.", quantity=quantity, title=title))
        elif product_id:
            gone = (await self.shop.catalog.products(product_id)).get(product_id)
            title = gone.variants[0].title if gone else product_id
            done.append(say("Removed {title}.", title=title))
        if discount_codes is not None:
            codes = (discount.code for discount in checkout.quote.discounts if discount.code)
            done += [say("The code {code} is applied.", code=code) for code in codes]
        if discount_codes == []:
            done.append(say("No code is applied now."))
        if note is not None:
            done.append(say("Saved your note.") if checkout.basket.note else say("Note removed."))
        if note and self.shop.connected and not self.shop.connected.takes_note:
            done.append(say("The shop's own checkout will not have it, so repeat it there."))
        changed = product_id if quantity else None
        result = await _checked(sentences(*done), checkout, changed, tool_context)
        return replace(result, known=()) if discount_codes else result

    async def get_checkout(self, tool_context: ToolContext) -> Result:
        """Show the checkout, or the last order if nothing is open."""
        if checkout := await self.shop.checkouts.find(access_of(tool_context)):
            return CheckoutShown(checkout, is_browsing=True)
        return Done(turn_of(tool_context).audience.say("Your basket is empty."))

    async def update_customer_details(
        self,
        tool_context: ToolContext,
        first_name: str | None = None,
        last_name: str | None = None,
        email: str | None = None,
        phone_number: str | None = None,
        street_address: str | None = None,
        extended_address: str | None = None,
        address_locality: str | None = None,
        address_region: str | None = None,
        postal_code: str | None = None,
        address_country: str | None = None,
        consent: Annotated[dict[str, Any] | None, ActionOnly] = None,
    ) -> Result:
        """Save name, contact and address. Give only what the shopper said; the rest is kept.

        Args:
            extended_address: Flat or suite.
            address_locality: City.
            address_region: State or province.
            address_country: Infer it if the state and postcode make it plain.
        """
        given = {
            "first_name": first_name,
            "last_name": last_name,
            "email": email,
            "phone_number": phone_number,
            "street_address": street_address,
            "extended_address": extended_address,
            "address_locality": address_locality,
            "address_region": address_region,
            "postal_code": postal_code,
            "address_country": address_country,
        }
        # A form clears a field by sending it empty, but a model sends empty strings as padding.
        turn = turn_of(tool_context)
        may_clear = bool(turn.message.actions)
        details = {n: value for n, value in given.items() if value or (may_clear and value == "")}
        if not (details or consent):
            raise InvalidInput("Give at least one detail.")
        checkout = await self._edit(tool_context, _describe, details, read_consent(consent or {}))
        return Done(turn.audience.say("Saved your details."), checkout, known=_known(tool_context))

    async def _edit(
        self,
        tool_context: ToolContext,
        edit: Callable[..., Basket],
        *arguments: object,
        **known: object,
    ) -> Checkout:
        """The arguments tell a repeat of the edit. What is `known` may differ the second time."""
        turn = turn_of(tool_context)
        key = turn.steps.edit_key(turn.message.request_key, edit.__name__, *arguments)
        access = access_of(tool_context)
        return await self.shop.checkouts.edit(
            access, lambda now: edit(now, *arguments, **known), key
        )


async def _checked(
    said: str, checkout: Checkout, variant_id: str | None, context: ToolContext
) -> Done:
    """With a warning, if the item has what the shopper has asked to avoid."""
    ids = [variant_id] if variant_id else []
    found = await screen(ids, kept_of(context).avoid, turn_of(context).audience)
    return Done(
        said,
        checkout,
        is_browsing=True,
        warnings=found.warnings,
        clashes=bool(found.clashes),
        known=_known(context),
        sums=_sums(checkout, context),
    )


def _known(context: ToolContext) -> tuple[ShopError, ...]:
    before = turn_of(context).ends.checkout
    return before.warnings if before else ()


def _sums(checkout: Checkout, context: ToolContext) -> Json:
    """What a swap saves, and what is left to spend."""
    turn = turn_of(context)
    if turn.message.actions:
        return {}
    to, before = turn.audience.model, turn.ends.checkout
    sums = AgainstBudget(kept_of(context), checkout).for_model(to)
    if before and before.id == checkout.id:
        change = checkout.quote.subtotal - before.quote.subtotal
        direction = "up" if change > 0 else "down"
        sums |= present({"subtotal_this_turn": change and f"{direction} {to.money(abs(change))}"})
    return sums


def _chosen(checkout: Checkout, say: Language) -> str:
    if option := checkout.quote.shipping:
        if option.is_pickup:
            return where_to_collect(option, say)
        return say("Shipping is now {option}.", option=option.title)
    if not checkout.quote.ships or checkout.quote.is_pickup:
        return ""
    if checkout.basket.wants_pickup:  # A shop that takes the payment here would have refused.
        return say("If the shop offers pickup, choose it at its own checkout.")
    return say("It will be delivered.")


def _title(checkout: Checkout, variant_id: str) -> str:
    return next((i.title for i in checkout.quote.lines if i.variant_id == variant_id), variant_id)


def _add(now: Basket, variant_id: str, quantity: int, is_new: bool) -> Basket:
    if is_new and (pressed := now.quantities.get(variant_id)):
        # They asked for it in words and pressed its button while they waited: one wish, not two.
        return basket.set_quantity(now, variant_id, max(pressed, quantity))
    return basket.add(now, variant_id, quantity)


def _update(
    now: Basket,
    variant_id: str | None,
    quantity: int,
    option: str | None,
    wants_pickup: bool | None,
    codes: list[str] | None,
    note: str | None,
    seen_codes: Collection[str] | None,
) -> Basket:
    if variant_id is not None:
        now = basket.set_quantity(now, variant_id, quantity)
    if wants_pickup is not None:
        now = basket.with_method(now, wants_pickup)
    elif option is not None:
        now = basket.with_shipping_option(now, option)
    if note is not None:
        now = basket.with_note(now, note)
    if codes is not None and seen_codes is not None:
        # A model cannot have meant to drop a code that a button applied since it looked.
        codes = [*codes, *(code for code in now.codes if code not in seen_codes)]
    return now if codes is None else basket.with_codes(now, codes)


def _describe(now: Basket, details: dict[str, str], consent: dict[str, bool]) -> Basket:
    return basket.with_consent(basket.with_details(now, details), consent)
