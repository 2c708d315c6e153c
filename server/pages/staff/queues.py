"""What waits for a person: orders to approve, and payments or jobs in trouble."""

from starlette.responses import Response

from server.pages.staff.console import Visit
from store.approvals.model import Decision, Verdict
from store.errors import InvalidInput

FIRST_TICKETS, ALL_TICKETS = 15, 1000


async def approvals(visit: Visit) -> Response:
    most = ALL_TICKETS if visit.form["all"] else FIRST_TICKETS
    return await visit.render(
        "staff/approvals.html", tickets=await visit.shop.approvals.pending(most)
    )


async def decide(visit: Visit) -> Response:
    form = visit.form
    if form["verdict"] not in (Verdict.APPROVED, Verdict.REJECTED, Verdict.CHANGES_REQUESTED):
        raise InvalidInput("Approve the order, reject it or request changes.")
    decision = Decision(Verdict(form["verdict"]), visit.actor, form["note"].strip())
    await visit.shop.approvals.decide(form["reference"], decision)
    return visit.done(decision.verdict)


async def needing_attention(visit: Visit) -> Response:
    staff = visit.shop.staff
    return await visit.render(
        "staff/attention.html",
        payments=await staff.stuck_payments(),
        troubles=await staff.troubles(),
    )


async def resolve(visit: Visit) -> Response:
    dismiss = visit.form["action"] == "dismiss"
    return visit.done(await visit.shop.staff.resolve(visit.form["id"], visit.actor, dismiss))
