"""What a buyer is told about goods that need an age check or arrive by email."""

from dataclasses import dataclass

from language.say import Language
from store.orders.model import Order


@dataclass(frozen=True, slots=True)
class Download:
    text: str
    links: tuple[str, ...] = ()


def downloads(order: Order, say: Language) -> list[Download]:
    """A link is given only while its line stands paid for."""
    found = []
    for line in order.quote.lines:
        is_owed = line.id in order.kept and line.id in order.unrefunded and order.refundable
        if line.downloads is None or order.cancellation or not is_owed:
            continue
        if line.downloads and order.is_paid:
            found.append(Download(say("Download {title}:", title=line.title), line.downloads))
        elif line.downloads:
            text = say("{title}: its link appears on your order page once paid.", title=line.title)
            found.append(Download(text))
        elif line.id in order.unfulfilled:
            text = say(
                "{title}: nothing is shipped. The shop will send it to {email}.",
                title=line.title,
                email=order.buyer.email,
            )
            found.append(Download(text))
    return found


def age_confirmed(order: Order, say: Language) -> str:
    if not (age := order.quote.min_age):
        return ""
    return say("The buyer confirmed being {age} or older.", age=age)
