"""Sending the confirmation over SMTP, or writing it to a folder when there is no mail server."""

import asyncio
import smtplib
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from email_validator import validate_email

from protocol.ucp.terms import Terms
from server.jobs.confirmation import confirmation
from store.db.jobs import AT_ONCE, GiveUp, Job, TryLater
from store.orders.outbox import announcement_in
from store.settings.model import EmailSettings, StoreSettings
from store.shop import Shop

TIMEOUT_SECONDS = 20

# Not the loop's own few threads, which sign-in and name look-ups need.
_senders = ThreadPoolExecutor(AT_ONCE, "mail")


def mail_folder(settings: StoreSettings) -> Path:
    return settings.data_dir / "mail"


@dataclass(frozen=True)
class Mailer:
    shop: Shop
    base_url: str

    async def run_job(self, job: Job) -> None:
        order = await self.shop.orders.by_token(announcement_in(job).order.token)
        email = self.shop.settings.email
        sender = on_the_wire(email.sender) if email else "shop@localhost"
        recipient = on_the_wire(order.buyer.email)
        message = confirmation(order, self.shop.name, sender, recipient, Terms(self.base_url))
        try:
            if email:
                loop = asyncio.get_running_loop()
                await loop.run_in_executor(_senders, _send, email, sender, recipient, message)
            else:
                file = mail_folder(self.shop.settings) / f"{order.reference}.eml"
                await asyncio.to_thread(_write, file, message)
        except OSError as error:
            failure = GiveUp if _is_final(error) else TryLater
            raise failure(
                f"The email for order {order.reference} failed: {cause(error)}."
            ) from None


@contextmanager
def connected(email: EmailSettings) -> Iterator[smtplib.SMTP]:
    """Encrypted and logged in, as the settings say. Every failure is an OSError."""
    smtp: smtplib.SMTP
    if email.security == "tls":
        context = ssl.create_default_context()
        smtp = smtplib.SMTP_SSL(email.host, email.port, timeout=TIMEOUT_SECONDS, context=context)
    else:
        smtp = smtplib.SMTP(email.host, email.port, timeout=TIMEOUT_SECONDS)
    with closing(smtp):
        if email.security == "starttls":
            smtp.starttls(context=ssl.create_default_context())
        smtp.ehlo_or_helo_if_needed()
        if email.username and email.password:
            smtp.login(email.username, email.password.get_secret_value())
        yield smtp
        with suppress(OSError):  # The mail has gone, and must not go again.
            smtp.quit()


def cause(error: OSError) -> str:
    """Never the server's own words, which quote addresses."""
    match error:
        case smtplib.SMTPAuthenticationError():
            return "the mail server refused email.username and email.password"
        case smtplib.SMTPSenderRefused():
            return f"the mail server refused email.sender with code {error.smtp_code}"
        case smtplib.SMTPRecipientsRefused():
            return f"the mail server refused the recipient with code {_recipient_code(error)}"
        case smtplib.SMTPResponseException():
            return f"the mail server answered with code {error.smtp_code}"
        case smtplib.SMTPNotSupportedError():
            return str(error).rstrip(".")
    return error.strerror or type(error).__name__


def _is_final(error: OSError) -> bool:
    return isinstance(error, smtplib.SMTPRecipientsRefused) and _recipient_code(error) >= 500


def _recipient_code(error: smtplib.SMTPRecipientsRefused) -> int:
    [(code, _)] = error.recipients.values()
    return code


def on_the_wire(address: str) -> str:
    """An international domain has an ASCII form, which every mail server takes."""
    if address.isascii():
        return address
    return validate_email(address, check_deliverability=False).ascii_email or address


def _send(email: EmailSettings, sender: str, recipient: str, message: bytes) -> None:
    with connected(email) as smtp:
        smtp.sendmail(sender, [recipient], message, () if message.isascii() else ("SMTPUTF8",))


def _write(file: Path, message: bytes) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.write_bytes(message)
