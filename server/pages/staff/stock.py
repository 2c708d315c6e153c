"""Counting stock. One form holds every row, each with the figure that it showed."""

from starlette.responses import Response

from language.staff.orders import Notice
from server.pages.forms import Form, whole_number
from server.pages.staff.console import Visit
from store.catalog.model import Search
from store.errors import Conflict, InvalidInput, ShopError
from store.text import one_line

PAGE_SIZE = 20
NAMED_IN_BANNER = 10


async def listing(visit: Visit) -> Response:
    shop, text = visit.shop, one_line("search", visit.form["q"])
    skipped = whole_number("The page", visit.form["skip"] or "0")
    page = await shop.catalog.search(Search(text, offset=skipped, limit=PAGE_SIZE))
    variants = [variant for product in page.products for variant in product.variants]
    return await visit.render(
        "staff/stock.html",
        variants=variants,
        levels=await shop.inventory.levels([variant.id for variant in variants]),
        edited=_edited(visit.form),
        banner=await _saved(visit),
        next_skip=skipped + PAGE_SIZE if page.has_more else None,
    )


async def count(visit: Visit) -> Response:
    """Each row stands alone, so one that is refused costs no other."""
    form, inventory = visit.form, visit.shop.inventory
    if not (edited := _edited(form)):
        raise InvalidInput("No count was changed, so there was nothing to save.")
    levels, refusals = await inventory.levels(edited), []
    for variant_id, (seen, typed) in edited.items():
        name = f"The stock of {levels[variant_id].title if variant_id in levels else variant_id}"
        try:
            await inventory.count(
                variant_id, _figure(name, typed), visit.actor, seen=_figure(name, seen)
            )
        except ShopError as error:
            refusals.append(error)
    if refusals:
        kind = Conflict if isinstance(refusals[0], Conflict) else InvalidInput
        rest = ["The other counts are saved."] if len(refusals) < len(edited) else []
        raise kind(" ".join([*map(str, refusals), *rest]))
    named = list(edited)[:NAMED_IN_BANNER]
    return visit.done(str(len(edited)), saved=named, q=form["q"], skip=form["skip"])


def _edited(form: Form) -> dict[str, tuple[str, str]]:
    """By variant id, what was shown and what was typed over it."""
    ids = [name.removeprefix("count.") for name in form if name.startswith("count.")]
    rows = {key: (form[f"seen.{key}"], form[f"count.{key}"].strip()) for key in ids}
    return {key: (seen, typed) for key, (seen, typed) in rows.items() if typed != seen}


def _figure(name: str, text: str) -> int | None:
    return whole_number(name, text) if text else None


async def _saved(visit: Visit) -> Notice | None:
    ids = [one_line("id", text) for text in visit.request.query_params.getlist("saved")]
    if not ids:
        return None
    levels = await visit.shop.inventory.levels(ids[:NAMED_IN_BANNER])
    figures = " ".join(
        f"{level.title}: {'not tracked' if level.on_hand is None else level.on_hand}."
        for level in levels.values()
    )
    more = whole_number("The number saved", visit.form["done"]) - len(levels)
    return Notice(f"Saved. {figures}" + (f" And {more} more." if more > 0 else ""))
