import tomllib
import zipfile
from io import BytesIO
from pathlib import Path

import pytest

from agent.specialists.labels import is_free_of
from store.errors import InvalidInput


def awkward(name):
    return (Path(__file__).parent / "awkward" / f"{name}.csv").read_bytes()


def shelf(reader):
    return {v.title: (v.price, v.available) for v in reader.on_sale().values()}


def suggested(reader, content, **options):
    """The lines that a refusal shows, as a merchant would paste them."""
    with pytest.raises(InvalidInput, match=r"\[columns\]") as refusal:
        reader.imports(content, **options)
    return tomllib.loads(str(refusal.value).split("\n\n")[1])["columns"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "wix_shape",
            {"Sale candle": (1000, 4), "Wrap dress (S)": (4000, 0), "Wrap dress (XL)": (4800, 0)},
        ),
        ("magento_shape", {"Yoga mat": (2900, 10), "Marked out strap": (800, 0)}),
        ("sheet_flags", {"Lentils": (299, 0), "Rice": (350, None)}),
        (
            "pantry_stock_status",
            {
                "Basmati rice (1 Kg)": (449, None),
                "Basmati rice (5 Kg)": (1749, None),
                "Red lentils (1 Kg)": (299, 0),
            },
        ),
        ("woo_de_headings", {"Grüner Tee 100 g": (890, 10)}),
    ],
)
def test_an_export_sells_what_its_own_shop_did(reader, name, expected):
    reader.imports(awkward(name))
    assert shelf(reader) == expected


def test_an_etsy_listing_keeps_its_currency_picture_and_choice(reader):
    with pytest.raises(InvalidInput, match="in HKD, not in USD"):
        reader.imports(awkward("etsy_shape"), currency="USD")
    assert reader.imports(awkward("etsy_shape")).currency == "HKD"
    assert [(v.options, v.price, v.image) for v in reader.product("charm-phone-case").variants] == [
        ((("Model", model),), 26000, "https://img.example/a.jpg") for model in ("Mini", "Max")
    ]


def test_the_etsy_report_shows_the_line_that_leaves_out_listings_with_variations(reader):
    file = (
        "TITLE,PRICE,CURRENCY_CODE,IMAGE1,VARIATION 1 NAME,VARIATION 1 VALUES\n"
        'Print,10,USD,,Size,"A4,A1"\nMug,8,USD,,Color,White\n'
    )

    [note] = [note for note in reader.imports(file).notes if "only one price" in note]
    assert shelf(reader)["Print (A1)"] == (1000, None)
    line = note.partition(": add ")[2].partition(" under [columns]")[0]

    report = reader.imports(file, columns=tomllib.loads(line), may_retire=lambda *_: True)

    assert shelf(reader) == {"Mug (White)": (800, None)}
    assert "does not export its variations' prices" in report.skipped[0].reason


def test_bigcommerce_variants_take_what_they_leave_empty_from_the_product_above(reader):
    size = "Type=Rectangle|Name=Size|Value="
    report = reader.imports(f"""\
Item,ID,Name,Type,SKU,Options,Inventory Tracking,Current Stock,Price,Sale Price,Is Visible,\
Internal Image URL (Export)
Product,1,Towel,physical,T,,variant,0,20.00,0.00,TRUE,
Variant,1,,,T-S,{size}SType=Swatch|Name=Color|Value=Red[#ff0000],,3,,,,
Variant,2,,,T-L,{size}LType=Swatch|Name=Color|Value=Red[#ff0000],,0,25.00,,,
Image,1,,,,,,,,,,https://img.example/towel.jpg
Product,2,Jar,physical,J,,product,7,9.00,7.00,TRUE,
Variant,3,,,J-S,{size}S,,0,,,,
Variant,4,,,J-L,{size}L,,0,12.00,,,
Product,3,Guide,digital,G,,none,0,5.00,0.00,TRUE,
Product,4,Secret,physical,X,,none,0,5.00,0.00,FALSE,
Variant,5,,,X-S,{size}S,,0,,,,
""")

    assert shelf(reader) == {
        "Towel (S / Red)": (2000, 3),
        "Towel (L / Red)": (2500, 0),
        "Jar (S)": (700, 7),
        "Guide": (500, None),
    }
    assert [skipped.row for skipped in report.skipped] == [8, 11]
    assert reader.variant("T-S").image == "https://img.example/towel.jpg"
    assert not reader.variant("G").ships


