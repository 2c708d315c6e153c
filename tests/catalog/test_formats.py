import json

import pytest

from store.errors import InvalidInput
from store.importing import import_catalog
from tests.support.databases import shared


@pytest.mark.parametrize(
    ("name", "products", "variants"),
    [
        ("shopify/bicycles.csv", 226, 950),
        ("shopify/apparel.csv", 24, 95),
        ("shopify/partners-home-and-garden.csv", 20, 21),
        ("shopify/partners-jewelery.csv", 20, 23),
        ("shopify/new-headers-template.csv", 2, 15),
        ("shopify/hirachu-products_export.csv", 1, 1),
        ("woocommerce/importer-sample.csv", 3, 4),
        ("woocommerce/sample_products.csv", 12, 25),
        ("google/feed.xml", 2, 3),
        ("google/feed.tsv", 2, 2),
        ("schemaorg/ucp-sample-products.json", 6, 6),
    ],
)
def test_real_exports_import(reader, name, products, variants):
    report = import_catalog(reader.db, shared(f"catalogs/{name}"), currency=None)
    assert (report.products, report.variants) == (products, variants)
    assert len(reader.on_sale()) == variants


def test_shopify_rows_group_by_handle_wherever_they_are(merchant):
    report = merchant.imports(
        "Handle,Title,Published,Status,Option1 Name,Option1 Value,Variant Inventory Tracker,"
        "Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,"
        "Variant Taxable,Image Src\n"
        "tee,Tee,true,active,Size,S,shopify,3,deny,10,15,true,https://a.example/tee.jpg\n"
        "hat,Hat,true,draft,Size,S,,,deny,5,,true,\n"
        "hat,,,,,M,,,deny,5,,true,\n"
        "tee,,,,,M,shopify,-2,deny,11,9,false,\n"
        "tee,,,,,L,shopify,0,continue,12,,true,\n"
        "tee,,,,,XL,,0,deny,13,,true,\n"
        "tee,,,,,,,,,,,,https://a.example/back.jpg\n"
    )
    assert [(s.row, s.reason) for s in report.skipped] == [
        (3, "Its status is draft."),
        (4, "Its status is draft."),
    ]
    tee = merchant.product("tee")
    assert [(v.id, v.price, v.list_price, v.available, v.tax_class) for v in tee.variants] == [
        ("tee:s", 1000, 1500, 3, "standard"),
        ("tee:m", 1100, None, 0, "none"),
        ("tee:l", 1200, None, None, "standard"),
        ("tee:xl", 1300, None, None, "standard"),
    ]
    large = merchant.product("tee:l").variants[0]
    assert (large.title, large.options) == ("Tee (L)", (("Size", "L"),))
    assert large.image == "https://a.example/tee.jpg"


def test_woocommerce_variations_inherit_from_their_parent(reader):
    report = reader.imports(
        "ID,Type,SKU,Name,Published,Tax class,In stock?,Stock,Weight (lbs),Regular price,Parent,"
        "Attribute 1 name,Attribute 1 value(s)\n"
        "3,variation,,Bib - Red,1,parent,1,parent,,20,id:2,Color,Red\n"
        '2,variable,BIB,Bib,1,reduced-rate,1,5,0.5,,,Color,"Red, Blue"\n'
        "4,variation,BIB-B,Bib - Blue,1,,1,parent,1,21,BIB,Color,Blue\n"
        '5,"simple, virtual",SONG,Song,1,,1,,,2,,,\n'
        "6,simple,OUT,Gone,1,,0,,,2,,,\n"
        "7,simple,DRAFT,Draft,-1,,1,,,2,,,\n"
        "8,external,EXT,Elsewhere,1,,1,,,2,,,\n"
        "9,variation,LOST,Orphan,1,,1,,,2,id:99,Color,Red\n"
    )
    assert [skipped.row for skipped in report.skipped] == [7, 8, 9]
    assert [
        (v.id, v.title, v.grams, v.tax_class, v.available) for v in reader.product("BIB").variants
    ] == [
        ("3", "Bib (Red)", 227, "reduced-rate", 5),
        ("BIB-B", "Bib (Blue)", 454, "standard", 5),
    ]
    song = reader.variant("SONG")
    assert (song.ships, song.available, reader.variant("OUT").available) == (False, None, 0)


