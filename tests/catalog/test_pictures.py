"""Each format's further pictures and attributes, for the product view."""

import json

import pytest

A, B, C = (f"https://cdn.example/{name}.jpg" for name in "abc")
WOOL = (("Material", "Wool"),)

SHOPIFY = f"""Handle,Title,Variant Price,Image Src
hat,Hat,10,{A}
hat,,,{B}
hat,,,javascript:alert(1)
hat,,,{C}
"""
WOOCOMMERCE = f"""Type,SKU,Name,Published,Regular price,Images,Attribute 1 name,Attribute 1 value(s)
simple,hat,Hat,1,10,"{A}, {B}, {C}",Material,Wool
"""
SHEET = f'id,name,price,images\nhat,Hat,10,"{A}, {B}, {C}"\n'
FEED = f"""<rss xmlns:g="http://base.google.com/ns/1.0"><channel><item>
<g:id>hat</g:id><title>Hat</title><g:price>10 USD</g:price><g:material>Wool</g:material>
<g:image_link>{A}</g:image_link>
<g:additional_image_link>{B}</g:additional_image_link>
<g:additional_image_link>{C}</g:additional_image_link>
</item></channel></rss>"""
SCHEMA_ORG = json.dumps(
    {
        "@type": "Product",
        "productID": "hat",
        "name": "Hat",
        "image": [A, {"@type": "ImageObject", "contentUrl": B}, C],
        "additionalProperty": {"@type": "PropertyValue", "name": "Material", "value": "Wool"},
        "offers": {"price": "10", "priceCurrency": "USD"},
    }
)


@pytest.mark.parametrize(
    ("file", "attributes"),
    [(SHOPIFY, ()), (WOOCOMMERCE, WOOL), (SHEET, ()), (FEED, WOOL), (SCHEMA_ORG, WOOL)],
    ids=["shopify", "woocommerce", "sheet", "feed", "schema.org"],
)
def test_every_picture_is_kept_in_order(reader, file, attributes):
    report = reader.imports(file)

    hat = reader.product("hat")
    assert (hat.variants[0].image, hat.pictures, hat.attributes) == (A, (A, B, C), attributes)
    assert (report.variants, report.skipped) == (1, [])
