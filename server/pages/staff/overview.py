"""How the shop is doing."""

from starlette.responses import Response

from server.pages.staff.console import Visit
from store.orders.model import OrderSearch
from store.staff.figures import added_up

DAYS = 14
LATEST_ORDERS = 6


async def figures(visit: Visit) -> Response:
    shop = visit.shop
    days = await shop.staff.daily_figures(DAYS, shop.takes_test_payments)
    latest = await shop.orders.find(OrderSearch(), LATEST_ORDERS)
    return await visit.render("staff/overview.html", days=days, whole=added_up(days), orders=latest)
