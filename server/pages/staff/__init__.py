"""The staff console."""

from starlette.routing import Route

from server.pages.rendering import Pages
from server.pages.staff import (
    approvals,
    attention,
    conversations,
    customers,
    importing,
    inbox,
    orders,
    overview,
    slips,
    stock,
)
from server.pages.staff.console import SIGN_OUT, UPLOADS, Console, no_such_page
from server.pages.staff.signing_in import sign_in_routes, sign_out


def staff_routes(pages: Pages) -> list[Route]:
    route = Console(pages).route
    return [
        *sign_in_routes(pages),
        route("/staff", overview.figures),
        route(SIGN_OUT, overview.figures, sign_out),
        route("/staff/orders", orders.listing),
        route("/staff/orders.csv", orders.export),
        route("/staff/orders/{reference}", orders.detail, orders.change),
        route("/staff/inbox", inbox.listing),
        route("/staff/inbox/{id}", inbox.detail, inbox.answer),
        route("/staff/orders/{reference}/slips/{parcel:path}", slips.slip),
        route("/staff/customers", customers.search, customers.act),
        route("/staff/approvals", approvals.queue, approvals.decide),
        route("/staff/approvals/not-approved", approvals.not_approved),
        route("/staff/approvals/{reference}", approvals.detail),
        route("/staff/attention", attention.listing, attention.resolve),
        route("/staff/stock", stock.listing, stock.count),
        route(UPLOADS, importing.page, importing.send),
        route("/staff/conversations", conversations.listing),
        route("/staff/conversations/wanted", conversations.wanted),
        route("/staff/conversations/{id}", conversations.detail),
        route("/staff/{unknown:path}", no_such_page),
    ]
