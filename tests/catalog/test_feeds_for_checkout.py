"""What a Google feed says for checkout: consumer notices, and the id that checkout takes."""

from dataclasses import astuple

import pytest

from store.inventory.repository import hold

HEADER = "id\ttitle\tprice\tavailability\tquantity\tnative_commerce(checkout_eligibility)"
ROW = "pan\tPan\t20.00 USD\tin_stock\t5\ttrue"
LEAD = ("prop_65", "WARNING: lead, see here (https://p65.example/a)")
HOT = ("safety_warning", "Gets hot. Over < 3 kg & heavy")


def xml(inside):
    item = f"<g:id>pan</g:id><title>Pan</title><g:price>20.00 USD</g:price>{inside}"
    return (
        f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel><item>{item}</item></channel></rss>'
    )


def notices(reader):
    return [astuple(notice) for notice in reader.variant("pan").notices]


@pytest.mark.parametrize(
    "feed",
    [
        f"{HEADER}\tconsumer_notice(notice_type:notice_message)\n{ROW}\tprop_65:<b>WARNING\\:</b>"
        " lead\\, see <a href='https\\://p65.example/a'>here</a>,"
        "safety_warning:Gets hot.<br>Over < 3 kg &amp; heavy\n",
        f"{HEADER}\tconsumer_notice\tconsumer_notice\n{ROW}\t{':'.join(LEAD)}\t{':'.join(HOT)}\n",
        f"{HEADER}\tconsumer_notice\tconsumer_notice_type\tconsumer_notice_message\n"
        f"{ROW}\t{':'.join(LEAD)}\t{HOT[0]}\t{HOT[1]}\n",
        xml(
            "<g:consumer_notice><g:consumer_notice_type>prop_65</g:consumer_notice_type>"
            "<g:consumer_notice_message>\n<b>WARNING:</b> lead, see"
            ' <a href="https://p65.example/a">here</a></g:consumer_notice_message>'
            "</g:consumer_notice><g:consumer_notice><g:notice_message>"
            "<![CDATA[Gets hot.<br>Over &lt; 3 kg & heavy]]></g:notice_message>"
            "<g:notice_type>safety_warning</g:notice_type></g:consumer_notice>"
        ),
    ],
    ids=["one cell", "two columns", "type apart", "xml"],
)
def test_every_notice_is_read_as_plain_text(reader, feed):
    reader.imports(feed)

    assert notices(reader) == [LEAD, HOT]
    assert reader.product("pan").attributes == ()


def test_an_update_adds_a_notice_and_the_next_keeps_it(reader):
    reader.imports(f"{HEADER}\n{ROW}\n")

    reader.imports("id,consumer notice\npan,Note: not for children\n", update=True)
    reader.imports("id,price\npan,21.00\n", update=True)

    assert notices(reader) == [("consumer_notice", "Note: not for children")]


def test_an_item_whose_notice_is_too_long_is_not_sold_without_it(reader):
    pot = ROW.replace("an\t", "ot\t")
    reader.imports(f"{HEADER}\n{ROW}\n{pot}\n")

    report = reader.imports(f"{HEADER}\tconsumer_notice\n{ROW}\tprop_65:{'x' * 1001}\n{pot}\t\n")

    assert list(reader.on_sale()) == ["pot"]
    assert "1,000 characters" in report.skipped[0].reason


def test_an_item_given_a_merchant_item_id_is_sold_under_it_and_keeps_its_count(reader):
    reader.imports(f"{HEADER}\n{ROW}\n")
    reader.does(hold, {"pan": 2})
    renamed = f"{HEADER}\tmerchant_item_id\n{ROW}\tSKU-1\n"

    reader.imports(renamed, may_retire=lambda *_: True)
    assert {name: item.available for name, item in reader.on_sale().items()} == {"SKU-1": 3}
    reader.imports(renamed.replace("\t5\t", "\t9\t"))

    [variant] = reader.product("pan").variants
    assert (variant.id, variant.available) == ("SKU-1", 7)


def test_only_true_lets_google_check_out_an_item_of_a_feed_that_says(reader):
    def withheld():
        return {name for name, item in reader.on_sale().items() if item.withheld_from_google}

    rows = [f"{name}\t{name}\t2.00 USD\tin_stock\t5\t{name}" for name in ("TRUE", "false", "hm")]
    reader.imports("\n".join([HEADER, *rows, ROW.removesuffix("true")]))
    reader.imports("id,price\npan,21.00\n", update=True)
    assert withheld() == {"false", "hm", "pan"}

    group = "<g:native_commerce><g:checkout_eligibility>false</g:checkout_eligibility>"
    reader.imports(xml(f"{group}</g:native_commerce>"), may_retire=lambda *_: True)
    assert withheld() == {"pan"}
    reader.imports(xml(""))
    assert withheld() == set()
