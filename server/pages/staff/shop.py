"""How the shop is doing: its figures, its stock and its conversations."""

from starlette.responses import Response

from server.pages.forms import whole_number
from server.pages.staff.console import Visit
from store.catalog.model import Search
from store.orders.model import OrderSearch
from store.staff.figures import added_up
from store.text import one_line

DAYS = 14
LATEST_ORDERS = 6
PAGE_SIZE = 20


async def overview(visit: Visit) -> Response:
    shop = visit.shop
    days = await shop.staff.daily_figures(DAYS, shop.provider.is_test)
    latest = await shop.orders.find(OrderSearch(), LATEST_ORDERS)
    return await visit.render("staff/overview.html", days=days, whole=added_up(days), orders=latest)


async def stock_page(visit: Visit) -> Response:
    shop, text = visit.shop, one_line("search", visit.form["q"])
    skipped = whole_number("The page", visit.form["skip"] or "0")
    page = await shop.catalog.search(Search(text, offset=skipped, limit=PAGE_SIZE))
    variants = [variant for product in page.products for variant in product.variants]
    return await visit.render(
        "staff/stock.html",
        variants=variants,
        levels=await shop.inventory.levels([variant.id for variant in variants]),
        next_skip=skipped + PAGE_SIZE if page.has_more else None,
    )


async def count_stock(visit: Visit) -> Response:
    form, shop = visit.form, visit.shop
    count = whole_number("Stock", form["count"]) if form["count"].strip() else None
    seen = whole_number("Stock", form["seen"]) if form["seen"] else None

    await shop.inventory.count(form["id"], count, visit.actor, seen=seen)
    return visit.done("stock", q=form["q"], skip=form["skip"])
