"""An order's page, where its buyer follows it, changes it and writes to staff."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from language.addresses import address_fields
from language.receipts import tax_rows
from language.say import Language
from language.seller import seller_lines
from protocol.order_forms import fields_of, request_in
from server.pages.forms import Form, read_form
from server.pages.rendering import Pages, see_other
from store.errors import NotFound, ShopError
from store.orders.corrections import details_of
from store.orders.model import Order

MOST_FIELDS = 1000  # Two for each line.


async def order_page(pages: Pages, request: Request) -> Response:
    """A link or a form only shows what would happen. It takes a POST with that fingerprint."""
    shop, form = pages.shop, await read_form(request, MOST_FIELDS)
    try:
        order = await shop.orders.by_token(request.path_params["token"])
    except NotFound:
        say = pages.language(request)
        missing = NotFound(say("There is no order at this link."))
        return pages.render("missing.html", missing, language=say)
    say = pages.language(request, order.language)
    is_post, here = request.method == "POST", f"/orders/{order.token}"
    try:
        if is_post and form["do"] == "write":
            await shop.aftersale.inbox.write_on_order(order, form["message"])
            return see_other(f"{here}#messages")
        if asked := request_in(form):
            if is_post and form["fingerprint"]:
                plan, _ = await shop.aftersale.changes.confirm(order, asked, form["fingerprint"])
                return see_other(f"{here}#messages" if plan.via_staff else here)
            plan = await shop.aftersale.changes.plan(order, asked)
            fields = fields_of(asked) | {"fingerprint": plan.fingerprint}
            return pages.render(
                "order/confirm.html", language=say, order=order, plan=plan, fields=fields
            )
    except ShopError as error:
        return await _as_it_stands(pages, await shop.orders.by_token(order.token), form, error, say)
    return await _as_it_stands(pages, order, form, None, say)


async def _as_it_stands(
    pages: Pages, order: Order, form: Form, error: ShopError | None, say: Language
) -> Response:
    after = pages.shop.aftersale
    if thread := await after.inbox.on_order(order):
        await after.inbox.mark_delivered(thread)
    return pages.render(
        "order.html",
        error,
        language=say,
        order=order,
        options=await after.changes.options(order),
        thread=thread,
        taxes=tax_rows(order.quote, say),
        seller=seller_lines(pages.shop.name, pages.shop.settings.seller, say),
        typed=form if error else {},
        details=details_of(order),
        address_fields=partial(address_fields, say=say),
    )
