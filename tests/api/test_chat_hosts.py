import json
from uuid import uuid4

import httpx
import pytest

from store.checkout.model import Access
from store.importing import import_catalog
from tests.api.platforms import PROFILE, card, items, lines, whole
from tests.support.chat_hosts import ChatHost
from tests.support.shoppers import MIRA
from tests.support.ucp import assert_valid

KEY = "a-platform-key-of-enough-length"


@pytest.fixture
def host(store):
    return ChatHost(store.http)


def token_of(document):
    return document["continue_url"].rpartition("/")[2]


async def test_the_model_and_the_view_fill_one_cart_and_the_shopper_pays_at_its_link(store, host):
    cart = await host.call("create_cart", cart={"line_items": lines(oat=1, choc=1)})
    scene, page = {"own_cart": cart["id"]}, cart["continue_url"]
    add = {"do": "add", "product_id": "pot", "nonce": "once"}
    for _ in range(2):
        drawn = await host.call("press_in_view", **scene, form=add)
    await store.http.post(page, data={"do": "details", **MIRA})

    wanted = [{"id": "oat", "quantity": 3}, {"id": "choc", "quantity": 0}]
    changed = await host.call("change_cart", id=cart["id"], items=wanted, discount_codes=["TEN"])

    assert '{"id":"pot","title":"Iron Teapot","quantity":1}' in drawn["for_model"]
    assert_valid("2026-08-25", "cart+discount", changed)
    assert (items(changed), changed["buyer"]["email"]) == ({"oat": 3, "pot": 1}, MIRA["email"])
    checkout = await store.shop.checkouts.get(Access("token", token_of(cart)))
    paying = {"credential": "success_token", "fingerprint": checkout.purchase.fingerprint}
    assert "form.do" in await host.is_told("press_in_view", **scene, form={"do": "pay", **paying})
    await store.http.post(page, data={"do": "pay", **paying})
    [order] = await store.orders()
    assert order.quote.total == checkout.quote.total
    bought = await host.call("draw_view", **scene)
    assert "Order placed" in bought["html"]
    assert order.reference in bought["for_model"]
    assert "create_cart" in await host.is_told("change_cart", id=cart["id"], items=wanted)
    assert (await host.call("press_in_view", **scene, form=add))["cart"] != cart["id"]


async def test_a_hosts_model_is_told_what_went_wrong_and_cannot_pay(store, host):
    cart = await host.call("create_cart", cart={"line_items": lines(oat=1)})
    checkout = await host.call("create_checkout", checkout=whole(oat=1))
    paying = {"id": checkout["id"], "checkout": {"payment": {"instruments": [card()]}}}

    def change(item, quantity):
        wanted = [{"id": "oat", "quantity": 2}, {"id": item, "quantity": quantity}]
        return {"id": cart["id"], "items": wanted}

    for name, arguments, words in (
        ("change_cart", change("pot", 6), "Iron Teapot: only 5 left"),
        ("change_cart", change("unicorn", 1), "id from search_catalog"),
        ("change_cart", change("pot", -1), "$.items[1].quantity"),
        ("change_cart", {"id": cart["id"], "line_items": lines(oat=3)}, "$.line_items"),
        ("search_catalog", {"query": "tea"}, "The catalog argument must be an object"),
        ("get_cart", {"id": "cart_none"}, "Start another with create_cart"),
        ("complete_checkout", paying, f"pays at {checkout['continue_url']}"),
        ("steal", {}, "change_cart, search_policies"),
    ):
        assert words in await host.is_told(name, **arguments)

    assert items(await host.call("cancel_cart", id=cart["id"])) == {"oat": 1}
    assert await store.orders() == []
    in_german = {"name": "get_cart", "arguments": {"id": "x"}, "_meta": {"openai/locale": "de-DE"}}
    assert "Warenkorb" in (await host.ask("tools/call", **in_german))["content"][0]["text"]


async def test_a_model_is_not_told_to_hand_over_a_cart_that_cannot_be_bought(host):
    wanted = {"cart": {"line_items": lines(oat=1, unicorn=1)}}

    result = await host.ask("tools/call", name="create_cart", arguments=wanted)

    assert "with the id unicorn. Tell the shopper." in result["content"][-1]["text"]


