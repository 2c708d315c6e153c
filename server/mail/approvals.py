"""What the shopper is told when an order that waited for approval is not placed."""

from language.errors import describe
from language.orders.status import trial_notice
from language.shopper import language_of
from protocol.ucp.terms import Terms
from server.mail.letter import Block, Letter, Link
from server.services import Services
from store.checkout.model import Access
from store.errors import NotFound
from store.payments.model import State


async def not_approved(services: Services, attempt_id: str, token: str) -> Letter | None:
    try:
        checkout = await services.shop.checkouts.get(Access("token", token))
    except NotFound:
        return None
    attempt = await services.shop.payments.attempt(attempt_id)
    # A shopper who has paid again since has seen the answer.
    if attempt.ending is None or checkout.attempt_id not in (None, attempt_id):
        return None
    say, name = language_of(attempt.purchase, services.shop), attempt.reference
    blocks: list[Block] = [
        describe(attempt.ending, say),
        say("The hold on your card is released. Your bank may take some days to show it.")
        if attempt.state is State.CLOSED
        else say("The hold on your card is being released."),
        trial_notice(say) if attempt.is_test else "",
    ]
    subject = say("Your order {reference} was not placed", reference=name)
    if not (attempt.cancels_checkout or checkout.status.is_finished):
        subject = say("Your order {reference} needs changes", reference=name)
        url = Terms(services.base_url).checkout_url(checkout)
        blocks.append(Link(say("Go back to your checkout"), url))
    return Letter(attempt.purchase.buyer.email, say, subject, blocks, attempt.is_test)
