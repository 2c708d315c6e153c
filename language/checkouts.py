"""Where a checkout stands, for every interface."""

from dataclasses import dataclass

from language.say import Language
from store.checkout.model import Checkout, Status


@dataclass(frozen=True, slots=True)
class Standing:
    title: str
    detail: str
    way_out: str = ""  # For a reader who is not on the checkout page.

    def __str__(self) -> str:
        return f"{self.detail} {self.way_out}".strip()


def standing(status: Status, say: Language) -> Standing:
    """For a checkout that is no longer open."""
    match status:
        case Status.PAYING:
            return Standing(
                say("Confirming your payment"),
                say("Your payment is being confirmed. Do not pay again."),
                say("Check back in a moment."),
            )
        case Status.CHALLENGED:
            return Standing(
                say("Your bank needs you to confirm"),
                say("Nothing is charged until you confirm this payment with your bank."),
                say("Confirm or withdraw it on the checkout page."),
            )
        case Status.IN_REVIEW:
            return Standing(
                say("Waiting for the shop’s approval"),
                say(
                    "Your order is waiting for the shop's approval."
                    " The amount is held on your card, not charged."
                ),
                say("You can withdraw it on the checkout page."),
            )
        case Status.COMPLETED:
            return Standing(say("Order placed"), say("This checkout has become an order."))
    return Standing(
        say("This checkout is closed"),
        say("This checkout is closed: it was canceled or has expired."),
        say("Add something to start a new one."),
    )


def total_so_far(checkout: Checkout, say: Language) -> str:
    quote = checkout.quote
    total = say.money(quote.total, quote.currency)
    if quote.is_tax_estimated and not (quote.tax_included or quote.shipping):
        return say(
            "Your basket comes to {goods} before shipping and tax, which depend on your address.",
            goods=say.money(quote.total - quote.tax, quote.currency),
        )
    if checkout.status is not Status.READY:
        return say("Your basket comes to {total} so far.", total=total)
    extras = []
    if quote.shipping and quote.is_pickup:
        extras.append(say("pickup ({option})", option=quote.shipping.title))
    elif quote.shipping:
        extras.append(say("{option} shipping", option=quote.shipping.title))
    extras += [say("tax")] if quote.tax else []
    if not extras:
        return say("Your total is {total}, ready to pay.", total=total)
    return say(
        "Your total is {total} with {extras}, ready to pay.", total=total, extras=say.all_of(extras)
    )


def consent_purposes(say: Language) -> dict[str, str]:
    return {
        "analytics": say("Use my visit to improve the shop"),
        "preferences": say("Remember my preferences"),
        "marketing": say("Send me news and offers"),
        "sale_or_sharing": say("Share my details with other companies"),
    }
