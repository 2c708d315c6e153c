"""Payments and jobs in trouble."""

from starlette.responses import Response

from language.staff.attention import stuck_payment_words
from language.staff.orders import retry_notice, trouble_words
from server.pages.forms import whole_number
from server.pages.staff.console import Visit
from store.ids import REFERENCE


async def listing(visit: Visit) -> Response:
    staff = visit.shop.staff
    if visit.error or visit.form["done"]:
        return await _outcome(visit)
    return await visit.render(
        "staff/attention.html",
        payments=[(stuck, *stuck_payment_words(stuck)) for stuck in await staff.stuck_payments()],
        troubles=[(trouble, *trouble_words(trouble)) for trouble in await staff.troubles()],
    )


async def resolve(visit: Visit) -> Response:
    dismiss = visit.form["action"] == "dismiss"
    trouble = await visit.shop.staff.resolve(visit.form["id"], visit.actor, dismiss)
    return visit.done(trouble.id, about=trouble.about, failures=str(trouble.failures))


async def _outcome(visit: Visit) -> Response:
    """On a page of its own, where a second click can find no other row's button."""
    form, banner = visit.form, None
    if not visit.error:
        left = (
            trouble for trouble in await visit.shop.staff.troubles() if trouble.id == form["done"]
        )
        about = form["about"] if REFERENCE.fullmatch(form["about"]) else ""
        banner = retry_notice(about, whole_number("Failures", form["failures"]), next(left, None))
    return await visit.render("staff/resolved.html", banner=banner)