def test_a_grocers_units_allergens_and_ages_are_read(reader):
    assert not reader.imports(awkward("grocer")).skipped
    assert (
        shelf(reader).items()
        >= {
            "Bananas (per kg)": (129, 42),
            "Apples (per kg)": (240, 12),
            "Ham (per 100g)": (195, 3),
            "Oat flapjack": (180, 30),
            "Eggs 6": (210, 0),
        }.items()
    )
    flapjack = reader.product("oat-flapjack")
    assert flapjack.attributes == (("Allergens", "Peanuts, Gluten"),)
    assert is_free_of(flapjack, "peanuts") == "unmet"
    assert reader.finds("sulphites") == ["Red wine 75cl"]
    assert reader.variant("red-wine-75cl").min_age == 18


def test_an_allergen_of_any_variant_reaches_the_checker(reader):
    reader.imports(
        "name,variant,price,allergens,Gluten free,ingredients\n"
        "Bar,Plain,1,,yes,oats\nBar,Crunchy,1,Peanuts,yes,oats\nBun,,1,,no,sugar\n"
    )
    assert is_free_of(reader.product("bar"), "peanuts") == "unmet"
    assert is_free_of(reader.product("bun"), "gluten") == "unmet"
    assert is_free_of(reader.product("bun"), "peanuts") == "met"


def test_woocommerce_sizes_limits_and_tax_classes_are_kept(reader):
    reader.imports(awkward("woo_en_de"))
    labels = [variant.label for variant in reader.product("SHIRT").variants]
    assert labels == [f"{color} / {size}" for color in ("Rot", "Blau") for size in "SML"]
    assert (reader.variant("LIMIT").most, reader.variant("RUM").min_age) == (1, 18)
    assert reader.variant("TEE-1").tax_class == "ermaessigter-preis"


def test_a_sold_out_tee_stays_so_and_a_gift_card_is_never_sold(reader):
    for name in ("shopify_with_qty", "shopify_no_qty"):
        [skipped] = reader.imports(awkward(name)).skipped
        assert "Gift cards" in skipped.reason
        assert shelf(reader) == {"Plain tee (M)": (2000, 0)}


def test_magento_children_become_their_parents_choices(reader):
    report = reader.imports(
        "sku,store_view_code,product_type,name,product_online,visibility,price,qty,"
        "configurable_variations\n"
        "T-S,,simple,Tee-S,1,Not Visible Individually,20.0000,3.0000,\n"
        "T-S,de,simple,Hemd,,,,,\n"
        "PART,,simple,Part,1,Not Visible Individually,5,3,\n"
        'T,,configurable,Tee,1,"Catalog, Search",,0,"sku=T-S,size=S"\n'
    )
    assert shelf(reader) == {"Tee (S)": (2000, 3)}
    assert [skipped.row for skipped in report.skipped] == [4]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("Name,Price,Stock\nHat,20,3\n\nItem,Qty,Price\nCap,2,10\n", "Row 4 starts another table"),
        ("Name,Price,S,M,2XL\nShirt,8,0,3,12\n", '"2XL" = "ignore"  # It could change which var'),
        ("sku,price\nHAT,7\n", "use --update"),
    ],
)
def test_a_sheet_of_another_shape_is_refused_with_the_cause(reader, file, cause):
    with pytest.raises(InvalidInput, match=cause):
        reader.imports(file)


def test_a_ditto_mark_and_a_voucher_are_not_goods(reader):
    reader.imports(
        'Name,Price,Gift card\nHat,20,\n"""",24,\nGift voucher £50,50,\n'
        "Gift card,2,no\nGift card box,3,\n"
    )
    assert shelf(reader).keys() == {"Hat", "Gift card", "Gift card box"}


def test_a_column_that_only_says_whether_it_is_a_download_is_read_so(reader):
    file = "Name,Price,Digital\nPuzzle,8,no\nGuide,3,yes\n"
    reader.imports(file, columns=suggested(reader, file))
    assert {v.title: (v.ships, v.downloads) for v in reader.on_sale().values()} == {
        "Puzzle": (True, None),
        "Guide": (False, ()),
    }


def test_a_variation_without_a_parent_says_so(reader):
    report = reader.imports(
        "Type,SKU,Name,Regular price,Parent\nvariation,A,Red tee,5,\nsimple,B,Mug,5,\n"
    )
    assert report.skipped[0].reason == "It is a variation, but names no parent."


