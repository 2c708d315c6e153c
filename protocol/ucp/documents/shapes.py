"""The shapes of UCP's main documents. A member that differs among versions is `Json`."""

from typing import NotRequired, Required, TypedDict

from protocol import Json


class Total(TypedDict, total=False):
    type: Required[str]
    amount: Required[int]
    display_text: str


class UcpMessage(TypedDict, total=False):
    type: Required[str]
    code: Required[str]
    content: Required[str]
    severity: str
    path: str
    presentation: str


class Item(TypedDict):
    id: str
    title: str
    price: int
    image_url: NotRequired[str]
    sku: NotRequired[str]  # In the merchant's own webhook only.


class _Line(TypedDict):
    id: str
    item: Item
    totals: list[Total]


class LineItem(_Line):
    quantity: int


class OrderQuantity(TypedDict):
    original: int
    total: int
    fulfilled: int


class OrderLineItem(_Line):
    quantity: OrderQuantity
    status: str


class LineQuantity(TypedDict):
    id: str
    quantity: int


class Link(TypedDict):
    type: str
    url: str


class Discounts(TypedDict):
    codes: list[str]
    applied: list[Json]


class OrderLink(TypedDict):
    id: str
    label: str
    permalink_url: str


class _Priced(TypedDict):
    ucp: Json
    id: str
    currency: str
    totals: list[Total]
    messages: NotRequired[list[UcpMessage]]


class CartDocument(_Priced):
    line_items: list[LineItem]
    links: list[Link]
    buyer: NotRequired[Json]
    discounts: NotRequired[Discounts]
    continue_url: NotRequired[str]
    expires_at: NotRequired[str]


class CheckoutDocument(CartDocument):
    status: str
    fulfillment: NotRequired[Json]
    payment: NotRequired[Json]
    order: NotRequired[OrderLink]
    fingerprint: NotRequired[str]  # Over A2A, for `complete_checkout` to take.


class Adjustment(TypedDict):
    id: str
    type: str
    occurred_at: str
    status: str
    line_items: NotRequired[list[LineQuantity]]
    totals: NotRequired[list[Total]]
    amount: NotRequired[int]


class OrderFulfillment(TypedDict):
    expectations: list[Json]
    events: list[Json]


class OrderDocument(_Priced):
    label: str
    checkout_id: str
    permalink_url: str
    line_items: list[OrderLineItem]
    fulfillment: OrderFulfillment
    adjustments: list[Adjustment]


class ErrorDocument(TypedDict):
    ucp: Json
    messages: list[UcpMessage]
    continue_url: str


class ProfileDocument(TypedDict, total=False):
    ucp: Required[Json]
    keys: list[Json]
    signing_keys: list[Json]
    payment: Json
