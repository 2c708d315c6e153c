from dataclasses import replace

from store.catalog.repository import set_price
from store.inventory.repository import hold, sell

FULL = (
    "sku,name,size,price,stock,description,tax class,minimum age\n"
    "A-S,Apron,S,10,5,Linen,reduced,\nA-L,Apron,L,12,5,Linen,reduced,\n"
    "B,Beer,,20,5,Pale,,18\nC,Cup,,30,5,Blue,,\n"
)


def test_an_update_changes_only_the_cells_given(merchant):
    merchant.imports(FULL)
    merchant.does(set_price, "C", 2500, None, 0)
    before = merchant.on_sale()

    report = merchant.imports("sku,price,stock\nA-L,15,\nB,,2\nZ,1,1\n", update=True)

    assert (report.changed, report.repriced, report.kept, report.retired) == (2, 1, 2, 0)
    assert "No one item on sale" in report.skipped[0].reason
    assert merchant.on_sale() == before | {
        "A-L": replace(before["A-L"], price=1500),
        "B": replace(before["B"], available=2),
    }
    assert (merchant.finds("linen"), merchant.finds("blue")) == (["Apron"], ["Cup"])


def test_an_update_can_add_withdraw_and_recount_its_own_rows(reader):
    reader.imports(FULL)
    reader.does(sell, reader.does(hold, {"A-S": 1, "C": 1}))
    reader.imports(
        "sku,name,size,price,stock,published\nA-M,Apron,M,11,1,\nB,,,,,no\nC,,,,5,\n",
        update=True,
        recount=True,
    )
    assert {v.id: v.available for v in reader.on_sale().values()} == {
        "A-S": 4,
        "A-L": 5,
        "A-M": 1,
        "C": 5,
    }
    assert len(reader.product("apron").variants) == 3


def test_an_update_finds_a_variant_by_its_sku(reader):
    reader.imports(
        "Handle,Title,Option1 Value,Variant SKU,Variant Price\ntee,Tee,S,T1,5\ntee,,L,T2,5\n"
    )
    reader.imports("sku,price\nT2,6\n", update=True)
    assert reader.prices() == {"tee:s": 500, "tee:l": 600}


def test_an_update_by_name_alone_makes_no_second_item(reader):
    reader.imports(FULL)
    reader.imports(
        "sku,name,size,price\n,cup,,31\n,Apron,L,13\nB2,Beer,,21\n,Jug,,5\n", update=True
    )
    assert reader.prices() == {
        "A-S": 1000,
        "A-L": 1300,
        "B": 2000,
        "B2": 2100,
        "C": 3100,
        "jug": 500,
    }


def test_an_update_with_only_a_sale_price_keeps_the_usual_price(reader):
    reader.imports(FULL)
    report = reader.imports(
        "sku,sale price,sale ends\nA-S,8,2001-01-01\nB,25,\nC,20,\n", update=True
    )
    assert reader.prices() == {"A-S": 1000, "A-L": 1200, "B": 2000, "C": 2000}
    assert reader.variant("C").list_price == 3000
    assert "above its price" in report.skipped[0].reason


def test_one_bad_cell_leaves_its_item_on_sale_as_it_was(reader):
    reader.imports(FULL)
    spoiled = FULL.replace("L,12,5", "L,#N/A,0").replace("Beer,,20,5", "Beer,,21,4.5")
    report = reader.imports(spoiled.replace("Cup,,30", "Cup,,0"))
    assert (report.kept, report.retired_examples, len(report.skipped)) == (2, ["C"], 3)
    assert {v.id: (v.price, v.available) for v in reader.on_sale().values()} == {
        "A-S": (1000, 5),
        "A-L": (1200, 0),
        "B": (2000, 5),
    }


def test_a_shortened_woocommerce_export_leaves_the_tax_class(reader):
    reader.imports("Type,SKU,Name,Regular price,Parent,Tax class\nsimple,T,Tea,5,,reduced\n")
    reader.imports("Type,SKU,Name,Regular price,Parent\nsimple,T,Tea,6,\n", update=True)
    assert (reader.variant("T").price, reader.variant("T").tax_class) == (600, "reduced")
