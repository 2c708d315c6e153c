"""From settings to a working shop, or to a message that names what is missing."""

import time
from collections.abc import Callable
from decimal import Decimal

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from store import demo
from store.aftersale.service import after_sale
from store.approvals.external import ExternalDecider
from store.approvals.review import WATCH, ApprovalReview
from store.approvals.service import Approvals
from store.approvals.watcher import Watcher
from store.catalog.indexing import ensure_indexed
from store.catalog.repository import catalog_currency
from store.catalog.search.finder import CatalogSearch
from store.catalog.service import Catalog
from store.checkout.carts import Carts
from store.checkout.platforms import PlatformCheckouts
from store.checkout.service import Checkouts
from store.connections import repository as synced
from store.connections.builtin import BuiltIn
from store.connections.connected import Connected
from store.connections.interface import Backend
from store.connections.offers import Offers
from store.connections.orders.opening import OrderOpening
from store.connections.sync import CatalogSync
from store.conversations.service import Conversations
from store.conversations.tasks import StoredTasks
from store.customers.service import Customers
from store.db import mail
from store.db.database import Database
from store.db.jobs import Worker
from store.db.schema import migrate
from store.db.signing_keys import SigningKeys
from store.errors import InvalidInput, SetupError
from store.following.books import Books
from store.following.service import ASK_PROVIDER, LOOK_INTO, ProviderWatch
from store.housekeeping import Housekeeping
from store.importing import import_catalog
from store.inventory.service import Inventory
from store.money import to_minor
from store.orders.outbox import Outbox
from store.orders.refunds import REFUND, Refunds
from store.orders.repository import as_corrected
from store.orders.service import Orders
from store.orders.subscribers import subscribers
from store.payments.ledger import Ledger
from store.payments.model import SETTLE, TAKING_PAYMENTS
from store.payments.provider import Provider, smallest_step
from store.payments.reports import Reporting
from store.payments.sandbox import Sandbox
from store.payments.service import Payments
from store.payments.settlement import Settlement
from store.settings.loading import SETTINGS_FILE
from store.settings.model import ApprovalService, ConnectionSettings, StoreSettings
from store.settings.rates import Rates, Tax
from store.shop import Shop
from store.staff.news import STAFF_NEWS, StaffNews
from store.staff.service import Staff
from store.staff.sessions import Sessions

SHOP_FILE, DEMO_FILE = "shop.db", "demo.db"


def open_database(settings: StoreSettings, file: str = SHOP_FILE) -> Database:
    """The merchant's own database, created or upgraded as needed."""
    if settings.database_url:
        url = settings.database_url.get_secret_value()
    else:
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"data_dir {settings.data_dir}: {error.strerror}.") from None
        url = f"sqlite:///{(settings.data_dir / file).resolve()}"
    db = Database(url)
    try:
        migrate(db)
    except DBAPIError as error:
        db.close()
        raise SetupError(f"The database cannot be opened: {error.orig}") from None
    return db


def is_demo(settings: StoreSettings) -> bool:
    """True until there is a shop.toml, a database URL or an imported catalog."""
    if SETTINGS_FILE.exists() or settings.database_url or settings.connection:
        return False
    if not (settings.data_dir / SHOP_FILE).exists():
        return True
    db = open_database(settings)
    try:
        return _stored_currency(db) is None
    finally:
        db.close()


