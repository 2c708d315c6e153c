import random
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from store.errors import InvalidInput, ItemUnavailable, NotFound
from store.inventory.errors import OutOfStock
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


def test_sold_stock_comes_back_only_with_a_new_figure(merchant):
    merchant.does(hold, {"mug": 3, "pot": 3})
    merchant.does(sell, {"mug": 2, "pot": 2})
    merchant.imports(shelf(pots=9))
    assert (level(merchant, "mug"), level(merchant, "pot")) == ((3, 1), (9, 1))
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


def test_a_staff_count_stands_until_the_file_changes(merchant):
    merchant.does(set_on_hand, "mug", 40, 5, 0)
    merchant.does(set_on_hand, "song", 1, None, 0)
    merchant.imports(shelf())
    assert (level(merchant, "mug"), level(merchant, "song")) == ((40, 0), (1, 0))
    merchant.imports(shelf(mugs=6))
    assert level(merchant, "mug") == (6, 0)
    with pytest.raises(NotFound):
        merchant.does(set_on_hand, "vase", 1, None, 0)
    with pytest.raises(InvalidInput):
        merchant.does(set_on_hand, "mug", -1, 6, 0)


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
    assert merchant.variant("BIB-green").available == 12
