import pytest

from bench.catalog.relevance import found_in_top_five
from store.catalog.model import Search
from store.catalog.search.finder import QUICK_CATALOG
from store.catalog.service import Catalog
from store.errors import InvalidInput
from store.importing import import_catalog
from store.inventory.repository import hold
from tests.support.databases import shared
from tests.support.refusals import refused

SHOP = """\
name,price,stock,category,description,color,size,sku,barcode
Glass teapot,30,0,Kitchen > Teapots,,,,,
Iron teapot,60,1,Kitchen > Teapots,,,,TP-100,0741360639355
Tea cosy,9,5,Kitchen > Linen,Fits any teapot,,,,
Crème brûlée torch,25,5,Kitchen > Tools,,,,,
Bread knife,20,5,Kitchen > Tools,,,,,
Oat cookies,3,5,Food,,,,,
Cook book,15,5,Books,,,,,
Velvet sofa,900,5,Furniture,,,,,
Anorak,80,5,Clothing,,,,,
Seatpost 27.2mm,20,5,Parts,,,,,
Men's T-shirt,12,5,Clothing,,,,,
抹茶茶碗,40,5,Kitchen > Bowls,,,,,
Camisole,20,5,Clothing,,White,M,CAM-WM,
Camisole,20,5,Clothing,,Navy,S,CAM-NS,
Camisole,22,5,Clothing,,Navy,M,CAM-NM,
Camisole,24,0,Clothing,,Navy,L,CAM-NL,
"""


@pytest.fixture
def shop(merchant):
    merchant.imports(SHOP)
    return merchant


def test_shoppers_find_things_in_their_own_words(shop):
    wanted = {
        "CREME BRULEE": "Crème brûlée torch",
        "do you have any knives?": "Bread knife",
        "a cookie, please": "Oat cookies",
        "couches": "Velvet sofa",
        "rain jackets": "Anorak",
        "27.2 mm seat post": "Seatpost 27.2mm",
        "breadknife": "Bread knife",
        "mens tshirt": "Men's T-shirt",
        "茶碗": "抹茶茶碗",
        "tp100": "Iron teapot",
        "find sku TP-100": "Iron teapot",
        "741360639355": "Iron teapot",
        "camis": "Camisole",
        "oat cookes": "Oat cookies",
    }
    assert {text: shop.finds(text) for text in wanted} == {k: [v] for k, v in wanted.items()}
    assert not any(shop.searches(text).partial for text in wanted)


def test_titles_outrank_descriptions_and_live_stock_comes_first(shop):
    assert shop.finds("a teapot") == ["Iron teapot", "Glass teapot", "Tea cosy"]
    shop.does(hold, {"TP-100": 1})
    assert shop.finds("teapot", in_stock_only=True) == ["Tea cosy"]


def test_a_typo_is_corrected_and_says_so(shop):
    page = shop.searches("iron taepot")
    assert (page.corrected, page.products[0].title) == ("iron teapot", "Iron teapot")
    assert shop.searches("iron teapot").corrected is None


def test_the_speller_learns_the_words_of_a_new_import(shop):
    assert shop.finds("colandr") == []
    shop.imports(SHOP + "Colander,9,1,,,,,,\n")
    assert shop.finds("colandr") == ["Colander"]


@pytest.mark.parametrize("more", [1, QUICK_CATALOG])
async def test_a_running_shop_finds_a_new_import_whatever_its_size(shop, more):
    catalog = Catalog(shop.db, lambda: 0, shop.catalog)

    async def finds(text):
        return [product.title for product in (await catalog.search(Search(text, limit=1))).products]

    assert await finds("cosy") == await finds("cosy") == ["Tea cosy"]
    shop.imports(SHOP + "".join(f"Colander {n},9,1,,,,,,\n" for n in range(more)))

    assert await finds("colandr") == await finds("colandr") == ["Colander 0"]


def test_variant_words_choose_the_variant(shop):
    def first(text, **filters):
        [product] = shop.searches(text, **filters).products
        return product.variants[0].id, product.variant_named

    assert first("navy camisole medium") == ("CAM-NM", True)
    assert first("camisole in white, size M") == ("CAM-WM", True)
    assert first("cam-ns") == ("CAM-NS", True)
    assert first("navy camisole") == ("CAM-NS", False)
    assert first("navy camisole large") == ("CAM-NS", False)  # Large is sold out.
    assert first("camisole", min_price=2100) == ("CAM-NM", False)


def test_filters_narrow_a_search_or_a_browse(shop):
    assert shop.finds("teapot", min_price=3000, max_price=3000) == ["Glass teapot"]
    assert shop.finds("teapot", max_price=10**30, categories=("linen", "Food")) == ["Tea cosy"]
    assert shop.finds(categories=("Kitchen > Teapot",)) == ["Iron teapot", "Glass teapot"]
    assert shop.finds("camisole", min_price=2400, in_stock_only=True) == []
    assert shop.finds(categories=("?",)) == []
    assert shop.finds("what do you sell?") == shop.finds() != []


def test_no_match_offers_categories_and_a_near_match_says_so(shop):
    nothing = shop.searches("a trampoline")
    assert (nothing.products, nothing.categories[:2]) == ((), ("Kitchen", "Clothing"))
    near = shop.searches("purple sofa")
    assert (near.partial, [product.title for product in near.products]) == (True, ["Velvet sofa"])


def test_query_syntax_is_only_text(shop):
    for text in ('"sofa', "sofa*", "(sofa) & !", "sofa';--", "sofa\0\\", "sofa \ud800", "^sofa:"):
        assert shop.finds(text) == ["Velvet sofa"]
    assert shop.variant("sofa\0") is None
    with refused(InvalidInput, match="1,000 characters"):
        shop.finds("sofa " * 300)


def test_an_empty_catalog_finds_nothing(merchant):
    assert merchant.finds() == merchant.finds("red teapot") == []


def test_pages_of_many_matches_hold_each_once_and_the_best_first(merchant):
    cosies = "".join(f"Cosy {n},5,1,Fits a teapot\n" for n in range(100))
    teapots = "".join(f"Teapot {n},5,{n % 2},\n" for n in range(150))
    merchant.imports(f"name,price,stock,description\n{cosies}{teapots}")
    pages = [merchant.searches("teapot", offset=start, limit=50) for start in range(0, 300, 50)]
    found = [product for page in pages for product in page.products]
    assert [page.has_more for page in pages] == [True] * 4 + [False] * 2
    assert len({product.id for product in found}) == 250
    assert [(p.title.split()[0], p.variants[0].in_stock) for p in found] == (
        [("Teapot", True)] * 75 + [("Teapot", False)] * 75 + [("Cosy", True)] * 100
    )


def test_bike_locks_are_locks_in_stock(merchant):
    import_catalog(merchant.db, shared("catalogs/shopify/bicycles.csv"), currency=None)
    page = merchant.searches("show me bike locks")
    assert len(page.products) == 6
    assert all(p.category in ("Lock", "Locks") and p.variants[0].in_stock for p in page.products)


@pytest.mark.parametrize("name", ["bicycles.csv", "partners-jewelery.csv"])
def test_a_product_is_found_by_its_title_even_with_a_typo(reader, name):
    import_catalog(reader.db, shared(f"catalogs/shopify/{name}"), currency=None)
    exact, mistyped = found_in_top_five(reader.db)
    assert exact >= 0.98
    assert mistyped >= 0.95
