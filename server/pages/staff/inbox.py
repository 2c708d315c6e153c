"""What shoppers wait on staff for: messages, returns and exchanges."""

from starlette.responses import Response

from language.staff.orders import Notice
from server.pages.forms import Form, amount, whole_number
from server.pages.staff.console import Visit
from store.aftersale.returns import OnReturn
from store.errors import InvalidInput
from store.orders.model import Order


async def listing(visit: Visit) -> Response:
    after = visit.shop.aftersale
    return await visit.render(
        "staff/inbox.html",
        waiting=await after.inbox.listed(is_waiting=True),
        answered=await after.inbox.listed(is_waiting=False),
        orders=await after.returns.open(),
    )


async def detail(visit: Visit) -> Response:
    thread = await visit.shop.aftersale.inbox.get(visit.request.path_params["id"])
    banner = None
    if visit.form["done"] and thread.is_waiting:
        banner = Notice("The shopper has written again.", "warn")
    elif visit.form["done"]:
        banner = Notice("Answered." if thread.messages[-1].staff else "Closed without an answer.")
    return await visit.render(
        "staff/thread.html",
        thread=thread,
        exchanges=await visit.shop.staff.chat_before(thread),
        banner=banner,
    )


async def answer(visit: Visit) -> Response:
    inbox, form = visit.shop.aftersale.inbox, visit.form
    name, seen = visit.request.path_params["id"], whole_number("seen", form["seen"])
    if form["do"] == "close":
        await inbox.close(name, visit.actor, seen)
    else:
        await inbox.answer(name, visit.actor, form["message"], seen)
    return visit.done("answer")


async def work_on_return(visit: Visit, order: Order) -> Response:
    """The forms of a return, on its order's page. Each is named after the event that it makes."""
    returns, form = visit.shop.aftersale.returns, visit.form
    on = OnReturn(order.reference, form["of"], visit.actor, form["seen"])
    match form["do"]:
        case "return_accepted":
            await returns.accept(on, form["message"])
        case "return_declined":
            await returns.decline(on, form["message"])
        case "return_received":
            await returns.receive(on, *_counted(order, form))
        case "return_refunded":
            await returns.refund(on, amount(form["amount"], order.quote.currency))
        case "return_exchanged":
            await returns.send_replacement(on, form["carrier"], form["number"], form["url"])
        case _:
            raise InvalidInput("The form did not say what to do. Reload the page.")
    return visit.done(form["do"])


def _counted(order: Order, form: Form) -> tuple[dict[str, int], dict[str, int]]:
    """What arrived, and how much of that can be sold again."""
    arrived, restocked = {}, {}
    for line in order.quote.lines:
        fit, unfit = (
            whole_number(f"The quantity of {line.title}", form[f"{kind}.{line.id}"] or "0")
            for kind in ("fit", "unfit")
        )
        if fit:
            restocked[line.id] = fit
        if fit + unfit:
            arrived[line.id] = fit + unfit
    return arrived, restocked