@pytest.mark.parametrize(
    ("heading", "cells", "meaning", "expected"),
    [
        ("Promo", ("8", ""), "sale price", {"Mug": (800, None), "Pot": (1000, None)}),
        ("Discount", ("25%", "0"), "discount percent", {"Mug": (750, None), "Pot": (1000, None)}),
        ("18+", ("yes", "no"), "minimum age", {"Pot": (1000, None)}),
        ("Over 21", ("21", ""), "minimum age", {"Mug": (1000, None), "Pot": (1000, None)}),
        ("Left", ("0", "3"), "stock", {"Mug": (1000, 0), "Pot": (1000, 3)}),
        ("Today", ("sold out", ""), "availability", {"Mug": (1000, 0), "Pot": (1000, None)}),
    ],
)
def test_a_column_that_could_matter_stops_the_import_until_mapped(
    reader, heading, cells, meaning, expected
):
    content = f"name,price,{heading}\nMug,10,{cells[0]}\nPot,10,{cells[1]}\n"
    assert suggested(reader, content) == {heading: meaning}
    reader.imports(content, columns={heading: meaning})
    assert shelf(reader) == expected


def test_other_columns_are_attributes_unless_they_look_private(reader):
    content = "name,price,Material,Cost,Supplier,Fee\nMug,10,Stoneware,3,Acme,1\n"
    reader.imports(content, columns={"fee": "ignore"})
    assert reader.product("mug").attributes == (("Material", "Stoneware"),)
    with pytest.raises(InvalidInput, match="no such column"):
        reader.imports(content, columns={"Fee": "postage"})


def test_a_column_that_tells_rows_apart_must_be_named_a_choice(reader):
    content = "name,price,Scent\nSoap,3,Rose\nSoap,4,Oud\n"
    reader.imports(content, columns=suggested(reader, content))
    assert shelf(reader) == {"Soap (Rose)": (300, None), "Soap (Oud)": (400, None)}


def test_refusals_lead_to_a_mapping_for_prestashop(reader):
    content = (
        "Active (0/1);Name *;Price tax excluded;Discount amount;Unit price;Quantity;Weight\n"
        "1;Mug;100;15;;7;0.5\n0;Pot;60;;;1;1\n"
    )
    reader.imports(content, columns=suggested(reader, content))
    assert (shelf(reader), reader.variant("mug").grams) == ({"Mug": (8500, 7)}, 500)


def test_under_foreign_headings_no_figure_is_passed_over(reader):
    content = "Naam;Prijs;Aantal\nMok;4,50;0\n"
    columns = suggested(reader, content)
    assert list(suggested(reader, content, columns=columns)) == ["Aantal"]
    reader.imports(content, columns=columns | {"Aantal": "stock"})
    assert shelf(reader) == {"Mok": (450, 0)}


ROWS = [
    ["Spring list"],
    ["Name", "Price", "Stock"],
    ["RICE"],
    ["Basmati", 4.49, 3],
    ["PULSES"],
    ["Lentils", 2.9, 0],
    ["Peas", 1.299, 1],
]


def packed(parts):
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


def xlsx(rows, sheets=1):
    def cell(value):
        if value is None:
            return "<c><f>1-1</f><v/></c>"
        is_text = isinstance(value, str)
        return (
            f'<c t="inlineStr"><is><t>{value}</t></is></c>' if is_text else f"<c><v>{value}</v></c>"
        )

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'
    names = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r1"/>' for n in range(sheets))
    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    return packed(
        {
            "_rels/.rels": links.format(f"{office}/officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{office}"><sheets>{names}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": links.format(f"{office}/worksheet", "worksheets/1.xml"),
            "xl/worksheets/1.xml": f"<worksheet><sheetData>{data}</sheetData></worksheet>",
        }
    )


def ods(rows):
    def cell(value):
        kind = '"string" office:string-value' if isinstance(value, str) else '"float" office:value'
        return f'<table:table-cell office:value-type={kind}="{value}"/>'

    data = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return packed(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="S">{data}</table:table>',
        }
    )


@pytest.mark.parametrize("saved", [xlsx, ods])
def test_a_workbook_with_a_title_and_sections_is_read(reader, saved):
    [skipped] = reader.imports(saved(ROWS)).skipped
    assert (skipped.row, "more decimals" in skipped.reason) == (7, True)
    assert shelf(reader) == {"Basmati": (449, 3), "Lentils": (290, 0)}
    assert reader.product("lentils").category == "PULSES"


def test_a_workbook_with_products_on_two_sheets_is_refused(reader):
    with pytest.raises(InvalidInput, match="several sheets: S0, S1"):
        reader.imports(xlsx(ROWS, sheets=2))


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(reader):
    with pytest.raises(InvalidInput, match="no saved result"):
        reader.imports(xlsx([["Name", "Price", "Stock"], ["Mug", 4, None]]))
