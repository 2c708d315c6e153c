"""Orders that wait for a decision, and those that have had one."""

from starlette.responses import Response

from language.staff.orders import VERDICTS, decision_notice
from server.pages.forms import whole_number
from server.pages.rendering import see_other
from server.pages.staff.console import Visit
from store.approvals.model import Decision, Verdict
from store.errors import InvalidInput

FIRST_TICKETS, ALL_TICKETS = 15, 1000
PAGE_SIZE = 25


async def queue(visit: Visit) -> Response:
    if visit.error and visit.form["reference"]:
        return await detail(visit)
    most = ALL_TICKETS if visit.form["all"] else FIRST_TICKETS
    return await visit.render(
        "staff/approvals.html", tickets=await visit.shop.approvals.pending(most)
    )


async def decide(visit: Visit) -> Response:
    """A reference names one frozen quote, so it is itself the fingerprint of what was shown."""
    form = visit.form
    if form["verdict"] not in (Verdict.APPROVED, Verdict.REJECTED, Verdict.CHANGES_REQUESTED):
        raise InvalidInput("Approve the order, reject it or request changes.")
    decision = Decision(Verdict(form["verdict"]), visit.actor, form["note"].strip())
    ticket = await visit.shop.approvals.decide(form["reference"], decision)
    return see_other(f"/staff/approvals/{ticket.reference}")


async def detail(visit: Visit) -> Response:
    """Every decision leads here, where a second click can find no other order's buttons."""
    approvals = visit.shop.approvals
    ticket = await approvals.ticket(
        visit.request.path_params.get("reference") or visit.form["reference"]
    )
    order = await approvals.order_of(ticket)
    return await visit.render(
        "staff/ticket.html",
        ticket=ticket,
        order=order,
        decision=await approvals.decision_on(ticket),
        banner=decision_notice(ticket, order),
    )


async def not_approved(visit: Visit) -> Response:
    skipped = whole_number("The page", visit.form["skip"] or "0")
    found = await visit.shop.approvals.not_approved(PAGE_SIZE + 1, skipped)
    return await visit.render(
        "staff/not_approved.html",
        tickets=found[:PAGE_SIZE],
        verdicts=VERDICTS,
        next_skip=skipped + PAGE_SIZE if len(found) > PAGE_SIZE else None,
    )
