import random
from types import SimpleNamespace

from pyroaring import BitMap

from store.catalog.search.tally import Tally
from store.connections.indexing import set_prices
from store.demo import FOLDER
from store.importing import import_catalog

SHOP = """\
name,price,sale_price,stock,category,description,size
Ada dress,50,,0,Dresses,,Small
Ada dress,50,,5,Dresses,,X-Small
Ada dress,20,,5,Dresses,,Large
Long linen summer dress,60,,5,Dresses,,S
Long linen summer dress,90,70,5,Dresses,,M
Dress hanger,2,,5,Storage,,
Sea salt,3,,5,Food,,
Night shorts,40,30,5,Clothing,Reflective,Light Blue
Front light,25,,5,Lights,,
Rear light,15,,0,Lights,,
"""
ADA, LINEN = "Ada dress", "Long linen summer dress"


def test_stock_counts_for_the_size_that_was_asked_for(merchant):
    merchant.imports(SHOP)
    assert merchant.finds("dress")[:2] == [ADA, LINEN]
    assert merchant.finds("dress small") == [LINEN, ADA]
    assert merchant.finds("dress small", in_stock_only=True) == [LINEN]
    assert merchant.finds("dress extra small", in_stock_only=True) == [ADA]


def test_sale_asks_for_reduced_prices_and_is_never_salt(merchant):
    merchant.imports(SHOP)
    assert set(merchant.finds("sale")) == {LINEN, "Night shorts"}
    assert merchant.finds("sale") == merchant.finds(on_sale_only=True)
    [dress] = merchant.searches("dresses on sale").products
    assert (dress.variants[0].label, dress.variants[0].price) == ("M", 7000)
    assert merchant.finds("dress small", on_sale_only=True) == []
    assert merchant.finds("lights for sale")[0] == "Front light"
    merchant.imports("name,price\nSea salt,3\n", may_retire=lambda *_: True)
    assert merchant.finds("sale") == merchant.finds("malt") == []
    assert merchant.finds("slat") == ["Sea salt"]


def test_the_thing_named_beats_words_in_a_description(reader):
    reader.imports(SHOP)
    for text in ("lights reflective", "reflective lights"):
        page = reader.searches(text)
        assert [p.title for p in page.products] == ["Front light", "Rear light", "Night shorts"]
        assert page.partial
    assert not reader.searches("reflective shorts").partial


def test_butter_is_butter_and_peanut_butter_is_not(reader):
    import_catalog(reader.db, FOLDER / "catalog.csv", currency="USD")
    assert reader.finds("butter")[0] == "Salted Butter"
    assert reader.finds("peanut butter")[:2] == ["Peanut Butter", "Peanut Butter Cookies"]


def test_the_cheapest_dress_is_a_dress_in_the_size_asked_for(merchant):
    merchant.imports(SHOP)

    def offers(text, sort):
        return [(p.title, p.variants[0].price) for p in merchant.searches(text, sort=sort).products]

    assert offers("dress", "price_asc") == [(ADA, 2000), (LINEN, 6000)]
    assert offers("dress", "price_desc") == [(LINEN, 7000), (ADA, 5000)]
    assert offers("dress small", "price_desc")[0] == (LINEN, 6000)
    assert offers("lights", "price_asc") == [("Front light", 2500), ("Rear light", 1500)]


def test_sorting_covers_every_match_at_the_prices_of_this_moment(merchant):
    prices = random.Random(1).sample(range(10, 900), 150)
    # Every third has a sale that is over, so its lowest price on record no longer holds.
    rows = (
        f"m{n}\tMug {n}\t{price} USD\tin stock\t"
        + ("\t" if n % 3 else "1 USD\t2020-01-01T00:00Z/2020-02-01T00:00Z")
        for n, price in enumerate(prices)
    )
    header = "id\ttitle\tprice\tavailability\tsale_price\tsale_price_effective_date"
    merchant.imports("\n".join([header, *rows]))

    def paged(sort):
        pages = [merchant.searches("mug", sort=sort, offset=n, limit=30) for n in range(0, 150, 30)]
        return [p.variants[0].price // 100 for page in pages for p in page.products]

    assert paged("price_asc") == sorted(prices) == paged("price_desc")[::-1]
    assert merchant.finds(on_sale_only=True) == []

    cut = SimpleNamespace(id="m1", price=500, list_price=900, stock=None)
    merchant.does(set_prices, [SimpleNamespace(variants=[cut])])
    assert merchant.finds("mug", sort="price_asc")[0] == "Mug 1"
    assert merchant.finds(on_sale_only=True) == merchant.finds("mug", max_price=500) == ["Mug 1"]


def test_a_tally_adds_up_as_plain_numbers_do():
    chance, tally, totals = random.Random(1), Tally(), dict.fromkeys(range(50), 0)
    for amount in (1, 64, 0, 7, 7, 33, 255):
        chosen = chance.sample(range(50), 20)
        tally.add(BitMap(chosen), amount)
        totals |= {product: totals[product] + amount for product in chosen}
    everyone = BitMap(totals)
    assert list(tally.in_order(everyone)) == sorted(totals.items(), key=lambda item: -item[1])
    for least in (0, 1, 64, 262, 5000):
        assert set(tally.at_least(least, everyone)) == {p for p in totals if totals[p] >= least}
