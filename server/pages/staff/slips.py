"""A packing slip. It goes in the parcel, so it is in the shopper's language, with no prices."""

from starlette.responses import Response

from language.addresses import address_lines
from language.seller import seller_lines
from language.shopper import language_of
from language.staff.orders import order_warning
from server.pages.staff.console import Visit
from store.errors import NotFound

NEXT = "next"  # All that is still to send, so that a slip can be printed before packing.


async def slip(visit: Visit) -> Response:
    shop, asked = visit.shop, visit.request.path_params
    order = await shop.orders.by_reference(asked["reference"])
    parcels = {parcel.id: parcel.lines for parcel in order.fulfilments}
    if order.can_ship:
        parcels[NEXT] = order.unfulfilled
    if asked["parcel"] not in parcels:
        raise NotFound(f"Order {order.reference} has no such parcel.")
    say, packed = language_of(order, shop), parcels[asked["parcel"]]
    return await visit.render(
        "staff/slip.html",
        say=say,
        order=order,
        number=list(parcels).index(asked["parcel"]) + 1,
        packed=[
            (line, packed[line.id])
            for line in order.quote.lines
            if line.id in packed and line.ships
        ],
        has_more=order.can_ship and asked["parcel"] != NEXT,
        seller=seller_lines(shop.name, shop.settings.seller, say),
        address=address_lines(order.delivery.address, say),
        warning=order_warning(order),
    )
