import random
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from server.cli.importing import run_import
from store.errors import InvalidInput, ItemUnavailable, NotFound
from store.inventory.errors import OutOfStock, StockChanged
from store.inventory.model import Restocked
from store.inventory.repository import hold, release, restock, sell, set_on_hand, stock_levels
from tests.support.refusals import refused


def shelf(mugs=5, pots=5):
    return f"name,price,stock\nMug,1,{mugs}\nPot,1,{pots}\nSong,1,\n"


def level(merchant, variant_id):
    found = merchant.does(stock_levels, [variant_id])[variant_id]
    return found.on_hand, found.held


@pytest.fixture(autouse=True)
def stocked(merchant):
    merchant.imports(shelf())


def test_stock_is_held_then_sold_or_released(merchant):
    merchant.does(hold, {"mug": 3, "song": 900})
    assert (merchant.variant("mug").available, merchant.variant("song").available) == (2, None)
    merchant.does(sell, {"mug": 2, "song": 900})
    assert level(merchant, "mug") == (3, 1)
    merchant.does(release, {"mug": 1})
    merchant.does(restock, {"mug": 2, "song": 900}, 0)
    assert (level(merchant, "mug"), level(merchant, "song")) == ((5, 0), (None, 0))


def test_a_refused_hold_says_what_is_left_and_holds_nothing(merchant):
    merchant.does(hold, {"pot": 3})
    with refused(OutOfStock, match="Pot: only 2 left"):
        merchant.does(hold, {"mug": 1, "pot": 3})
    with refused(ItemUnavailable, match="vase"):
        merchant.does(hold, {"mug": 1, "vase": 1})
    assert (level(merchant, "mug"), level(merchant, "pot")) == ((5, 0), (5, 3))


def test_racing_buyers_get_exactly_what_there_is(merchant):
    def buy(seed):
        try:
            merchant.does(hold, dict.fromkeys(random.Random(seed).sample(["mug", "pot"], 2), 1))
        except OutOfStock:
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(buy, range(24))) == 5
    assert level(merchant, "mug") == level(merchant, "pot") == (5, 5)


def test_a_files_change_is_applied_and_sold_stock_stays_sold(merchant):
    merchant.does(hold, {"mug": 3, "pot": 3})
    merchant.does(sell, {"mug": 2, "pot": 2})
    merchant.imports(shelf(pots=9))
    assert (level(merchant, "mug"), level(merchant, "pot")) == ((3, 1), (7, 1))
    merchant.imports(shelf(pots=0))
    assert merchant.variant("pot").available == 0


def test_a_variant_retired_during_payment_is_still_sold(merchant):
    merchant.does(hold, {"mug": 2})
    merchant.imports(shelf().replace("Mug,1,5\n", ""))
    merchant.does(sell, {"mug": 2})
    merchant.imports(shelf())
    assert level(merchant, "mug") == (3, 0)


def test_a_first_hold_during_the_switch_ends_up_on_the_new_figure(merchant):
    with ThreadPoolExecutor(1) as pool:
        with merchant.db.transaction() as conn:
            hold(conn, {"mug": 2})
            importing = pool.submit(merchant.imports, shelf(mugs=9))
            wait([importing], timeout=0.5)
        importing.result()
    assert level(merchant, "mug") == (9, 2)


def test_a_files_change_is_applied_to_a_staff_count_too(merchant):
    merchant.does(set_on_hand, "mug", 40, 5, 0)
    merchant.does(set_on_hand, "song", 1, None, 0)
    merchant.imports(shelf())
    assert (level(merchant, "mug"), level(merchant, "song")) == ((40, 0), (1, 0))
    merchant.imports(shelf(mugs=6))
    assert level(merchant, "mug") == (41, 0)
    with pytest.raises(NotFound):
        merchant.does(set_on_hand, "vase", 1, None, 0)
    with pytest.raises(InvalidInput):
        merchant.does(set_on_hand, "mug", -1, 41, 0)


