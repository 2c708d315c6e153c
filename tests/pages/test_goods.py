"""Goods with conditions, and the ways in which a file reaches a running shop."""

import asyncio
from pathlib import Path

from aiohttp import web

from store.importing import import_catalog
from tests.pages.browsing import form_in, submits, text_of
from tests.pages.staffing import places, reads, refusal, signed_in
from tests.support import mail
from tests.support.servers import serving

AWKWARD = Path(__file__).parents[1] / "catalog" / "awkward"
LINK = "https://files.example/guide.pdf"


def saved(content):
    Path("goods.csv").write_bytes(content)
    return Path("goods.csv")


async def stocks(store, content):
    await asyncio.to_thread(
        import_catalog, store.shop.db, saved(content), currency="USD", update=True
    )


async def test_sizes_share_their_stock_and_a_limited_bowl_is_one_to_an_order(store, ada):
    await stocks(store, (AWKWARD / "woo_en_de.csv").read_bytes())
    await ada.adds("LIMIT")
    again = await ada.presses("add_to_checkout", product_id="LIMIT", quantity=1)
    assert "at most 1 in one order" in again.text
    await ada.buys("SHIRT-ROT:m", 2)
    [order] = await store.orders()
    assert order.quote.quantities == {"LIMIT": 1, "SHIRT-ROT:m": 2}
    assert await store.available("SHIRT-ROT:s") == 3


async def test_only_the_buyers_own_button_confirms_an_age(store, ada):
    await stocks(store, (AWKWARD / "grocer.csv").read_bytes())
    await ada.adds("red-wine-75cl")
    await ada.gives_details()
    reply = await ada.pays()
    assert (reply.status, await store.orders()) == ("requires_escalation", [])
    assert "age_confirmation_required" in reply.codes

    await submits(store, reply.checkout["continue_url"], "[name=age]")
    await ada.presses("start_payment")
    order = (await ada.pays()).order

    await signed_in(store)
    for page in (order["permalink_url"], f"/staff/orders/{order['label']}"):
        assert "confirmed being 18 or older" in await reads(store, page)


async def test_a_download_gives_its_link_only_while_it_is_paid_for(store, ada):
    await stocks(
        store,
        f"name,price,download link,requires shipping\nGuide,5,{LINK},\nScore,4,,no\n".encode(),
    )
    quoted = await ada.gets_a_quote("guide")
    assert (
        LINK not in f"{quoted.data}{(await store.http.get(quoted.checkout['continue_url'])).text}"
    )

    console, page = await places(await signed_in(store), items=("guide", "score"))

    assert any(LINK in mail.text(letter) for letter in await mail.arrives(store))
    receipt = await store.http.get(page)
    assert LINK in receipt.text
    assert "Score: nothing is shipped. The shop will send it to" in text_of(receipt)
    assert "Cancel" not in text_of(receipt)
    assert "Score: send it to" in await reads(store, console)
    [order] = await store.orders()
    await store.shop.orders.refund(order.reference, "sam", order.quote.total, "all")
    assert LINK not in (await store.http.get(page)).text


async def test_staff_hear_of_a_feeds_bad_row_and_its_item_stays(open_a_shop):
    good = (AWKWARD / "feed_skipped_row.csv").read_text().replace("4.5", "4")
    feed = [good]

    async def serve(request):
        return web.Response(text=feed[-1])

    site = web.Application()
    site.router.add_get("/feed", serve)
    async with serving(site) as url:
        store = await open_a_shop(feed={"url": f"{url}/feed", "every_hours": 1})
        import_catalog(
            store.shop.db, saved(good.encode()), currency="USD", may_retire=lambda *_: True
        )
        feed.append((AWKWARD / "feed_skipped_row.csv").read_text())
        await store.shop.worker.start_recurring("feed")
        await store.after(60)
        await signed_in(store)
        assert 'Row 3: The stock "4.5"' in await reads(store, "/staff/attention")
        assert await store.available("BOWL") == 4

        feed.append(good)
        await store.after(3700)
        assert await store.shop.staff.troubles() == []


async def uploads(store, content, **choices):
    form = form_in(await store.http.get("/staff/import"), "#file") | choices
    files = {"file": ("spring.csv", content)}
    return await store.http.post("/staff/import", data=form, files=files, follow_redirects=True)


async def test_staff_see_a_dry_run_and_apply_only_what_it_showed(store):
    stranger = await store.http.post("/staff/import", files={"file": ("a.csv", b"x")})
    assert "sign-in" in stranger.headers["location"]
    await signed_in(store)
    assert "[columns]" in refusal(await uploads(store, b"name,price,Promo\nMug,4,3\n"))
    assert "at most 20 MB" in refusal(await uploads(store, b"x" * (20 * 1024**2)))

    async def price():
        return (await store.shop.catalog.products("pot"))["pot"].variants[0].price

    before = await price()
    content = b"id,price\npot,77\n" + b" " * 1_100_000  # More than any other request may hold.
    shown = await uploads(store, content, scope="update")
    assert "to $77.00" in text_of(shown, "#report")
    assert await price() == before

    await store.shop.catalog.set_price("pot", 6000, None, "api")
    stale = await store.http.post("/staff/import", data=form_in(shown, "[name=id]"))
    assert ("has changed since" in refusal(stale), await price()) == (True, 6000)

    applied = await submits(store, "/staff/import", "[name=id]")
    assert ("spring.csv was imported" in text_of(applied), await price()) == (True, 7700)