def test_google_prices_ignore_shipping_and_ended_sales(reader):
    import_catalog(reader.db, shared("catalogs/google/feed.xml"), currency=None)
    assert reader.prices() == {"APRON-S": 3400, "APRON-L": 3600, "0042": 2450}


def test_a_tab_separated_feed_may_hold_bare_quotation_marks(reader):
    reader.imports(
        "id\ttitle\tprice\tavailability\n"
        'A\t"Old oak shelf\t1,200.00 USD\tin_stock\n'
        'B\t12" pan\t9 USD\tout of stock\n'
    )
    assert [(v.title, v.price, v.available) for v in reader.on_sale().values()] == [
        ('"Old oak shelf', 120000, None),
        ('12" pan', 900, 0),
    ]


def test_an_atom_feed_groups_variants_under_their_shared_name(reader):
    entries = "".join(
        f"<entry><id>urn:{color}</id><g:id>{color}</g:id><title>Wool cap - {color}</title>"
        f'<link href="https://a.example/cap"/><g:item_group_id>CAP</g:item_group_id>'
        f"<g:color>{color}</g:color><g:price>9.50 GBP</g:price>"
        "<g:shipping_weight>3 oz</g:shipping_weight></entry>"
        for color in ("Red", "Blue")
    )
    namespaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0"'
    assert reader.imports(f"<feed {namespaces}>{entries}</feed>").currency == "GBP"
    cap = reader.product("Blue")
    assert (cap.id, cap.title, cap.url) == ("CAP", "Wool cap", "https://a.example/cap")
    assert (cap.variants[0].title, cap.variants[0].grams) == ("Wool cap - Blue", 85)


MUG = {"@type": "Product", "productID": "M 1", "name": "Mug", "offers": {"price": 4.35}}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(MUG),
        json.dumps([MUG]),
        json.dumps({"@graph": [{"@type": "WebSite", "name": "Shop"}, MUG]}),
        json.dumps({"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": MUG}]}),
        "\ufeff" + json.dumps({"@type": "Product"}) + "\n" + json.dumps(MUG),
    ],
)
def test_schema_org_products_are_found_in_their_usual_wrappers(reader, content):
    reader.imports(content)
    assert reader.prices() == {"M 1": 435}


def test_json_is_read_in_the_encoding_given(reader):
    content = json.dumps({**MUG, "name": "Café mug"}, ensure_ascii=False).encode("cp1252")
    with pytest.raises(InvalidInput, match="--encoding"):
        reader.imports(content)
    reader.imports(content, encoding="cp1252")
    assert reader.variant("M 1").title == "Café mug"


def test_schema_org_groups_and_offers(reader):
    crossed_out = {"priceType": "https://schema.org/StrikethroughPrice", "price": 30}
    small = {"priceSpecification": [crossed_out, {"price": 20}], "inventoryLevel": {"value": 2}}
    large = {"price": "22", "availability": "https://schema.org/OutOfStock"}
    coats = [{"size": "S", "offers": small}, {"size": "L", "offers": large}]
    abroad = [{"price": 7, "priceCurrency": "EUR"}, {"price": 8, "priceCurrency": "USD"}]
    products = [
        {"@type": "ProductGroup", "name": "Coat", "hasVariant": coats},
        {"name": "Pot", "offers": abroad},
        {"name": "Rivals", "offers": [{"price": 1}, {"price": 2}]},
        {"name": "Range", "offers": {"@type": "AggregateOffer", "lowPrice": 1, "highPrice": 5}},
        {"name": "Fuel", "offers": {"price": 1.299}},
    ]
    report = reader.imports(json.dumps(products), currency="USD")
    assert {v.id: (v.price, v.list_price, v.available) for v in reader.on_sale().values()} == {
        "coat:s": (2000, 3000, 2),
        "coat:l": (2200, None, 0),
        "pot": (800, None, None),
    }
    assert [skipped.row for skipped in report.skipped] == [2, 3, 4, 5]
