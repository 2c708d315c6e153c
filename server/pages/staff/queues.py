"""What waits for a person: orders to approve, and payments or jobs in trouble."""

from starlette.responses import Response

from server.pages.staff.console import Visit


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
