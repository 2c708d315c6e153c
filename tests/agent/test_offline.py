from contextlib import closing

import pytest

from constants import PRODUCT_RESULTS_KEY
from store.importing import import_catalog
from store.opening import open_database
from store.settings.model import StoreSettings
from tests.support.databases import shared

SHIP = "ship to Mira Okafor, 12 Alder Lane, Portland, OR 97201, US, email mira@example.com"


async def test_a_newcomer_can_shop_in_plain_commands(ada):
    assert [p["productID"] for p in (await ada.says("show me teapots")).products] == ["pot"]
    assert (await ada.says("add two of the first one")).items == {"pot": 2}
    assert (await ada.says("Make it three.")).items == {"pot": 3}
    assert (await ada.says("add oat cookies to my cart")).items == {"pot": 3, "oat": 1}
    assert (await ada.says("remove the teapot")).items == {"oat": 1}
    assert (await ada.says("add a knife")).items == {"oat": 1, "knife": 1}
    await ada.says("set the knife to zero")
    assert (await ada.says(SHIP)).status == "ready_for_complete"
    assert (await ada.says("use express shipping")).totals["fulfillment"] == 1500
    assert (await ada.says("use code ten")).totals["items_discount"] == -50
    assert "ready to pay" in (await ada.says("check out")).text


async def test_it_adds_a_variant_only_when_one_is_named(store, ada):
    await store.imports(stock={"apron:small": 0})
    await ada.says("show me aprons")

    assert "sold out" in (await ada.says("add the first one in small")).text
    await store.imports(stock={"apron:small": 4})
    await ada.says("show me aprons")
    for unclear in ("add two of the first one", "add the first one in red"):
        reply = await ada.says(unclear)
        assert reply.text.startswith("Nothing was added. Choose from Small and Large for Linen")
    await ada.says("54 cm")
    assert "empty" in (await ada.looks()).text

    await ada.says("show me aprons")
    assert (await ada.says("add two of the first one in large")).items == {"apron:large": 2}
    assert (await ada.says("add a small linen apron")).items == {"apron:large": 2, "apron:small": 1}


@pytest.mark.parametrize(
    "words",
    ["add chocolate", "add a chocolate", "add two cookies", "add 54 cm teapot", "add an apron"],
)
async def test_part_of_a_title_gets_cards_and_adds_nothing(ada, words):
    reply = await ada.says(words)

    assert reply.text.startswith("Nothing was added.")
    assert list(reply.data) == [PRODUCT_RESULTS_KEY]
    assert reply.products


async def test_an_unclear_change_shows_the_basket_and_changes_nothing(ada):
    await ada.adds("oat", 3)
    replies = [await ada.says(words) for words in ("remove one", "remove 2 oat cookies")]
    await ada.adds("choc")
    replies += [await ada.says(words) for words in ("remove the cookies", "make it five")]

    assert all(reply.text.startswith("Nothing was changed.") for reply in replies)
    assert replies[-1].items == {"oat": 3, "choc": 1}


async def test_it_searches_for_whatever_it_does_not_follow(ada):
    for words in ("cookies", "what cookies do you have?"):
        assert {card["productID"] for card in (await ada.says(words)).products} == {"oat", "choc"}
    await ada.adds("oat")
    assert "$5.49 so far" in (await ada.says("what's my total?")).text


@pytest.mark.parametrize("place", ["Portland, OR, 97201", "Portland,, OR 97201", "OR 97201"])
async def test_an_address_that_it_cannot_read_goes_to_the_form(ada, place):
    await ada.adds("oat")

    reply = await ada.says(f"ship to Mira Okafor, 12 Alder Lane, {place}, US")

    assert reply.text.startswith("Nothing was saved. Use the form")
    assert "destinations" not in reply.checkout["fulfillment"]["methods"][0]


@pytest.mark.parametrize("between", ["", "add the first one", "show my basket", "a button"])
async def test_more_turns_the_page(ada, between):
    first = await ada.says("browse")
    if between:
        await (ada.adds("oat") if between == "a button" else ada.says(between))
    second = await ada.says("show me more")

    assert len({card["productID"] for card in first.products + second.products}) == 7


async def test_more_after_the_last_page_does_not_deny_what_was_shown(ada):
    await ada.says("show me cookies")
    reply = await ada.says("more")

    assert "no more matches" in reply.text
    assert "nothing like that" not in reply.text


async def test_more_goes_on_from_a_button_however_long_ago_it_was_pressed(ada):
    first = await ada.presses("search_shopping_catalog", sort="price_asc")
    for _ in range(7):
        await ada.says("show my basket")
    second = await ada.says("more")
    by_button = await ada.presses("search_shopping_catalog", sort="price_asc", page=2)

    assert second.products == by_button.products != first.products
    assert second.text.startswith("Here is the last match.")


async def test_a_page_past_the_last_says_that_there_are_no_more(ada):
    reply = await ada.presses("search_shopping_catalog", query="cookies", page=2)

    assert reply.text.startswith("There are no more matches.")


async def test_express_shipping_before_an_address_says_what_is_needed(ada):
    await ada.adds("oat")

    assert "an address" in (await ada.says("use express shipping")).text


async def test_what_it_can_neither_follow_nor_find_gets_a_list_of_what_it_can(ada):
    reply = await ada.says("don't order yet")

    assert "not a language model" in reply.text
    assert "show me" in reply.text
    assert reply.products == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            "Mira Okafor, 12 Alder Lane, Apt 4, Portland, Oregon 97201, USA",
            "12 Alder Lane|Apt 4|Portland|OR|97201|US",
        ),
        ("Jo Weber, Hauptstr. 5, 10115 Berlin, Germany", "Hauptstr. 5|Berlin|10115|DE"),
        ("Al Reed, 1 High St, Leeds, LS1 4DY, uk", "1 High St|Leeds|LS1 4DY|GB"),
        ("12 Alder Lane, Portland, OR 97201", "12 Alder Lane|Portland|OR|97201"),
    ],
)
async def test_it_reads_addresses_without_adding_to_them(ada, words, expected):
    await ada.adds("oat")

    reply = await ada.says(f"ship to {words}")

    [destination] = reply.checkout["fulfillment"]["methods"][0]["destinations"]
    assert "|".join(list(destination.values())[2:]) == expected


async def test_the_readmes_commands_buy_from_a_real_export(open_a_shop, shop_database_url):
    with closing(open_database(StoreSettings(database_url=shop_database_url))) as db:
        import_catalog(db, shared("catalogs/shopify/bicycles.csv"), currency="USD")
    ada = (await open_a_shop()).shopper()

    for command in ("show me helmets", "add two of the first one", SHIP, "check out"):
        await ada.says(command)
    receipt = await ada.pays()

    assert (receipt.status, list(receipt.items.values())) == ("completed", [2])
