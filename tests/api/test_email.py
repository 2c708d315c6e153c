import asyncio
import ssl
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from server.cli.doctor import CHECKS
from store.db import jobs
from store.errors import SetupError
from tests.api.platforms import LivePayments, Platform, whole
from tests.support.mail import parsed, text, written


class Mailbox:
    def __init__(self):
        self.answer, self.envelopes = "250 OK", []

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.answer

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        return "250 OK"


@pytest.fixture
def mailbox():
    return Mailbox()


@pytest.fixture
async def mail_server(mailbox):
    """Starts aiosmtpd on loopback, and returns the shop's settings for it."""
    async with AsyncExitStack() as stack:

        async def start(tls=None, **options):
            server = await asyncio.get_running_loop().create_server(
                lambda: SMTP(mailbox, hostname="mail", enable_SMTPUTF8=True, **options),
                "127.0.0.1",
                ssl=tls,
                port=0,
            )
            stack.callback(server.close)
            port = server.sockets[0].getsockname()[1]
            return {
                "host": "localhost",
                "port": port,
                "security": "none",
                "sender": "hi@example.com",
            }

        yield start


@pytest.fixture
def tls(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "mail.pem").write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "mail.pem")
    return context


async def test_in_local_mode_the_confirmation_is_written_to_a_folder(open_a_shop):
    store = await open_a_shop(name="Café Corner, and a name long enough to need folding " * 2)
    order = (await store.shopper().buys("pot", 2)).order

    await store.after()

    [message] = written()
    assert message["To"] == "mira@example.com"
    assert message["Subject"].startswith(f"[Test] Your order {order['label']} from Café Corner")
    for fact in (
        "2 x Iron Teapot: $49.00",
        "Total: $58.90",
        "12 Alder Lane",
        order["permalink_url"],
    ):
        assert fact in text(message)


async def test_a_shoppers_text_stays_text(open_to_platforms, mail_server, mailbox):
    store = await open_to_platforms(email=await mail_server(), provider=LivePayments())
    name = "Zoë\r\nBcc: eve@example.com\r\n.\r\n<b>"
    buyer = {"first_name": name, "email": "zoë@example.com"}
    rest = Platform(store.http)
    await rest.pays(await rest.call("create_checkout", **whole(oat=1) | {"buyer": buyer}))

    await store.after()

    [envelope] = mailbox.envelopes
    message = parsed(envelope.content)
    assert envelope.rcpt_tos == [message["To"]] == ["zoë@example.com"]
    assert (message["Bcc"], message.get_content_type()) == (None, "multipart/alternative")
    assert "Zoë Bcc: eve@example.com . <b>" in text(message)
    assert "eve@example.com . &lt;b&gt;" in text(message, "html")


async def test_a_public_shop_mails_no_test_order(open_to_platforms, mail_server, mailbox):
    store = await open_to_platforms(email=await mail_server())
    assert (await Platform(store.http).buys(oat=1))["status"] == "completed"

    await store.after()

    assert mailbox.envelopes == written() == []


async def test_a_busy_server_is_tried_again_and_an_unknown_recipient_is_not(
    open_a_shop, mail_server, mailbox
):
    store = await open_a_shop(email=await mail_server())
    await store.shopper().buys()
    for mailbox.answer in ("451 Later", "250 OK", "250 OK"):
        await store.after(10)
    mailbox.answer = "550 No mira@example.com here"
    order = (await store.shopper().buys()).order

    await store.after()

    [dead] = await store.shop.db.read(jobs.troubled)
    assert len(mailbox.envelopes) == 1
    assert dead.is_dead
    assert dead.last_error == (
        f"The email for order {order['label']} failed:"
        " the mail server refused the recipient with code 550."
    )


@pytest.mark.parametrize("security", ["starttls", "tls"])
async def test_the_password_goes_only_to_a_server_with_a_trusted_certificate(
    open_a_shop, mail_server, mailbox, tls, monkeypatch, security
):
    passwords = []

    def authenticate(server, session, envelope, mechanism, login):
        passwords.append(login.password)
        return AuthResult(success=True)

    options = {"tls": tls, "auth_require_tls": False} if security == "tls" else {"tls_context": tls}
    settings = await mail_server(authenticator=authenticate, **options)
    login = {"security": security, "username": "shop", "password": "secret"}
    store = await open_a_shop(email=settings | login)

    with pytest.raises(SetupError, match="certificate verify failed"):
        await CHECKS["Email"](store.services.settings, store.shop)
    assert passwords == []
    monkeypatch.setenv("SSL_CERT_FILE", "mail.pem")
    assert "takes mail from" in await CHECKS["Email"](store.services.settings, store.shop)
    await store.shopper().buys()
    await store.after()
    assert (passwords, len(mailbox.envelopes)) == ([b"secret"] * 2, 1)


async def test_live_payments_do_not_start_without_email(open_a_shop, stripe):
    live = {"secret_key": "sk_live_dummy", "publishable_key": "pk_live_dummy"}

    with pytest.raises(SetupError, match=r"Set email\.host and email\.sender"):
        await open_a_shop(payment=stripe.settings | live)
