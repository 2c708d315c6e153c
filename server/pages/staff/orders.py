"""Finding, exporting, shipping, canceling and refunding orders."""

from starlette.responses import Response, StreamingResponse

from server.pages.forms import amount
from server.pages.rendering import PRIVATE
from server.pages.staff.console import Visit
from store.approvals.model import Verdict
from store.errors import InvalidInput
from store.orders.model import OrderSearch
from store.text import one_line

PAGE_SIZE = 25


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
    return await visit.render(
        "staff/order.html",
        order=order,
        attempt=await shop.payments.attempt(order.attempt_id),
        trail=await shop.orders.trail(order),
    )


async def change(visit: Visit) -> Response:
    orders, form = visit.shop.orders, visit.form
    order = await orders.by_reference(visit.request.path_params["reference"])
    match form["do"]:
        case "ship":
            tracking = form["carrier"], form["number"], form["url"]
            await orders.ship(order.reference, visit.actor, *tracking)
        case "cancel":
            await orders.cancel(order.reference, visit.actor, form["reason"])
        case "refund":
            minor = amount(form["amount"], order.quote.currency)
            key = f"{form['nonce']}:{minor}"
            await orders.refund(order.reference, visit.actor, minor, key, form["reason"])
        case _:
            raise InvalidInput("The form did not say what to do. Reload the page.")
    return visit.done(form["do"])


def _search(visit: Visit) -> OrderSearch:
    # Checked here too, since an export cannot be refused once it has begun.
    return OrderSearch(one_line("search", visit.form["q"]), visit.form["status"])