def open_shop(
    settings: StoreSettings,
    *,
    on_loopback: bool = True,
    clock: Callable[[], float] = time.time,
    provider: Provider | None = None,
    approval_service: ApprovalService | None = None,
) -> Shop:
    """`on_loopback` says that no other machine can reach this process."""
    demo_shop = is_demo(settings)
    is_local = on_loopback and not settings.public_url
    approval_service = approval_service or ApprovalService.from_environment()
    if not is_local and (approval_service.api_url or "").startswith("http:"):
        raise SetupError("APPROVAL_API_URL must start with https:// outside local mode.")
    borrowed = () if demo_shop else _check_complete(settings, is_local)
    db = open_database(settings, DEMO_FILE if demo_shop else SHOP_FILE)
    try:
        if demo_shop and _stored_currency(db) is None:
            import_catalog(db, demo.FOLDER / "catalog.csv", currency="USD")
        if settings.connection:
            _check_synced(settings.connection, db)
        # The demo's products are in English, whatever it speaks.
        ensure_indexed(db, "en" if demo_shop else settings.language)
        currency = _currency(settings, db)
        rates = _rates(settings, currency, demo_shop, borrowed)
        if not (demo_shop or _is_trial(settings, is_local)):
            rates = _with_every_tax_named(rates)
        provider = provider or (Sandbox() if demo_shop else _provider(settings, currency))
        connected = (
            _connected(settings.connection, db, rates, clock) if settings.connection else None
        )
    except BaseException:
        db.close()
        raise

    backend: Backend = connected or BuiltIn(rates, clock)
    checkouts = Checkouts(db, rates, backend, clock, as_corrected)
    outbox = Outbox(subscribers(settings, is_local), clock)
    review = ApprovalReview(settings.approval, clock)
    settlement = Settlement(db, Ledger(outbox, review, clock), provider, backend, clock())
    name = settings.name or (demo.NAME if demo_shop else "Shop")
    seller = settings.seller.model_copy(update={"name": settings.seller.name or name})
    orders = Orders(db, clock, rates, Refunds(db, settlement, outbox), outbox, seller)
    external = ExternalDecider(approval_service) if approval_service.api_url else None
    approvals = Approvals(db, settlement, review, external, Watcher(db), approval_service.timeout)
    worker = Worker(db, clock)
    worker.handlers |= {
        SETTLE: settlement.run_job,
        TAKING_PAYMENTS: settlement.check_provider,
        REFUND: orders.refunds.run_job,
        WATCH: approvals.run_job,
    }
    if isinstance(provider, Reporting):
        watch = ProviderWatch(db, clock, provider, settlement, approvals, Books(orders.refunds))
        worker.handlers |= {ASK_PROVIDER: watch.ask, LOOK_INTO: watch.look_into}
    if settings.email or is_local:
        # A connected shop tells staff of its own orders.
        news = StaffNews(db, clock, tells_of_tests=is_local, tells_of_orders=not connected)
        worker.handlers[STAFF_NEWS] = news.run_job
    if connected:
        worker.handlers |= connected.jobs(orders, settings.public_url)
    return Shop(
        name=name,
        currency=currency,
        settings=settings,
        is_demo=demo_shop,
        is_local=is_local,
        borrowed=borrowed,
        db=db,
        clock=clock,
        provider=provider,
        connected=connected,
        catalog=Catalog(db, clock, CatalogSearch(settings.synonyms)),
        inventory=Inventory(db, clock, is_copy=bool(connected)),
        checkouts=checkouts,
        platforms=PlatformCheckouts(checkouts, Carts(checkouts)),
        payments=Payments(
            checkouts, settlement, settings.guest_held_units, settings.guest_failed_payments
        ),
        orders=orders,
        aftersale=after_sale(
            orders, settings, is_local, connected.was_paid_by if connected else None
        ),
        approvals=approvals,
        conversations=Conversations(db, clock),
        tasks=StoredTasks(db),
        staff=Staff(db, clock, Sessions(db, clock, is_local)),
        customers=Customers(db, clock, mail.folder(settings.data_dir)),
        signing_keys=SigningKeys(db, clock),
        housekeeping=Housekeeping(db, clock),
        worker=worker,
    )


def catalog_sync(
    settings: ConnectionSettings, db: Database, clock: Callable[[], float]
) -> CatalogSync:
    from store.connections.kinds import KINDS  # So that other shops do not wait for it to load.

    return CatalogSync(db, KINDS[settings.kind].open(settings), settings.url, clock)


def _connected(
    settings: ConnectionSettings, db: Database, no_rates: Rates, clock: Callable[[], float]
) -> Connected:
    sync = catalog_sync(settings, db, clock)
    offers = Offers(db, sync.remote, clock)
    opening = OrderOpening(db, clock, sync.remote.writer, offers) if sync.remote.writer else None
    with db.engine.connect() as connection:
        country = synced.profile(connection).country
    return Connected(settings, db, clock, no_rates, country, sync.remote, offers, sync, opening)


