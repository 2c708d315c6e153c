"""Sending email over SMTP, or writing it to a folder when there is no mail server."""

import asyncio
import smtplib
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from email_validator import validate_email

from server.mail.kinds import WRITERS
from server.mail.letter import Letter
from server.mail.message import Envelope, laid_out
from server.mail.orders import news_of
from server.services import Services
from store.db.jobs import AT_ONCE, GiveUp, Job, TryLater
from store.db.mail import folder, mail_in
from store.ids import reference
from store.orders.outbox import announcement_in
from store.orders.refunds import job_name
from store.orders.subscribers import confirms
from store.settings.model import EmailSettings, StoreSettings

TIMEOUT_SECONDS = 20

# Not the loop's own few threads, which sign-in and name look-ups need.
_senders = ThreadPoolExecutor(AT_ONCE, "mail")


def mail_folder(settings: StoreSettings) -> Path:
    return folder(settings.data_dir)


@dataclass(frozen=True)
class Mailer:
    services: Services

    async def tell_buyer(self, job: Job) -> None:
        news = announcement_in(job)
        order = await self.services.shop.orders.by_token(news.order.token)
        name = order.reference
        file = name if confirms(news.event) else f"{name}-{news.number}-{news.event.kind}"
        await self._post(news_of(self.services, order, news.event), job, order.reference, file)

    async def run_job(self, job: Job) -> None:
        mail = mail_in(job)
        letter = await WRITERS[mail.kind](self.services, **mail.facts)
        file = "-".join(filter(None, (mail.about, mail.kind, reference(job.key))))
        await self._post(letter, job, mail.about, file)

    async def _post(self, letter: Letter | None, job: Job, about: str, file_name: str) -> None:
        shop = self.services.shop
        email = shop.settings.email
        # Anyone can place a test order in any name, so a public shop mails none of them.
        if letter is None or ((letter.is_test or not email) and not shop.is_local):
            return
        sender = email.sender if email else "shop@localhost"
        staff = email.staff if email and email.staff is not None else (sender,)
        to = [on_the_wire(one) for one in (staff if letter.to is None else (letter.to,)) if one]
        if not to:
            return
        envelope = Envelope(on_the_wire(sender), to, job_name(job))
        message = laid_out(letter, envelope, self.services)
        try:
            if email:
                loop = asyncio.get_running_loop()
                await loop.run_in_executor(_senders, _send, email, envelope, message)
            else:
                # One small file, never synced: a thread would cost more than the work.
                _write(mail_folder(shop.settings) / f"{file_name}.eml", message)
        except OSError as error:
            failure = GiveUp if _is_final(error) else TryLater
            which = f"The email for order {about}" if about else "An email"
            raise failure(f"{which} failed: {cause(error)}.") from None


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
    return min(code for code, _ in error.recipients.values())


def on_the_wire(address: str) -> str:
    """An international domain has an ASCII form, which every mail server takes."""
    if address.isascii():
        return address
    return validate_email(address, check_deliverability=False).ascii_email or address


def _send(email: EmailSettings, envelope: Envelope, message: bytes) -> None:
    with connected(email) as smtp:
        options = () if message.isascii() else ("SMTPUTF8",)
        smtp.sendmail(envelope.sender, envelope.recipients, message, options)


def _write(file: Path, message: bytes) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.write_bytes(message)
