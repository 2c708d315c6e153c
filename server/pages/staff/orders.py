"""Finding, exporting, shipping, canceling and refunding orders."""

from starlette.responses import Response, StreamingResponse

from language.addresses import address_fields
from language.say import ENGLISH
from language.staff.orders import action_notice, history_entry, order_warning
from server.pages.forms import Form, amount, whole_number
from server.pages.rendering import PRIVATE
from server.pages.staff.console import Visit
from server.pages.staff.inbox import work_on_return
from store.approvals.model import Verdict
from store.errors import InvalidInput
from store.orders.corrections import details_of
from store.orders.errors import OrderChanged
from store.orders.events import Quantities
from store.orders.model import Order, OrderSearch
from store.text import one_line

PAGE_SIZE = 25

_EVENT_KINDS = {
    "ship": "order_shipped",
    "tracking": "tracking_corrected",
    "delivered": "order_delivered",
    "ready": "ready_for_pickup",
    "details": "details_corrected",
    "paid": "paid_another_way",
    "cancel": "order_canceled",
    "paid_back": "refund_completed",
}


async def listing(visit: Visit) -> Response:
    shop, last = visit.shop, visit.form["after"]
    after = await shop.orders.by_reference(last) if last else None
    found = await shop.orders.find(_search(visit), PAGE_SIZE + 1, after)
    ticket = None if found else await shop.approvals.find(_search(visit).text)
    return await visit.render(
        "staff/orders.html",
        orders=found[:PAGE_SIZE],
        has_more=len(found) > PAGE_SIZE,
        ticket=ticket if ticket and ticket.status is not Verdict.APPROVED else None,
    )


async def export(visit: Visit) -> Response:
    return StreamingResponse(
        visit.shop.orders.export(_search(visit), visit.actor),
        headers=PRIVATE | {"Content-Disposition": 'attachment; filename="orders.csv"'},
        media_type="text/csv",
    )


async def detail(visit: Visit) -> Response:
    shop = visit.shop
    order = await shop.orders.by_reference(visit.request.path_params["reference"])
    history = await shop.staff.history(order)
    return await visit.render(
        "staff/order.html",
        order=order,
        attempt=None if order.paid_there else await shop.payments.attempt(order.attempt_id),
        history=[(happening, *history_entry(happening, order)) for happening in history],
        conversation=await shop.staff.conversation_of(order),
        banner=action_notice(order, visit.form["done"]),
        warning=order_warning(order),
        details=details_of(order),
        address_fields=address_fields(order.delivery.address.address_country, ENGLISH),
    )


async def change(visit: Visit) -> Response:
    orders, form = visit.shop.orders, visit.form
    order = await orders.by_reference(visit.request.path_params["reference"])
    if form["do"].startswith("return_"):
        return await work_on_return(visit, order)
    name, staff, seen = order.reference, visit.actor, form["seen"]
    tracking = form["carrier"], form["number"], form["url"]
    match form["do"]:
        case "ship":
            if seen != order.fingerprint:  # Or the fault would seem to be in the quantities.
                raise OrderChanged(name)
            # Enter in the first field sends the form, so an empty number may only be unfinished.
            is_tracked = form["number"].strip() or (
                form["url"].strip() and not order.needs_tracking
            )
            if not (is_tracked or form["untracked"] or order.is_pickup):
                raise InvalidInput("Give the tracking number, or tick that this parcel has none.")
            after = await orders.ship(name, staff, *tracking, _packed(order, form), seen=seen)
        case "tracking":
            after = await orders.correct_tracking(name, staff, form["of"], *tracking, seen=seen)
        case "delivered":
            after = await orders.mark_delivered(name, staff, form["of"])
        case "ready":
            after = await orders.mark_ready(name, staff, form["message"], seen=seen)
        case "details":
            given = {field: form[field] for field in details_of(order) if field in form}
            after = await orders.correct_details(name, staff, given, seen=seen)
        case "paid":
            if not form["how"].strip():
                raise InvalidInput("Say how it was paid.")
            after = await orders.mark_paid(name, staff, form["how"], seen=seen)
        case "cancel":
            after = await orders.cancel(name, staff, form["reason"], seen=seen)
        case "refund":
            minor = amount(form["amount"], order.quote.currency)
            key, is_paid_back = f"{form['nonce']}:{minor}", bool(form["paid_back"])
            await orders.refund(
                name, staff, minor, key, form["reason"], is_paid_back=is_paid_back, seen=seen
            )
            return visit.done("refund_started")
        case "paid_back":
            after = await orders.mark_paid_back(name, staff, form["of"])
        case _:
            raise InvalidInput("The form did not say what to do. Reload the page.")
    if len(after.events) == len(order.events):
        raise InvalidInput(f"That is what order {name} already says. Nothing was changed.")
    return visit.done(_EVENT_KINDS[form["do"]])


def _packed(order: Order, form: Form) -> Quantities | None:
    """None, for everything, if the form offered no choice."""
    packed = {}
    offered = [line for line in order.quote.lines if f"send.{line.id}" in form]
    for line in offered:
        quantity = whole_number(f"The quantity of {line.title}", form[f"send.{line.id}"] or "0")
        if quantity > (left := order.unfulfilled.get(line.id, 0)):
            raise InvalidInput(f"{line.title}: at most {left} can still be sent.")
        if quantity:
            packed[line.id] = quantity
    return packed if offered else None


def _search(visit: Visit) -> OrderSearch:
    # Checked here too, since an export cannot be refused once it has begun.
    return OrderSearch(one_line("search", visit.form["q"]), visit.form["status"])
