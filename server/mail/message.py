"""A letter as a MIME message. Of what a shopper typed, only a checked address reaches a header."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email.charset import QP, Charset
from email.message import Message
from email.policy import compat32
from email.utils import formataddr, formatdate
from functools import cache
from typing import TYPE_CHECKING

from language.seller import policy_names, seller_lines
from server.mail.letter import Block, Figures, Letter, Link
from server.services import Services

if TYPE_CHECKING:
    from jinja2 import Template

# The default policy parses every header that it is given, at several times the cost of the rest.
_POLICY = compat32.clone(linesep="\r\n")
_UTF8 = Charset("utf-8")
_UTF8.body_encoding = QP


@dataclass(frozen=True, slots=True)
class Envelope:
    sender: str
    recipients: Sequence[str]
    message_id: str  # The same on every try, so that mail programs show a repeat once.


def laid_out(letter: Letter, envelope: Envelope, services: Services) -> bytes:
    shop, subject = services.shop, " ".join(letter.subject.split())
    if letter.is_test:
        subject = letter.say("[Test] {subject}", subject=subject)
    message = Message(_POLICY)
    message["From"] = formataddr((" ".join(shop.name.split()), envelope.sender))
    message["Subject"] = subject
    message["Date"] = formatdate(shop.clock())
    message["Message-ID"] = f"<{envelope.message_id}@{envelope.sender.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message["MIME-Version"] = "1.0"
    # Quoted-printable never holds "=_". Given no boundary, the library compiles a regex for one.
    message["Content-Type"] = 'multipart/alternative; boundary="=_letter"'
    body = [block for block in letter.blocks if block]
    footer = list(_footer(letter, services)) if letter.to else []
    html = _template().render(
        subject=subject,
        shop_name=shop.name,
        language=letter.say.locale.replace("_", "-"),
        color=services.settings.storefront.color,
        body=body,
        footer=footer,
    )
    text = "\n\n".join(map(_as_text, body))
    if footer:
        text += "\n\n-- \n" + "\n".join(map(_as_text, footer))
    for subtype, content in (("plain", text + "\n"), ("html", html)):
        part = Message(_POLICY)
        part["Content-Type"] = f"text/{subtype}"
        part.set_payload(content, _UTF8)
        message.attach(part)
    # An address may not be encoded as other text is: one outside ASCII travels as UTF-8.
    return ("To: " + ",\r\n ".join(envelope.recipients) + "\r\n").encode() + message.as_bytes()


def _footer(letter: Letter, services: Services) -> Iterator[Block]:
    settings, say = services.settings, letter.say
    lines = (*seller_lines(services.shop.name, settings.seller, say), settings.contact)
    yield "\n".join(filter(None, lines))
    yield from (Link(policy_names(say)[kind], url) for kind, url in settings.links.items())


def _as_text(block: Block) -> str:
    match block:
        case Link(label, url):
            return f"{label}: {url}"
        case Figures(rows):
            return "\n".join(f"{label}: {amount}" for label, amount in rows)
    return block


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader

    templates = Environment(
        loader=PackageLoader("server.mail"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return templates.get_template("letter.html")
