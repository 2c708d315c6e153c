"""What staff are told of the things that need their attention."""

from store.payments.model import Attempt, State


def stuck_payment_words(attempt: Attempt) -> tuple[str, str]:
    """What is wrong, and what to do about it."""
    if attempt.state is State.CAPTURE_FAILED:
        advice = "Cancel the order, or collect the money another way and mark it as paid."
        return "The payment could not be captured", advice
    advice = "The shop keeps asking, and holds the stock."
    return "The provider has not said whether it went through", advice
