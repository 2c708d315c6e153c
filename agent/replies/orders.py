"""An order that was asked about, and a change to it that is prepared or made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from agent.replies.result import Audience, Memory, Result, present
from constants import ADK_ORDERS_STATE, ORDER_CHANGES_KEY, ORDERS_KEY
from language.errors import describe
from language.orders.aftersale import confirm_label, consequences, wish
from language.orders.progress import progress
from language.orders.status import goods
from language.say import paragraphs, sentences
from protocol import Json
from protocol.order_forms import fields_of
from store.aftersale.errors import CannotEmail
from store.aftersale.model import InHand, Options, Plan, Request
from store.orders.model import Order

REMEMBERED_ORDERS = 10
MOST_LINES = 30
MOST_ALTERNATIVES = 12


@dataclass(frozen=True)
class OrderShown(Result):
    """Only the conversation that placed the order gets its link, and no model gets its address."""

    found: InHand
    options: Options
    can_email: bool  # Its link, to its buyer.
    earlier: tuple["OrderShown", ...] = ()  # Other orders of the same turn.
    is_redirected: bool = False  # Its address has just been corrected.

    def for_model(self, to: Audience) -> Json:
        order = self.found.order
        items = [
            present(
                {
                    "line_id": item["line_id"],
                    "title": item["title"],
                    "quantity": item["quantity"],
                    "price": to.say.money(item["unit_price"], order.quote.currency),
                    "returnable": item["returnable"],
                    "variants": dict([*item["variants"].items()][:MOST_ALTERNATIVES]),
                }
            )
            for item in self._items()
        ]
        view = {
            "reference": order.reference,
            "state": progress(order, to.say),
            "items": items[:MOST_LINES],
            "can": [change.value for change in self.options.changes],
        }
        if closed := self.options.closed:
            view["why_not_more"] = describe(closed, to.say)
        return {"found_order": view | present({"how_to_change": self._how_to_change(to)})}

    def in_words(self, to: Audience) -> str:
        return sentences(
            to.say("The address is corrected.") if self.is_redirected else "",
            *(progress(shown.found.order, to.say) for shown in self._all),
        )

    def data_parts(self, to: Audience) -> Json:
        return {ORDERS_KEY: [shown._document(to) for shown in self._all]}

    def in_full(self, to: Audience) -> str:
        return paragraphs(*(text for shown in self._all for text in shown._listed(to)))

    def remember(self, state: Memory, to: Audience) -> None:
        _keep_in_hand(state, self.references)

    def after(self, earlier: list[Result]) -> list[Result]:
        shown = (one for r in earlier if isinstance(r, OrderShown) for one in r._all)
        others = tuple(one for one in shown if one.found.order.id != self.found.order.id)
        rest = [result for result in earlier if not isinstance(result, OrderShown)]
        return [*rest, replace(self, earlier=others)]

    @property
    def references(self) -> list[str]:
        return [shown.found.order.reference for shown in self._all]

    @property
    def _all(self) -> tuple["OrderShown", ...]:
        return (*self.earlier, replace(self, earlier=()))

    def _how_to_change(self, to: Audience) -> str:
        """For someone who has no link to the order, and cannot be sent one."""
        if self.found.is_own or self.can_email or not self.options.changes:
            return ""
        return describe(CannotEmail(self.found.order.paid_there), to.say)

    def _items(self) -> Iterator[Json]:
        order, options = self.found.order, self.options
        for line in order.quote.lines:
            if quantity := order.kept.get(line.id):
                yield {
                    "line_id": line.id,
                    "title": line.title,
                    "quantity": quantity,
                    "unit_price": line.unit_price,
                    "returnable": options.returnable.get(line.id, 0),
                    "variants": {v.id: v.label or v.title for v in options.alternatives[line.id]},
                }

    def _document(self, to: Audience) -> Json:
        order = self.found.order
        parcels = (parcel.tracking for parcel in order.fulfilments)
        return {
            "reference": order.reference,
            "status": order.status.value,
            "items": list(self._items()),
            "currency": order.quote.currency,
            "total": order.quote.total,
            "tracking": [
                present({"carrier": p.carrier, "number": p.number, "url": p.url}) for p in parcels
            ],
            "can": [change.value for change in self.options.changes],
            **present({"how_to_change": self._how_to_change(to)}),
        } | ({"url": to.terms.order_url(order.keys)} if self.found.is_own else {})

    def _listed(self, to: Audience) -> Iterator[str]:
        order = self.found.order
        yield goods(order.kept, order)
        if self.found.is_own:
            yield to.say("See or change it: {link}", link=to.terms.order_url(order.keys))
        elif advice := self._how_to_change(to):
            yield advice


@dataclass(frozen=True, slots=True)
class Proposed:
    order: Order
    request: Request
    plan: Plan
    action: Json  # What carries it out, with the plan's fingerprint.

    def words(self, to: Audience) -> str:
        return sentences(wish(self.plan, to.say), consequences(self.plan, to.say))

    def url(self, to: Audience) -> str:
        return f"{to.terms.order_url(self.order.keys)}?{urlencode(fields_of(self.request))}"


@dataclass(frozen=True)
class Prepared(Result):
    """Changes that wait for the shopper's own button or link. The model gets neither."""

    changes: tuple[Proposed, ...]

    @property
    def has_failed(self) -> bool:
        """Nothing has happened yet, and only the shop may say so."""
        return True

    def for_model(self, to: Audience) -> Json:
        return {"awaits_shoppers_button": self.in_words(to)}

    def in_words(self, to: Audience) -> str:
        opening = to.say("Nothing has changed yet. Confirm this if it is what you want:")
        return paragraphs(opening, *(change.words(to) for change in self.changes))

    def data_parts(self, to: Audience) -> Json:
        documents = [
            {
                "reference": change.plan.reference,
                "change": change.plan.change.value,
                "text": change.words(to),
                "label": confirm_label(change.plan, to.say),
                "confirm": change.action,
                "url": change.url(to),
            }
            for change in self.changes
        ]
        return {ORDER_CHANGES_KEY: documents}

    def in_full(self, to: Audience) -> str:
        links = (f"{confirm_label(c.plan, to.say)}: {c.url(to)}" for c in self.changes)
        return paragraphs(*links)

    def remember(self, state: Memory, to: Audience) -> None:
        _keep_in_hand(state, [change.plan.reference for change in self.changes])

    def after(self, earlier: list[Result]) -> list[Result]:
        before = [change for r in earlier if isinstance(r, Prepared) for change in r.changes]
        unique = {change.plan.fingerprint: change for change in (*before, *self.changes)}
        names = {change.plan.reference for change in unique.values()}
        rest = [
            result
            for result in earlier
            if not isinstance(result, Prepared)
            # The look at an order that led to this needs no sentence.
            and not (isinstance(result, OrderShown) and names.issuperset(result.references))
        ]
        return [*rest, Prepared(tuple(unique.values()))]


@dataclass(frozen=True)
class LinkEmailed(Result):
    reference: str

    @property
    def has_failed(self) -> bool:
        """The order has not changed, and only the shop may say so."""
        return True

    def for_model(self, to: Audience) -> Json:
        return {"message": self.in_words(to)}

    def in_words(self, to: Audience) -> str:
        return to.say(
            "Nothing has changed yet. Order {reference} is changed from its own link,"
            " which I am sending to the order's email address.",
            reference=self.reference,
        )


def _keep_in_hand(state: Memory, names: list[str]) -> None:
    others = [name for name in state.get(ADK_ORDERS_STATE, []) if name not in names]
    state[ADK_ORDERS_STATE] = [*others, *dict.fromkeys(names)][-REMEMBERED_ORDERS:]
