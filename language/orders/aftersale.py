"""What a change to an order would do, what it did, and why it cannot be done."""

from collections.abc import Iterator

from language.addresses import address_in_a_line
from language.say import Language, sentences
from store.aftersale import errors
from store.aftersale.model import Change, Message, Plan, Thread
from store.errors import ShopError


def change_label(change: Change, say: Language) -> str:
    return {
        Change.CANCEL: say("Cancel the order"),
        Change.DROP: say("Take items off"),
        Change.SWAP: say("Swap an item"),
        Change.ADDRESS: say("Correct the address"),
        Change.RETURN: say("Return items"),
        Change.EXCHANGE: say("Exchange items"),
    }[change]


def confirm_label(plan: Plan, say: Language) -> str:
    if plan.via_staff or plan.change.is_after_shipping:
        return say("Send this request")
    if plan.change is Change.CANCEL:
        return say("Yes, cancel the order")
    return say("Confirm this change")


def wish(plan: Plan, say: Language) -> str:
    """What is asked for, with no promise."""
    items = ", ".join(f"{piece.quantity} × {piece.title}" for piece in plan.pieces)
    new = ", ".join(f"{p.quantity} × {p.replacement.title}" for p in plan.pieces if p.replacement)
    facts = {"reference": plan.reference, "items": items, "new": new}
    if plan.recipient and plan.address:
        parts = (
            plan.recipient.name,
            address_in_a_line(plan.address, say),
            plan.recipient.phone_number,
        )
        asked = say(
            "Send order {reference} to {place}.", place=", ".join(filter(None, parts)), **facts
        )
    else:
        asked = {
            Change.CANCEL: say("Cancel order {reference}: {items}.", **facts),
            Change.DROP: say("Take {items} off order {reference}.", **facts),
            Change.SWAP: say("On order {reference}, send {new} in place of {items}.", **facts),
            Change.RETURN: say("Return {items} from order {reference}.", **facts),
            Change.EXCHANGE: say("Exchange {items} from order {reference} for {new}.", **facts),
        }[plan.change]
    return sentences(asked, plan.reason and say('Reason: "{reason}".', reason=plan.reason))


def consequences(plan: Plan, say: Language) -> str:
    return sentences(*_consequences(plan, say))


def _consequences(plan: Plan, say: Language) -> Iterator[str]:
    amount = say.money(plan.refund, plan.currency)
    if plan.via_staff:
        yield say("I cannot change this order myself, so this goes to the shop's staff to decide.")
    elif plan.change is Change.RETURN:
        yield say(
            "If the shop accepts, it refunds {amount} once the items are back in good order."
            " That includes their share of tax and discounts, and no shipping.",
            amount=amount,
        )
    elif plan.change is Change.EXCHANGE:
        yield say(
            "If the shop accepts, you get the replacement once the items are back, at no charge."
            " If that has sold out by then, you get a refund."
        )
    elif plan.change in (Change.SWAP, Change.ADDRESS):
        yield say("The total stays the same.")
    else:
        if not plan.refund:
            yield say("There is nothing to refund.")
        elif plan.by_hand:
            yield say("The shop pays {amount} back to you directly.", amount=amount)
        else:
            yield say("{amount} goes back the way you paid.", amount=amount)
        yield say("This cannot be undone.")


def passed_on(say: Language) -> str:
    return say("Your request is with the shop's staff. The order has not changed yet.")


def message_words(message: Message, say: Language) -> str:
    return wish(message.plan, say) if message.plan else message.text


def handed_over(thread: Thread, sends_email: bool, say: Language) -> str:
    sent = say("Your message is with the shop's staff, who will answer here.")
    if not sends_email:
        return sent
    if thread.email:
        return sentences(sent, say("If you have left by then, the answer comes by email."))
    return sentences(sent, say("Give an email address to get the answer if you leave."))


def refusal(error: ShopError, say: Language) -> str | None:
    if words := _of_finding(error, say):
        return words
    words = _of_change(error, say)
    is_a_slip = error.code in ("invalid", "missing")
    return words and sentences(words, "" if is_a_slip else say("You can ask a person at the shop."))


def _of_finding(error: ShopError, say: Language) -> str | None:
    match error:
        case errors.WhichOrder(has_reference=True):
            return say("To find that order I need the email address that it was placed with.")
        case errors.WhichOrder():
            return say(
                "To find an order I need its reference and the email address that it was placed"
                " with. The reference is in your confirmation email."
            )
        case errors.NoSuchPair(is_connected=True):
            return say(
                "I could not find an order with that reference and email address. If both are"
                " right, the shop's order system may not be answering. Try again later, or ask"
                " for a person."
            )
        case errors.NoSuchPair():
            return say(
                "No order has that reference and email address. Check both, or ask for a person."
            )
        case errors.TooManyGuesses():
            return say("That is too many tries. Wait an hour, or ask for a person.")
        case errors.TooManyMessages():
            return say("That is too many messages for now. The shop has your earlier ones.")
        case errors.LinkSentAlready():
            return say(
                "This order is changed from its own link, which has been emailed already."
                " Look in your spam folder too."
            )
        case errors.CannotEmail(paid_there=True):
            return say(
                "This order was placed at the shop's own checkout. To change or return it, contact"
                " the shop through its website, or ask for a person here."
            )
        case errors.CannotEmail():
            return say(
                "This order is changed from its own link, which the shop cannot email."
                " You can ask a person at the shop."
            )
        case errors.EmptyMessage():
            return say("Write a message first.")
    return None


def _of_change(error: ShopError, say: Language) -> str | None:
    match error:
        case errors.TooLateToChange(reference):
            return say("The time for changing order {reference} is over.", reference=reference)
        case errors.AlreadyShipped(reference, is_pickup=True):
            return say(
                "Order {reference} has been picked up, so it cannot be changed or canceled.",
                reference=reference,
            )
        case errors.AlreadyShipped(reference):
            return say(
                "Order {reference} has been shipped, so it cannot be changed or canceled.",
                reference=reference,
            )
        case errors.NeedsStaff():
            return say("Only the shop's staff can make that change.")
        case errors.NothingChosen():
            return say("Choose at least one item.")
        case errors.NoSuchLine():
            return say("That item is not on this order.")
        case errors.AtMostLeft(title, 0):
            return say("{title} is already part of a return.", title=title)
        case errors.AtMostLeft(title, left):
            return say("{title}: choose from 1 to {most}.", title=title, most=left)
        case errors.DropChangesPrice():
            return say(
                "Without that, the shipping or a discount would change."
                " You can cancel the whole order and order again."
            )
        case errors.SameVariant(title):
            return say("The order already has {title}.", title=title)
        case errors.NotAVariant(title):
            return say("{title} can only be replaced by one of its own variants.", title=title)
        case errors.OtherPrice(title):
            return say(
                "{title} has another price, so it takes a new order."
                " What you bought can be taken off or returned.",
                title=title,
            )
        case errors.SameAddress():
            return say("The order already goes to that address.")
        case errors.NotShippedYet(title, is_pickup=True):
            return say("{title} has not been picked up yet, so it cannot be returned.", title=title)
        case errors.NotShippedYet(title):
            return say("{title} has not been shipped yet, so it cannot be returned.", title=title)
        case errors.NotReturnable(title):
            return say("{title} cannot be returned.", title=title)
        case errors.TooLateToReturn(title, days):
            return say.plural(
                "{title} could be returned for {count} day, and that is over.",
                "{title} could be returned for {count} days, and that is over.",
                days,
                title=title,
            )
        case errors.ReasonMissing():
            return say("Say why you are sending it back.")
    return None
