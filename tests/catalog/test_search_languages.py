from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError
from sqlalchemy import func, select

from store.catalog import indexing
from store.catalog.indexing import ensure_indexed
from store.catalog.policies import Passage, Policies
from store.catalog.tables import postings
from store.settings.model import StoreSettings

GERMAN = """\
name,price,category,description
Käsemesser,20,Küche,
Teller,9,Küche,Durchmesser 20 cm
Rote Tasse,5,Küche,
Kräutertee,4,Vorrat,
Milchreis,2,Vorrat,
Reis,2,Vorrat,
Vanilleeis,3,Vorrat,
"""


@pytest.mark.parametrize(
    ("language", "catalog", "wanted"),
    [
        (
            "de",
            GERMAN,
            {
                "Haben Sie ein Messer?": "Käsemesser",
                "Kaesemesser": "Käsemesser",
                "ich suche einen roten Tassen": "Rote Tasse",
                "Tee": "Kräutertee",
                "Eis": "Vanilleeis",
            },
        ),
        (
            "fr",
            "name,price\nHuile d'olive,9\nThé vert,4\nCouteau à pain,20\nChapeau vert,9\n",
            {"je cherche des couteaux": "Couteau à pain", "olives": "Huile d'olive"},
        ),
        (
            "es",
            "name,price\nTé verde,4\nVestido verde largo,30\nVestido corto,20\n",
            {"té verde": "Té verde", "busco unos vestidos largos": "Vestido verde largo"},
        ),
        (
            "hi",
            "name,price\nमूंग दाल,4\nदिल तकिया,9\n",
            {"दाल": "मूंग दाल", "दालें": "मूंग दाल", "दिल": "दिल तकिया"},
        ),
        ("en", "name,price\nमूंग दाल,4\nदिल तकिया,9\n", {"दाल": "मूंग दाल"}),
        (
            "ru",
            "name,price\n" + "Красный чайник,4\n" + "Синий чайник,4\n",
            {"красные": "Красный чайник"},
        ),
        ("ja", "name,price\n抹茶茶碗,4\n急須,9\n", {"茶碗": "抹茶茶碗"}),
    ],
    ids=lambda value: value if len(value) == 2 and isinstance(value, str) else "",
)
def test_shoppers_find_things_in_the_catalogs_language(reader, language, catalog, wanted):
    reader.imports(catalog, language=language)
    pages = {text: reader.searches(text) for text in wanted}
    found = {text: [product.title for product in page.products] for text, page in pages.items()}
    assert found == {text: [title] for text, title in wanted.items()}
    assert not any(page.partial or page.corrected for page in pages.values())


def test_workers_that_start_in_a_new_language_need_no_import(merchant):
    merchant.imports(GERMAN)
    assert "Käsemesser" not in merchant.finds("Messer")
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(ensure_indexed, [merchant.db] * 4, ["de"] * 4))
    assert merchant.finds("Messer") == ["Käsemesser"]
    assert len(merchant.finds(categories=("Küchen",))) == 3
    builds = merchant.does(
        lambda conn: conn.scalar(select(func.count(postings.c.build.distinct())))
    )
    assert builds == 2  # The new one, and the one that searches may still be reading.
    merchant.imports(GERMAN + "Brotmesser,9,Küche,\n")
    assert sorted(merchant.finds("Messer")) == ["Brotmesser", "Käsemesser"]


def test_a_shop_that_opens_empty_indexes_its_first_catalog_in_its_language(reader):
    ensure_indexed(reader.db, "de")
    assert reader.finds("rotes Messer") == reader.finds(sort="price_asc") == []
    reader.imports(GERMAN)
    assert reader.finds("Messer") == ["Käsemesser"]


def test_an_import_that_finishes_during_reindexing_is_kept(merchant, monkeypatch):
    merchant.imports(GERMAN)
    flush = indexing.IndexWriter.flush

    def overtaken(writer):
        monkeypatch.setattr(indexing.IndexWriter, "flush", flush)
        merchant.imports(GERMAN + "Brotmesser,9,Küche,\n")
        flush(writer)

    monkeypatch.setattr(indexing.IndexWriter, "flush", overtaken)
    ensure_indexed(merchant.db, "de")
    assert sorted(merchant.finds("Messer")) == ["Brotmesser", "Käsemesser"]


def test_an_index_written_in_parts_finds_the_same(reader, monkeypatch):
    monkeypatch.setattr(indexing, "MAX_RECENT_ENTRIES", 20)
    monkeypatch.setattr(indexing, "MAX_HELD_TERMS", 50)
    reader.imports(GERMAN, language="de")
    assert reader.finds("Küche", sort="price_asc") == ["Rote Tasse", "Teller", "Käsemesser"]


def test_policies_are_searched_in_the_shops_language():
    returns = Passage("Rückgabe", "Rücksendungen sind 30 Tage lang möglich.")
    shipping = Passage("Versand", "Die Versandkosten betragen 5 Euro.")
    policies = Policies([returns, shipping], language="de")
    assert [m.passage for m in policies.find("Wie ist die Rücksendung?", 5)] == [returns]
    assert [m.passage for m in policies.find("Was sind die Kosten?", 5)] == [shipping]


def test_the_language_is_a_known_code():
    assert StoreSettings(language="DE").language == "de"
    with pytest.raises(ValidationError, match="not a language code"):
        StoreSettings(language="German")
