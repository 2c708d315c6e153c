import pytest

from store.catalog.repository import catalog_currency
from store.errors import InvalidInput, SetupError


def sheet(*prices):
    return "name;price\n" + "".join(f"Item {n};{price}\n" for n, price in enumerate(prices))


@pytest.mark.parametrize(
    ("written", "currency", "amounts"),
    [
        (["12.5", "$1,299.00", "7", ".99", "24.5000"], "USD", [1250, 129900, 700, 99, 2450]),
        (["12,50 €", "1.299,00", "1 299,5", "12,-"], "EUR", [1250, 129900, 129950, 1200]),
        (["4.99", "1,299"], "USD", [499, 129900]),
        (["4,99", "1.299"], "EUR", [499, 129900]),
        (["CHF 1'299.90"], "CHF", [129990]),
        (["Rs.500", "1,23,456.00"], "INR", [50000, 12345600]),
        (["¥1,200", "\uff15\uff10\uff10円", "300.00"], "JPY", [1200, 500, 300]),
        (["1.250"], "KWD", [1250]),
    ],
)
def test_prices_are_read_as_their_file_writes_them(reader, written, currency, amounts):
    reader.imports(sheet(*written), currency=currency)
    assert list(reader.prices().values()) == amounts


@pytest.mark.parametrize(
    ("other", "doubtful", "reason"),
    [
        ("5", "1,299", "could mean 1.299 or 1299"),
        ("5", "1.200", "could mean 1.2 or 1200"),
        ("5.50", "1.200", "could mean 1.2 or 1200"),
        ("5,50", "1,200", "could mean 1.2 or 1200"),
        ("5", "0.125", "more decimals"),
        ("5", "-4.00", "negative"),
        ("5", "0.00", "zero"),
        ("5", "", "no price"),
        ("5", "€4.00", "not in USD"),
        ("5", "4.00 CAD", "not in USD"),
        ("5", "9" * 20, "too large"),
        *(
            ("5", text, "not an amount")
            for text in ("10-20", "from 10", "1.30E+03", "NaN", "12 50", "1,2,3", "15%", "2k")
        ),
    ],
)
def test_a_doubtful_price_is_never_put_on_sale(reader, other, doubtful, reason):
    report = reader.imports(sheet(other, doubtful), currency="USD")
    [skipped] = report.skipped
    assert skipped.row == 3
    assert reason in skipped.reason
    assert list(reader.prices()) == ["item-0"]


def test_an_unquoted_comma_does_not_shorten_a_price(reader):
    report = reader.imports("name,price,stock\nMug,9.00,\nTable,1,299.00,\nPot,5,2\nJug,12,50,3\n")
    assert [skipped.row for skipped in report.skipped] == [3, 5]
    assert reader.prices() == {"mug": 900, "pot": 500}


def test_a_file_cut_off_inside_a_price_does_not_sell_that_row(reader):
    report = reader.imports("name,price,stock\nMug,9.00,1\nTable,12")
    assert "ends in the middle" in report.skipped[0].reason
    assert reader.prices() == {"mug": 900}


@pytest.mark.parametrize(
    ("header", "message"),
    [("Price (USD),Price (EUR)", "could each be the price"), ("Price (cents),Stock", "cents")],
)
def test_a_doubtful_price_heading_stops_the_import(reader, header, message):
    with pytest.raises(InvalidInput, match=message):
        reader.imports(f"Name,{header}\nMug,1000,900\n")


@pytest.mark.parametrize(
    ("content", "currency"),
    [
        ("name,price\nMug,9\n", "USD"),
        ("name,price\nMug,£9\n", "GBP"),
        ("name,Price (EUR)\nMug,9\n", "EUR"),
        ("name,Price in €\nMug,9\n", "EUR"),
        ("name,price_sek\nMug,9\n", "SEK"),
        ("name,price,currency\nMug,$9,cad\n", "CAD"),
    ],
)
def test_the_first_file_settles_the_currency(reader, content, currency):
    assert reader.does(catalog_currency) is None
    assert reader.imports(content).currency == currency
    assert reader.does(catalog_currency) == currency


@pytest.mark.parametrize("prices", [("9 USD", "8 EUR"), ("90 kr",)])
def test_a_file_that_leaves_the_currency_open_needs_the_setting(reader, prices):
    with pytest.raises(InvalidInput, match="Set currency"):
        reader.imports(sheet(*prices))