def _check_synced(settings: ConnectionSettings, db: Database) -> None:
    with db.engine.connect() as connection:
        state = synced.state(connection)
    if state is None or state.url != settings.url:
        raise SetupError(f"The catalog is not here yet. Run `shopkeeper connect {settings.url}`.")


def _is_trial(settings: StoreSettings, is_local: bool) -> bool:
    return is_local and settings.payment.provider in (None, "sandbox")


def _with_every_tax_named(rates: Rates) -> Rates:
    """Only the settings can stop a start. A class that an import brings stops just its products."""
    if not rates.tax.rates:
        return rates
    if gaps := rates.tax_gaps({rate.product_class for rate in rates.tax.rates}):
        raise SetupError(gaps)
    return rates.model_copy(update={"needs_named_tax": True})


def _check_complete(settings: StoreSettings, is_local: bool) -> tuple[str, ...]:
    """Returns the settings to borrow from the demo, which only a local trial may do."""
    connection = settings.connection
    needed = () if connection else ("tax",) if settings.pickup else ("shipping", "tax")
    unset = tuple(name for name in needed if getattr(settings, name) is None)
    if _is_trial(settings, is_local):
        return unset
    missing = list(unset)
    if settings.payment.provider is None and not (connection and connection.pay == "there"):
        missing.append("payment.provider")
    if not is_local and not settings.public_url:
        missing.append("public_url")
    if missing:
        raise SetupError(
            f"A shop that is public or takes real payments must set: {', '.join(missing)}."
            " The shop.toml that `shopkeeper init` writes has an example of each."
        )
    return ()


def _provider(settings: StoreSettings, currency: str) -> Provider:
    if settings.payment.provider != "stripe":
        return Sandbox()
    try:
        from store.payments.stripe.provider import Stripe  # An extra.
    except ModuleNotFoundError:
        raise SetupError('Stripe needs an extra: pip install ".[stripe]"') from None
    stripe = Stripe(settings.payment, settings.name or "Shop", currency)
    # A connected shop sends its own.
    if not (stripe.is_test or settings.email or settings.connection):
        raise SetupError(
            "A shop that takes live payments must email confirmations."
            " Set email.host and email.sender."
        )
    return stripe


def _stored_currency(db: Database) -> str | None:
    with db.engine.connect() as connection:
        return catalog_currency(connection)


def _currency(settings: StoreSettings, db: Database) -> str:
    stored = _stored_currency(db)
    if stored and settings.currency not in (None, stored):
        raise SetupError(
            f"The currency setting is {settings.currency}, but the catalog is priced in {stored}."
        )
    if currency := stored or settings.currency:
        return currency
    raise SetupError("The shop has no catalog yet. Run `shopkeeper import FILE` first.")


def _rates(
    settings: StoreSettings, currency: str, demo_shop: bool, borrowed: tuple[str, ...]
) -> Rates:
    values = {
        "currency": currency,
        "shipping": settings.shipping or (),
        "pickup": settings.pickup,
        "tax": settings.tax or Tax(),
        "discounts": settings.discounts,
    }
    if settings.connection:
        values |= {"shipping": (), "pickup": (), "tax": Tax(), "discounts": ()}
    if demo_shop:
        borrowed = tuple(name for name in values if not getattr(settings, name))
    if borrowed:
        lent = demo.rates(currency)
        values |= {name: getattr(lent, name) for name in borrowed}
    step = smallest_step(settings.payment.provider, currency)
    try:
        rates = Rates.model_validate(values | {"total_step": step})
    except ValidationError as error:
        raise SetupError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    for key, amount in (*rates.amounts(), ("approval.over", settings.approval.over or Decimal(0))):
        try:
            to_minor(amount, currency)
        except InvalidInput as error:
            raise SetupError(f"{key}: {error}") from None
    return rates