def test_variations_share_their_parents_count_however_many_there_are(merchant):
    def imports(count, *colors):
        rows = [f"variation,BIB-{color},Bib,1,parent,20,BIB,Color,{color}" for color in colors]
        header = "Type,SKU,Name,Published,Stock,Regular price,Parent"
        header += ",Attribute 1 name,Attribute 1 value(s)"
        text = "\n".join([header, f"variable,BIB,Bib,1,{count},,,Color,", *rows, ""])
        merchant.imports(text, may_retire=lambda *_: True)

    imports(10, "red", "blue")
    with refused(OutOfStock, match="left"):
        merchant.does(hold, {"BIB-red": 6, "BIB-blue": 6})
    merchant.does(sell, merchant.does(hold, {"BIB-red": 8, "BIB-blue": 1}))

    imports(10, "red", "blue", "green")
    assert merchant.variant("BIB-green").available == 1
    imports(12, "blue", "green")
    assert merchant.variant("BIB-green").available == 3


def sells(merchant, **quantities):
    merchant.does(sell, merchant.does(hold, quantities))
    return time.time()


def test_what_sold_here_is_not_sold_again_when_the_other_shop_sells_one(merchant):
    sells(merchant, mug=5)

    report = merchant.imports(shelf(mugs=4))

    assert level(merchant, "mug") == (0, 0)
    assert [(d.id, d.in_file, d.here) for d in report.stock_examples] == [("mug", 4, 0)]


@pytest.mark.parametrize("dip", [4, 0])
def test_a_figure_that_dips_and_comes_back_forgets_no_sale(merchant, dip):
    sells(merchant, mug=5, pot=3)

    merchant.imports(shelf(dip, dip))
    merchant.imports(shelf())

    assert (level(merchant, "mug"), level(merchant, "pot")) == ((0, 0), (2, 0))


def test_what_both_shops_sold_is_settled_by_a_cancellation_or_a_recount(merchant):
    sold_at = sells(merchant, mug=5, pot=5)
    merchant.imports(shelf(mugs=3, pots=0))

    assert merchant.does(restock, {"mug": 3}, sold_at) == Restocked(1, 2)
    merchant.imports(shelf(mugs=1, pots=0), recount=True)
    merchant.imports(shelf(mugs=2, pots=7))
    assert (level(merchant, "mug"), level(merchant, "pot")) == ((2, 0), (7, 0))


def test_the_report_names_differences_and_a_recount_settles_them(merchant, capsys):
    sells(merchant, mug=2)

    run_import(merchant.settings, merchant.file, dry_run=True)
    assert "mug 3 here, 5 in the file" in capsys.readouterr().out

    assert merchant.imports(shelf(), recount=True).stock_differs == 0
    assert level(merchant, "mug") == (5, 0)


@pytest.mark.parametrize("recount", [False, True])
@pytest.mark.parametrize(
    "file",
    [
        "name,price\nMug,2\nPot,2\nSong,2\n",
        "name,price,availability\nMug,2,in stock\nPot,2,in stock\nSong,2,in stock\n",
        "Handle,Title,Variant Price\nmug,Mug,2\npot,Pot,2\nsong,Song,2\n",
    ],
)
def test_a_file_with_no_stock_column_leaves_the_stock_alone(merchant, file, recount):
    sells(merchant, mug=5)

    merchant.imports(file, recount=recount)

    assert {name: v.available for name, v in merchant.on_sale().items()} == {
        "mug": 0,
        "pot": 5,
        "song": None,
    }
    merchant.imports(shelf())
    assert level(merchant, "mug") == (0, 0)


def test_a_file_can_still_lift_the_limit(merchant):
    sells(merchant, mug=5)
    merchant.imports(shelf(mugs="", pots=0))
    merchant.imports("name,price,availability\nMug,2,\nPot,2,in stock\nSong,2,\n")

    assert [variant.available for variant in merchant.on_sale().values()] == [None] * 3


@pytest.mark.parametrize(
    ("figure", "recount", "on_hand", "returned"),
    [(6, False, 6, 3), (1, False, 1, 1), (0, False, 0, 0), (5, True, 5, 0), (2, True, 5, 3)],
)
def test_canceling_after_an_import_invents_no_stock(merchant, figure, recount, on_hand, returned):
    sold_at = sells(merchant, mug=3)
    merchant.imports(shelf(mugs=figure), recount=recount)

    assert merchant.does(restock, {"mug": 3}, sold_at) == Restocked(returned, 3 - returned)
    assert level(merchant, "mug") == (on_hand, 0)


def test_a_count_typed_before_a_sale_is_refused(merchant):
    sells(merchant, mug=1)

    with pytest.raises(StockChanged, match="is 4 now"):
        merchant.does(set_on_hand, "mug", 8, 5, 0)
    assert level(merchant, "mug") == (4, 0)
