"""`shopkeeper doctor`: each check says what is right, or raises with how to fix it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from smtplib import SMTPSenderRefused

from rich.console import Console
from rich.text import Text

from agent.factory import build_agent, build_app
from agent.models.trial import try_out
from agent.models.vendors import configured_model, model_chain
from protocol.ucp.negotiation import pinned_profiles
from server.cli import google
from server.jobs import mail
from server.settings import Settings
from store import open_shop
from store.catalog.model import STANDARD_TAX
from store.connections.errors import ShopFailed
from store.connections.kinds import KINDS
from store.errors import SetupError, ShopError
from store.payments.provider import OutcomeUnknown
from store.settings.model import EmailSettings
from store.settings.rates import Discount, is_under
from store.shop import Shop

Check = Callable[[Settings, Shop], Awaitable[str]]


def doctor(*, for_google: bool = False) -> bool:
    console = Console(highlight=False, soft_wrap=True)

    def report(name: str, is_fine: bool, words: object) -> bool:
        mark = ("ok  ", "green") if is_fine else ("FIX ", "bold red")
        console.print(Text.assemble(mark, f" {name}: {words}"))
        return is_fine

    try:
        settings = Settings.load()
        pinned_profiles(settings)
        shop = open_shop(settings)
    except ShopError as error:
        return report("Set-up", False, error)

    async def run() -> bool:
        results = []
        for name, check in (_checks_for(shop) | (google.CHECKS if for_google else {})).items():
            try:
                results.append(report(name, True, await check(settings, shop)))
            except ShopError as error:
                results.append(report(name, False, error))
        await shop.aclose()
        return all(results)

    return asyncio.run(run())


def _checks_for(shop: Shop) -> dict[str, Check]:
    if not shop.connected:
        return CHECKS
    theirs = ("Rates", "Email", *(() if shop.payments.handlers else ("Payments",)))
    ours = {name: check for name, check in CHECKS.items() if name not in theirs}
    return ours | {"Connection": _connection}


async def _connection(settings: Settings, shop: Shop) -> str:
    assert shop.connected is not None
    remote, connection = shop.connected.remote, shop.connected.settings
    try:
        profile = await remote.profile()
        if profile.currency != shop.currency:
            raise SetupError(
                f"{remote.name} now sells in {profile.currency}, not {shop.currency}."
                " Connect again from a new folder or database."
            )
        await shop.connected.offers.check()
    except ShopFailed as error:
        raise SetupError(str(error)) from None
    minutes = int(shop.clock() - await shop.connected.synced_at()) // 60
    age = f"{minutes:,} minutes ago, and is kept in step only while the server runs"
    access = "accepts the keys" if connection.key or connection.storefront_token else "answers"
    return (
        f"{remote.name} {profile.version} {access}, and sells in {profile.currency}."
        f" The catalog was synced {age if minutes > 1 else 'just now'}."
        f" {KINDS[connection.kind].caveat(connection)}"
    ).strip()


async def _settings(settings: Settings, shop: Shop) -> str:
    if shop.is_demo:
        return "none yet, so this is the demo shop. `shopkeeper init` starts your own."
    if shop.borrowed:
        return f"valid for a local trial. Before you sell, set {' and '.join(shop.borrowed)}."
    return f"valid, for {settings.public_url or 'this machine only, until public_url is set'}."


async def _database(settings: Settings, shop: Shop) -> str:
    if troubled := await shop.worker.troubled():
        job = troubled[0]
        raise SetupError(
            f"{len(troubled)} background jobs keep failing, such as {job.kind}: {job.last_error}"
            " See /staff/attention."
        )
    return f"{shop.database_name}, with prices in {shop.currency}."


async def _rates(settings: Settings, shop: Shop) -> str:
    """Settings that are valid, but unlikely to be what was meant."""
    rates, classes = shop.checkouts.rates, await shop.catalog.tax_classes()
    doubts: list[str] = []
    if not (shop.is_demo or "tax" in shop.borrowed):
        # Shipping borrowed from the demo says nothing about where this shop sells.
        own = rates.model_copy(update={"shipping": settings.shipping or ()})
        doubts += filter(None, [own.tax_gaps(classes)])
    for rate in rates.tax.rates:
        if 0 < rate.percent < 1:
            doubts.append(f"Tax for {rate.place} is {rate.percent}%; for 19%, write percent = 19.")
        if rate.product_class not in (STANDARD_TAX, *classes):
            doubts.append(f'No product has the tax class "{rate.product_class}".')
    doubts += [f'"{d.title}" has ended.' for d in rates.discounts if d.has_ended(shop.clock())]
    doubts += await _unmatched(rates.discounts, shop)
    free = (rate for zone in rates.shipping for rate in zone.rates if not rate.price)
    doubts += [
        f'The rate "{title}" is shipped to the buyer\'s address. If they collect it from you,'
        " make it a [[pickup]] instead."
        for title in sorted({rate.title for rate in free if rate.sounds_like_pickup})
    ]
    if doubts:
        raise SetupError(" ".join(doubts))
    return "nothing looks mistyped."


async def _unmatched(discounts: Sequence[Discount], shop: Shop) -> list[str]:
    named = [(d.title, goods) for d in discounts for goods in d.named_goods if goods.is_narrowed]
    if not named:
        return []
    ids = await shop.catalog.known_ids([name for _, goods in named for name in goods.products])
    paths = await shop.catalog.labels("categories")
    tags = {tag.casefold() for tag in await shop.catalog.labels("tags")}
    return [
        f'"{title}" names the {kind} "{name}", which matches nothing on sale.'
        for title, goods in named
        for kind, name in (
            *(("product", name) for name in goods.products if name not in ids),
            *(("category", name) for name in goods.categories if not is_under(name, paths)),
            *(("tag", name) for name in goods.tags if name not in tags),
        )
    ]


async def _model(settings: Settings, shop: Shop) -> str:
    model = configured_model(settings)
    # This reads the policy folder, sets up the specialists and loads `adk_app`.
    build_app(build_agent(shop, settings, model), settings)
    if not (chain := model_chain(model, settings)):
        return "offline, which follows simple commands only. Set GOOGLE_API_KEY for Gemini."
    for one in chain:
        await try_out(one, settings.agent.call_seconds)
    return " ".join(f"{one.model} calls tools and follows a schema." for one in chain)


async def _payments(settings: Settings, shop: Shop) -> str:
    try:
        await shop.provider.check()
    except OutcomeUnknown as error:
        raise SetupError(f"{error}. Check payment.secret_key and the network.") from None
    return f"{shop.provider.name}, with {'test' if shop.provider.is_test else 'live'} payments."


async def _email(settings: Settings, shop: Shop) -> str:
    if settings.email is None:
        if shop.is_local:
            return f"not set, so confirmations are written to {mail.mail_folder(settings)}."
        return "not set. Test orders send no mail here, and live payments will need it."
    server = f"{settings.email.host} port {settings.email.port}"
    try:
        await asyncio.to_thread(_offer_sender, settings.email)
    except OSError as error:
        raise SetupError(f"{server}: {mail.cause(error)}. Check the email settings.") from None
    return f"{server} takes mail from {settings.email.sender}."


def _offer_sender(email: EmailSettings) -> None:
    """Goes as far as naming the sender, so nothing is sent."""
    with mail.connected(email) as smtp:
        code, words = smtp.mail(mail.on_the_wire(email.sender))
        if code != 250:
            raise SMTPSenderRefused(code, words, email.sender)


CHECKS: dict[str, Check] = {
    "Settings": _settings,
    "Database": _database,
    "Rates": _rates,
    "Model": _model,
    "Payments": _payments,
    "Email": _email,
}
