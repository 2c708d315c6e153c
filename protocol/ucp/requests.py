"""What platforms send, in any version. Only what the shop acts on is read."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from protocol.errors import ProtocolError
from store.basket import MAX_CODES, MAX_LINES

MAX_LOOKUP_IDS = 100


def _whole(number: object) -> object:
    return int(number) if isinstance(number, float) and number.is_integer() else number


Count = Annotated[int, Field(ge=1), BeforeValidator(_whole)]
Amount = Annotated[int, Field(ge=0, lt=2**53), BeforeValidator(_whole)]


class Body(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


B = TypeVar("B", bound=Body)


class Unit(Body):
    unit: str
    scale: int = 0


class Item(Body):
    id: str = Field(description="A variant's id, from the catalog.")
    quantity_unit: Unit | None = Field(None, description="Leave it out: items are sold whole.")


class LineItem(Body):
    item: Item
    quantity: Count


class Person(Body):
    first_name: str | None = None
    last_name: str | None = None
    full_name: str | None = Field(None, description="In UCP 2026-01-11, in place of the two names.")
    phone_number: str | None = None


class Buyer(Person):
    email: str | None = None
    consent: dict[str, Any] | None = None


class Destination(Person):
    id: str | None = None
    street_address: str | None = None
    extended_address: str | None = None
    address_locality: str | None = None
    address_region: str | None = None
    postal_code: str | None = None
    address_country: str | None = None


class Group(Body):
    selected_option_id: str | None = None


class Method(Body):
    id: str | None = None
    type: str | None = Field(None, description='"shipping", or "pickup" where it is offered.')
    destinations: list[Destination] | None = Field(None, max_length=50)
    selected_destination_id: str | None = None
    groups: list[Group] | None = Field(None, max_length=MAX_LINES)


class Fulfillment(Body):
    methods: list[Method] | None = Field(None, max_length=MAX_LINES)


class Discounts(Body):
    codes: list[str] | None = Field(None, max_length=MAX_CODES)


class Context(Body):
    currency: str | None = None
    language: str | None = None  # A BCP 47 tag.


class InContext(Body):
    context: Context | None = None


class Credential(Body):
    token: str | None = Field(None, repr=False)


class Card(Body):
    brand: str | None = None
    last_digits: str | None = None


class Instrument(Card):
    id: str | None = None
    display: Card | None = Field(None, description="In UCP 2026-01-11 its members are not nested.")
    handler_id: str | None = Field(None, description="The id of a handler in the checkout.")
    selected: bool | None = None
    credential: Credential | None = None


class Payment(Body):
    instruments: list[Instrument] | None = Field(None, max_length=50)
    selected_instrument_id: str | None = Field(None, description="In UCP 2026-01-11 only.")


class CartRequest(InContext):
    line_items: list[LineItem] = Field(max_length=MAX_LINES)
    buyer: Buyer | None = None
    discounts: Discounts | None = None


class CheckoutRequest(CartRequest):
    fulfillment: Fulfillment | None = None
    payment: Payment | None = Field(None, description="Notes the chosen card. It does not pay.")
    currency: str | None = Field(None, description="In UCP 2026-01-11. Later, use context.")


class NewCheckoutRequest(CheckoutRequest):
    line_items: list[LineItem] = Field(default_factory=list, max_length=MAX_LINES)
    cart_id: str | None = Field(None, description="Take the items and buyer from this cart.")


class CompleteRequest(Body):
    payment: Payment | None = None
    payment_data: Instrument | None = Field(None, description="In UCP 2026-01-11 only.")
    buyer: Buyer | None = Field(None, description="Only its consent is read.")


class PriceFilter(Body):
    """In the currency's minor unit."""

    min: Amount | None = None
    max: Amount | None = None


class Filters(Body):
    categories: list[str] | None = Field(None, max_length=100)
    price: PriceFilter | None = None


class Pagination(Body):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,6}$")
    limit: Count | None = None


class CatalogRequest(InContext):
    filters: Filters | None = None


class SearchRequest(CatalogRequest):
    query: str | None = None
    pagination: Pagination | None = None


class LookupRequest(CatalogRequest):
    ids: list[str] = Field(min_length=1, max_length=MAX_LOOKUP_IDS)


class Selection(Body):
    name: str
    label: str


class ProductRequest(CatalogRequest):
    id: str = Field(description="A product's or a variant's id.")
    selected: list[Selection] | None = Field(None, max_length=50)
    preferences: list[str] | None = Field(None, max_length=50)


def parse(model: type[B], body: bytes) -> B:
    """The refusal names the place and the rule, and never quotes what was sent."""
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    code = "request_too_large" if first["type"] == "too_long" else "invalid_request"
    raise ProtocolError(code, f"${path}: {first['msg']}.", status=400)
