"""Exporting and erasing one person. Every form is a POST, so no address reaches a URL or a log."""

from starlette.responses import Response

from language.staff.customers import erased_notice, holdings_words
from language.staff.orders import Notice
from server.pages.rendering import PRIVATE
from server.pages.staff.console import Visit
from store.errors import InvalidInput

_PAGE = "staff/customers.html"


async def search(visit: Visit) -> Response:
    return await visit.render(_PAGE, held=None)


async def act(visit: Visit) -> Response:
    customers, form = visit.shop.customers, visit.form
    if form["do"] == "export":
        return Response(
            await customers.export(form["email"], visit.actor),
            headers=PRIVATE | {"Content-Disposition": 'attachment; filename="customer.json"'},
            media_type="application/json",
        )
    if form["do"] == "erase":
        if not form["sure"]:
            raise InvalidInput("Nothing was erased. Tick the box to confirm.")
        held = await customers.erase(form["email"], visit.actor, seen=form["seen"])
        return await visit.render(_PAGE, held=None, banner=Notice(erased_notice(held)))
    held = await customers.holdings(form["email"])
    return await visit.render(_PAGE, held=held, summary=holdings_words(held))
