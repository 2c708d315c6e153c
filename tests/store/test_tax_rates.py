import asyncio
from pathlib import Path

import pytest

from server.cli.doctor import doctor
from store.errors import SetupError
from store.importing import import_catalog
from tests.support.shops import PUBLIC

BOOKS = "name,price,tax class\nAtlas,10.00,books\n"


def import_books(store):
    Path("books.csv").write_text(BOOKS)
    import_catalog(store.shop.db, Path("books.csv"), currency="USD", may_retire=lambda *_: True)


async def test_a_public_shop_sells_no_class_that_it_has_no_rate_for(open_a_shop):
    store = await open_a_shop(**PUBLIC)
    import_books(store)

    quote = await store.shopper().gets_a_quote("atlas")

    assert (quote.status, quote.codes) == ("incomplete", ["item_unavailable"])
    assert "tax" not in quote.totals
    assert await open_a_shop(**PUBLIC, tax={})


async def test_such_a_class_stops_no_restart_and_staff_are_told(open_a_shop):
    import_books(await open_a_shop(**PUBLIC))

    store = await open_a_shop(**PUBLIC)
    await store.shop.worker.start_recurring("tax_classes")
    for _ in range(3):
        await store.after(60)

    [trouble] = await store.shop.staff.troubles()
    assert 'no rate for the class "books"' in trouble.error
    ada = store.shopper()
    await ada.gets_a_quote("atlas")
    assert not (await ada.pays()).order


async def test_an_unclear_rate_is_refused_before_any_product_has_its_class(open_a_shop):
    rates = [{"place": "*", "percent": 20}, {"place": "US-OR", "percent": 2}]
    books = {"place": "US", "product_class": "books", "percent": 5}

    with pytest.raises(SetupError, match='the class "books" in "US-OR"'):
        await open_a_shop(**PUBLIC, tax={"rates": [*rates, books]})


async def test_a_public_shop_sells_to_no_country_that_it_has_no_rate_for(open_a_shop):
    with pytest.raises(SetupError, match='no rate for the place "US"'):
        await open_a_shop(**PUBLIC, tax={"rates": [{"place": "DE", "percent": 19}]})
    ada = (await open_a_shop(**PUBLIC)).shopper()
    await ada.adds("ebook")

    abroad = await ada.presses(
        "update_customer_details", email="ada@example.com", address_country="FR"
    )

    assert (abroad.status, abroad.codes) == ("incomplete", ["address_undeliverable"])


async def test_doctor_names_a_missing_rate_during_a_trial(store, shop_database_url, capsys):
    import_books(store)
    text = f'database_url = "{shop_database_url}"\n[tax]\nrates = [{{place = "*", percent = 19}}]'
    await asyncio.to_thread(Path("shop.toml").write_text, text)

    assert not await asyncio.to_thread(doctor)
    assert 'no rate for the class "books"' in capsys.readouterr().out
