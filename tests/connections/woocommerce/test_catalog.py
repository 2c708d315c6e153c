from uuid import uuid4

from store.catalog.model import Search
from store.connections.sync import POLL_SECONDS


async def on_sale(store, *ids):
    return await store.shop.catalog.products(*ids)


async def test_a_product_is_searched_here_and_links_to_its_own_page(woo, connect, line):
    word = f"sencha{uuid4().hex[:6]}"
    drinks = await woo("POST", "products/categories", name=f"Tea & {word}")
    green = await woo("POST", "products/categories", name="Green", parent=drinks["id"])
    about = {"description": "<p>Grassy</p>[vc_row a=1]", "categories": [{"id": green["id"]}]}
    about["attributes"] = [
        {"name": name, "options": ["Uji", "Kyoto"], "visible": name == "Origin", "variation": False}
        for name in ("Origin", "Supplier")
    ]
    tea = await woo.lists(f"<b>{word}</b> &amp; Rice", "9.99", sale_price="7.49", **about)
    store = await connect()

    [found] = (await store.shop.catalog.search(Search(word))).products

    assert (found.title, found.description) == (f"{word} & Rice", "Grassy")
    assert found.category == f"Tea & {word} > Green"
    assert found.attributes == (("Origin", "Uji, Kyoto"),)
    assert found.url == (await woo("GET", f"products/{tea}"))["permalink"]
    assert [(v.price, v.list_price, v.available) for v in found.variants] == [(749, 999, None)]
    assert line.calls == []


async def test_only_what_a_cart_can_sell_is_listed(woo, connect):
    unlisted = [
        await woo.lists(status="draft"),
        await woo.lists(status="private"),
        await woo.lists(catalog_visibility="hidden"),
        await woo.lists(type="external"),
        await woo.lists(price=""),
    ]
    sold_out, backordered = await woo.lists(stock=0), await woo.lists(stock=0, backorders="notify")
    store = await connect()

    assert await on_sale(store, *unlisted) == {}
    assert (await store.available(sold_out), await store.available(backordered)) == (0, None)


async def test_the_shopper_chooses_an_any_colour_and_colours_share_their_stock(woo, connect):
    apron, small, large = await woo.lists_aprons(stock=5)
    store = await connect()
    ada = store.shopper()

    variants = (await on_sale(store, apron))[apron].variants
    await ada.adds(f"{large}:sky", 2)
    reply = await ada.adds(f"{large}:red")

    assert {v.id: (v.label, v.available) for v in variants} == {
        f"{small}:red": ("Small / Red", 5),
        f"{small}:sky": ("Small / Sky Blue", 5),
        f"{large}:red": ("Large / Red", 2),
        f"{large}:sky": ("Large / Sky Blue", 2),
    }
    assert reply.items == {f"{large}:sky": 2}
    assert "not enough stock (2 remaining)" in reply.text


async def test_a_poll_brings_sales_prices_titles_and_the_trash(woo, pot, connect):
    _, small, _ = await woo.lists_aprons(stock=5)
    renamed, trashed, word = await woo.lists(), await woo.lists(), f"kanne{uuid4().hex[:6]}"
    store = await connect()

    await woo.sells(pot, 2)
    await woo.sells(small)
    await woo.changes(pot, regular_price="26")
    await store.after(POLL_SECONDS)
    [teapot] = (await on_sale(store, pot))[pot].variants
    assert (teapot.price, teapot.available, await store.available(f"{small}:red")) == (2600, 3, 4)

    await woo.changes(renamed, name=word)
    await woo("DELETE", f"products/{trashed}")
    await store.after(POLL_SECONDS)
    assert [p.id for p in (await store.shop.catalog.search(Search(word))).products] == [renamed]
    assert await on_sale(store, trashed) == {}


async def test_an_erased_product_cannot_be_bought_and_goes_with_the_full_pass(woo, pot, connect):
    store = await connect()
    await woo("DELETE", f"products/{pot}", {"force": "true"})

    assert "was not found" in (await store.shopper().adds(pot)).text
    await store.after(store.shop.connected.remote.full_pass_seconds)
    assert await on_sale(store, pot) == {}


async def test_prices_are_those_that_the_shop_shows_not_those_entered(woo, connect):
    tea, (_, small, _) = await woo.lists(price="9.99"), await woo.lists_aprons()
    await woo.sets("tax", "tax_display_shop", "excl")
    try:
        found = await on_sale(await connect(), tea, f"{small}:red")
    finally:
        await woo.sets("tax", "tax_display_shop", "incl")

    assert sorted(product.variants[0].price for product in found.values()) == [839, 2521]