async def test_a_model_that_finds_nothing_is_told_what_is_sold(store, host, tmp_path):
    hats = tmp_path / "hats.csv"
    hats.write_text("id,name,price,category\nhat,Hat,9.00,Headwear\n")
    import_catalog(store.shop.db, hats, currency="USD", may_retire=lambda *_: True)

    for search in ({}, {"query": "submarine"}):
        result = await host.ask("tools/call", name="search_catalog", arguments={"catalog": search})
        assert "categories are: Headwear." in result["content"][-1]["text"]


@pytest.mark.parametrize("others", [0, 200])
async def test_a_hosts_model_reads_the_policies(open_to_platforms, tmp_path, others):
    rest = "".join(f"# Care {number}\nWash it by hand.\n" for number in range(others))
    (tmp_path / "terms.md").write_text(f"{rest}# Returns\nWithin 45 days.")
    links = {"faq": "https://shop.example/faq"}
    store = await open_to_platforms(policy_dir=tmp_path, contact="ask@shop.example", links=links)
    host = ChatHost(store.http)

    read = await host.call("search_policies", question="What is your returns policy?")

    assert read["passages"] == [{"source": "Returns", "text": "Within 45 days."}]
    assert (read["contact"], read["links"]) == ("ask@shop.example", links)
    assert (await host.tools())["search_policies"]["annotations"]["readOnlyHint"]


async def test_two_users_whose_models_make_up_one_key_get_two_carts(host):
    meta = {"ucp-agent": {"profile": ""}, "idempotency-key": str(uuid4())}
    wanted = {"meta": meta, "cart": {"line_items": lines(oat=1)}}

    first, second = [await host.call("create_cart", **wanted) for _ in range(2)]

    assert first["id"] != second["id"]


async def test_a_platform_keeps_its_tools_its_errors_and_its_carts(open_to_platforms):
    acme = {"name": "acme", "api_key": KEY, "profile_url": PROFILE}
    store = await open_to_platforms(platforms=[acme])
    guest = ChatHost(store.http)
    keyed = httpx.AsyncClient(
        base_url=store.url, transport=httpx.ASGITransport(store.app), headers={"X-API-Key": KEY}
    )
    platform, meta = ChatHost(keyed), {"ucp-agent": {"profile": PROFILE}}

    async def hidden_from(caller):
        listed = (await caller.tools()).items()
        return {name for name, tool in listed if "visibility" in str(tool.get("_meta"))}

    assert await hidden_from(guest) >= {"complete_checkout", "update_cart", "press_in_view"}
    assert await hidden_from(platform) == {"draw_view", "press_in_view"}
    nameless = await platform.send("tools/call", name="get_cart", arguments={"id": "x"})
    assert (nameless.status_code, nameless.json()["error"]["code"]) == (400, -32001)
    cart = await platform.call("create_cart", meta=meta, cart={"line_items": lines(oat=1)})
    assert "no such cart" in await guest.is_told("change_cart", id=cart["id"], items=[])
    assert (await guest.call("draw_view", own_cart=cart["id"]))["cart"] == ""


async def test_each_schema_stands_alone_and_lists_ucps_standard_members(host):
    tools = await host.tools()

    assert "$ref" not in json.dumps(tools)
    assert not any("meta" in tool["inputSchema"].get("required", ()) for tool in tools.values())
    for name, subject in (("search_catalog", "catalog"), ("update_checkout", "checkout")):
        members = tools[name]["inputSchema"]["properties"][subject]["properties"]
        assert {"signals", "attribution"} <= members.keys()
        context = members["context"]["anyOf"][0]["properties"]
        assert {"intent", "address_country", "language"} <= context.keys()


async def test_users_at_one_address_browse_more_but_store_no_more(open_to_platforms, monkeypatch):
    store = await open_to_platforms(per_minute={"guest_requests": 4})
    now = store.clock()
    monkeypatch.setattr(type(store.clock), "__call__", lambda _: now)
    host, new_cart = ChatHost(store.http), {"cart": {"line_items": lines(oat=1)}}

    for _ in range(8):
        await host.call("search_catalog", catalog={"query": "teapot"})
    for _ in range(2):
        await host.call("create_cart", **new_cart)

    assert "The shop is busy" in await host.is_told("create_cart", **new_cart)
    statuses = [(await host.send("ping")).status_code for _ in range(4)]
    assert (statuses[0], statuses[-1]) == (200, 429)
