"""Finding and reading what shoppers and the agent said."""

from typing import get_args

from starlette.responses import Response

from server.pages.forms import whole_number
from server.pages.staff.console import Visit
from store.conversations.model import WantKind

PAGE_SIZE = 20
MOST_WANTED = 50  # Of each kind.


async def listing(visit: Visit) -> Response:
    skipped = whole_number("The page", visit.form["skip"] or "0")
    found = await visit.shop.conversations.recent(PAGE_SIZE + 1, skipped, visit.form["q"])
    return await visit.render(
        "staff/conversations.html",
        conversations=found[:PAGE_SIZE],
        next_skip=skipped + PAGE_SIZE if len(found) > PAGE_SIZE else None,
    )


async def wanted(visit: Visit) -> Response:
    found = await visit.shop.conversations.wanted()
    by_kind = {k: [d for d in found if d.kind == k][:MOST_WANTED] for k in get_args(WantKind)}
    return await visit.render("staff/wanted.html", wanted=by_kind)


async def detail(visit: Visit) -> Response:
    conversations, conversation_id = visit.shop.conversations, visit.request.path_params["id"]
    return await visit.render(
        "staff/conversation.html",
        id=conversation_id,
        exchanges=await conversations.exchanges(conversation_id),
        shopper=await conversations.shopper(conversation_id),
    )