def test_prices_are_never_relabelled(merchant):
    merchant.imports(sheet("9 EUR"))
    with pytest.raises(SetupError, match="priced in EUR"):
        merchant.imports(sheet("9"), currency="USD")
    with pytest.raises(InvalidInput, match=r"Row 2: .* in USD, not in EUR"):
        merchant.imports(sheet("10 USD"))
    assert merchant.prices() == {"item-0": 900}


def test_a_dated_sale_starts_and_ends_without_another_import(merchant):
    merchant.imports(
        "name,price,sale price,sale starts,sale ends\nMug,10,8,2027-01-15,16 Jan 2027\n"
    )
    starts = 1_799_971_200  # Midnight UTC before 15 January 2027.
    ends = starts + 2 * 86_400
    seen = [merchant.variant("mug", now) for now in (starts - 1, starts, ends - 1, ends)]
    assert [(v.price, v.list_price) for v in seen] == [
        (1000, None),
        (800, 1000),
        (800, 1000),
        (1000, None),
    ]
    assert merchant.finds("mug", max_price=900) == ["Mug"]


def test_a_sale_date_that_reads_two_ways_is_refused(reader):
    report = reader.imports("name,price,sale price,sale ends\nA,9,8,02/03/2027\nB,9,8,2/20/2027\n")
    assert "YYYY-MM-DD" in report.skipped[0].reason
    assert reader.prices() == {"b": 800}


@pytest.mark.parametrize(
    "text",
    [
        "name,price,description\nSofa,1,299.00,\nBed,2,499,\nLamp,49.00,\n",
        "name,price,description\nSofa,1,299.00\nLamp,49.00,Brass\n",
        "name,price,sku,stock\nSofa,$1,299.00\nLamp,49.00\n",
        "name,price,stock\nSofa,4,99,\nBed,5,50,\nLamp,49,100\n",
    ],
)
def test_a_price_cut_in_two_by_its_own_comma_is_never_sold(reader, text):
    report = reader.imports(text)

    assert reader.prices() == {"lamp": 4900}
    assert "cut in two" in report.skipped[0].reason


@pytest.mark.parametrize("heading", ["Sale price (%)", "Sale price (per kg)", "Sale price (EUR)"])
def test_a_heading_that_changes_what_a_price_means_stops_the_import(reader, heading):
    with pytest.raises(InvalidInput, match=r"headed|one currency"):
        reader.imports(f"name,Price (USD),{heading}\nLamp,80,10\n")


@pytest.mark.parametrize(
    ("heading", "currency"),
    [("Price (Euro)", "EUR"), ("Price (€/pc)", "EUR"), ("Price (yen, incl. 10% tax)", "JPY")],
)
def test_a_currency_spelled_out_in_the_heading_is_read(reader, heading, currency):
    assert reader.imports(f"name;{heading}\nLamp;1200\n").currency == currency


@pytest.mark.parametrize("first", ["ID", "Handle"])
def test_a_sheet_that_resembles_an_export_keeps_its_own_columns(reader, first):
    reader.imports(
        f"{first},Title,Price,Sale price,Sale ends,Availability,Status\n"
        "lamp,Lamp,20.00,10.00,2020-01-31,in stock,active\nsofa,Sofa,900.00,,,in stock,draft\n"
    )

    assert reader.prices() == {"lamp": 2000}


def test_instalments_and_future_sales_in_json_are_not_todays_price(reader):
    report = reader.imports(
        """[{"productID": "phone", "name": "Phone", "offers":
              {"priceSpecification": {"price": 30, "billingDuration": 24}}},
            {"productID": "lamp", "name": "Lamp", "offers": {"priceSpecification": [
              {"price": 10, "validFrom": "2030-01-01"},
              {"price": 20, "priceType": "https://schema.org/StrikethroughPrice"}]}}]"""
    )

    assert reader.prices() == {"lamp": 2000}
    assert "Instalment" in report.skipped[0].reason


def test_a_tag_on_any_row_belongs_to_the_product(reader):
    reader.imports("name,price,size,tags\nKnife,10.00,Small,\nKnife,60.00,Large,restricted\n")

    assert reader.variant("knife:large").tags == ("restricted",)
