"""The settings that the store owns."""

import os
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from babel import localedata
from pydantic import AfterValidator, EmailStr, Field, SecretStr, ValidationError, model_validator

from store.errors import SetupError
from store.money import is_currency
from store.settings.loading import PackageSettings, Section
from store.settings.rates import Amount, Discount, PickupPlace, ShippingZone, Tax


def _currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError(f'"{code}" is not an ISO 4217 code such as "USD".')
    return code.upper()


def _language(code: str) -> str:
    if not (code.isalpha() and len(code) <= 3 and localedata.exists(code.lower())):
        raise ValueError(f'"{code}" is not a language code such as "de", with no region.')
    return code.lower()


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("It must be a full address that starts with https://.")
    return url


def _origin(url: str) -> str:
    parts = urlsplit(_web_address(url))
    if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise ValueError("It must have no path, as in https://shop.example.")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _https(url: str) -> str:
    if not url.startswith("https://"):
        raise ValueError("It must start with https://.")
    return url


def shop_address(url: str) -> str:
    """Keys travel to it, so it is encrypted unless it is on this machine."""
    parts = urlsplit(_web_address(url))
    if parts.query or parts.fragment or parts.username:
        raise ValueError("It must be the shop's home page, as in https://shop.example.")
    _encrypted(url)
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _encrypted(url: str) -> str:
    return url if urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1") else _https(url)


WebAddress = Annotated[str, AfterValidator(_web_address)]
Origin = Annotated[str, AfterValidator(_origin)]
LinkKind = Literal["terms_of_service", "privacy_policy", "refund_policy", "shipping_policy", "faq"]


class PaymentSettings(Section):
    provider: Literal["sandbox", "stripe"] | None = None
    secret_key: SecretStr | None = None
    publishable_key: str | None = Field(None, pattern=r"^pk_")
    google_merchant_id: str | None = None
    api_url: WebAddress | None = None  # For a proxy or a stand-in in front of Stripe.

    @model_validator(mode="after")
    def _stripe_has_keys(self) -> Self:
        if self.provider == "stripe" and not (self.secret_key and self.publishable_key):
            raise ValueError("Stripe needs payment.secret_key and payment.publishable_key.")
        if self.provider is None and self.secret_key:
            raise ValueError('A secret_key is set: also set payment.provider = "stripe".')
        return self


class ApprovalSettings(Section):
    over: Amount | None = None
    quantity_over: int | None = Field(None, ge=0)
    tags: tuple[Annotated[str, AfterValidator(str.casefold)], ...] = ()
    # Card holds lapse after seven days, and the capture needs time to be retried.
    expires_hours: Decimal = Field(Decimal(24), gt=0, le=96)


class OrderSettings(Section):
    """What shoppers may ask for by themselves. Zero turns either window off."""

    change_minutes: int = Field(60, ge=0, le=525_600)
    return_days: int = Field(30, ge=0, le=3650)
    no_returns: tuple[Annotated[str, AfterValidator(str.casefold)], ...] = (
        "final-sale",
        "final sale",
    )  # Tags and categories.


class ApprovalService(Section):
    """The APPROVAL_* variables, whose names belong to the external service's contract."""

    api_url: WebAddress | None = None
    api_token: SecretStr | None = None
    poll_interval: float = Field(30, gt=0, allow_inf_nan=False)
    timeout: float = Field(600, gt=0, allow_inf_nan=False)

    @classmethod
    def from_environment(cls) -> Self:
        values = {name: os.environ.get(f"APPROVAL_{name.upper()}") for name in cls.model_fields}
        try:
            service = cls.model_validate({name: value for name, value in values.items() if value})
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            raise SetupError(f"APPROVAL_{str(problem['loc'][0]).upper()}: {cause}") from None
        if service.timeout <= service.poll_interval:
            raise SetupError("APPROVAL_TIMEOUT must be longer than APPROVAL_POLL_INTERVAL.")
        if service.api_token and not service.api_url:
            raise SetupError("APPROVAL_API_TOKEN is set, but APPROVAL_API_URL is not.")
        return service


class EmailSettings(Section):
    host: str = Field(pattern=r"^[\w.:-]+$")
    port: int = Field(587, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str | None = None
    password: SecretStr | None = None
    sender: EmailStr
    staff: tuple[EmailStr, ...] | None = None  # Who gets the shop's news. Unset, the sender does.

    @model_validator(mode="after")
    def _can_log_in_safely(self) -> Self:
        if bool(self.username) != bool(self.password):
            raise ValueError("Set both email.username and email.password, or neither.")
        if self.password and self.security == "none":
            raise ValueError('With security = "none" the password would travel unencrypted.')
        if self.password and not f"{self.username}{self.password.get_secret_value()}".isascii():
            raise ValueError("email.username and email.password must be ASCII.")
        return self


class Seller(Section):
    """The business behind the shop."""

    name: str = ""
    address: str = ""  # It may have several lines.
    tax_id: str = ""


class OrderWebhook(Section):
    """The merchant's own endpoint."""

    url: WebAddress
    token: SecretStr | None = None  # Sent as a bearer token.

    @model_validator(mode="after")
    def _is_encrypted(self) -> Self:
        _encrypted(self.url)
        return self


class ConnectionSettings(Section):
    """The shop that the merchant already runs."""

    kind: Literal["woocommerce", "shopify"]
    url: Annotated[str, AfterValidator(shop_address)]
    key: SecretStr | None = None
    secret: SecretStr | None = None
    storefront_token: SecretStr | None = None  # For Shopify.
    pay: Literal["there", "here"] = "there"
    test_orders: bool = False  # Send orders that were paid with test keys too.

    @model_validator(mode="after")
    def _may_pay_here(self) -> Self:
        if self.kind == "shopify" and self.pay == "here":
            raise ValueError('Shopify\'s terms require its own checkout, so pay must be "there".')
        return self


class StoreSettings(PackageSettings):
    name: str | None = None
    seller: Seller = Seller()
    public_url: Annotated[Origin, AfterValidator(_https)] | None = None
    links: dict[LinkKind, WebAddress] = Field(default_factory=dict)
    data_dir: Path = Path("shop-data")
    database_url: SecretStr | None = None
    currency: Annotated[str, AfterValidator(_currency)] | None = None
    connection: ConnectionSettings | None = None
    language: Annotated[str, AfterValidator(_language)] = "en"
    synonyms: tuple[tuple[str, ...], ...] = ()
    columns: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    shipping: tuple[ShippingZone, ...] | None = None
    pickup: tuple[PickupPlace, ...] = ()
    tax: Tax | None = None
    discounts: tuple[Discount, ...] = ()
    payment: PaymentSettings = PaymentSettings()
    approval: ApprovalSettings = ApprovalSettings()
    orders: OrderSettings = OrderSettings()
    email: EmailSettings | None = None
    order_webhook: OrderWebhook | None = None
    guest_held_units: int = Field(1000, ge=1)
    guest_failed_payments: int = Field(10, ge=1)  # In an hour.
