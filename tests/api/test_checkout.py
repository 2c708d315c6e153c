import pytest
from sqlalchemy.exc import OperationalError

from tests.api.platforms import (
    ADDRESS,
    BUYER,
    PROFILE,
    Platform,
    codes,
    items,
    lines,
    shipping,
    totals,
    whole,
)
from tests.support.shoppers import Refused
from tests.support.ucp import EVERYTHING, VERSIONS, profile

KEY = "a-platform-key-of-enough-length"


@pytest.mark.parametrize("way", ["a2a", "rest", "mcp"])
async def test_the_same_purchase_gives_the_same_totals_and_order_on_every_binding(store, way):
    if way == "a2a":
        ada = store.shopper(profile=PROFILE)
        await ada.adds("pot")
        await ada.gets_a_quote("oat", 2)
        await ada.presses("update_checkout", discount_codes=["ten"])
        paid = (await ada.pays()).checkout
    else:
        platform = Platform(store.http, way)
        wanted = whole(pot=1, oat=2) | {"discounts": {"codes": ["ten"]}}
        paid = await platform.pays(await platform.call("create_checkout", **wanted))

    order = await Platform(store.http).call("get_order", paid["order"]["id"])

    expected = {"subtotal": 3448, "items_discount": -345, "fulfillment": 500, "tax": 311}
    assert totals(paid) == totals(order) == expected | {"total": 3914}
    assert {name: count["total"] for name, count in items(order).items()} == {"pot": 1, "oat": 2}
    [expectation] = order["fulfillment"]["expectations"]
    assert expectation["destination"] == ADDRESS | {"first_name": "Mira", "last_name": "Okafor"}
    assert order["checkout_id"] == paid["id"]
    assert await store.available("pot") == 4


@pytest.mark.parametrize(
    ("binding", "version"), [*(("rest", v) for v in VERSIONS), *(("mcp", v) for v in VERSIONS[:2])]
)
async def test_a_platform_buys_step_by_step_in_its_own_version(platform, web, version):
    web.pages[PROFILE] = profile(version, EVERYTHING)
    checkout = await platform.call("create_checkout", line_items=lines(oat=2.0))
    assert (checkout["status"], checkout["ucp"]["version"]) == ("incomplete", version)
    assert platform.response.status_code == (201 if platform.binding == "rest" else 200)

    wanted = whole(oat=3) | {"fulfillment": shipping("express")}
    ready = await platform.call("update_checkout", checkout["id"], **wanted)
    declined = await platform.pays(ready, "fail_token")
    paid = await platform.pays(ready)
    late = await platform.call("cancel_checkout", checkout["id"])

    assert (ready["status"], totals(ready)["fulfillment"]) == ("ready_for_complete", 1500)
    assert ready["line_items"][0]["id"] == checkout["line_items"][0]["id"]
    assert codes(declined) == ["payment_failed"]
    assert paid == await platform.call("get_checkout", checkout["id"])
    assert (late["status"], codes(late)) == ("completed", ["checkout_locked"])


async def test_an_update_drops_what_it_omits_except_consent(rest):
    consent = {"dev.ucp.consent.marketing": {"granted": True, "source": "platform"}}
    extras = {"buyer": BUYER | {"consent": consent}, "discounts": {"codes": ["TEN"]}}
    checkout = await rest.call("create_checkout", **whole(oat=1, pot=1) | extras)

    updated = await rest.call("update_checkout", checkout["id"], line_items=lines(pot=2))

    assert items(updated) == {"pot": 2}
    assert totals(updated).keys() == {"subtotal", "tax", "total"}
    assert list(updated["buyer"]) == ["consent"]
    assert updated["buyer"]["consent"]["dev.ucp.consent.marketing"]["granted"]


async def test_a_full_name_is_enough_of_a_recipient(rest, web):
    web.pages[PROFILE] = profile("2026-01-11")
    buyer = {"full_name": "Mira Okafor", "email": BUYER["email"]}

    checkout = await rest.call("create_checkout", **whole(oat=1) | {"buyer": buyer})

    assert checkout["status"] == "ready_for_complete"
    assert checkout["buyer"].items() >= BUYER.items()


async def test_sending_back_the_reply_changes_nothing(rest):
    checkout = await rest.call("create_checkout", **whole(oat=1), discounts={"codes": ["TEN"]})

    again = await rest.call("update_checkout", checkout["id"], **checkout)

    assert again | {"expires_at": ""} == checkout | {"expires_at": ""}


@pytest.mark.parametrize(
    ("wanted", "code"),
    [({"cake": 1}, "out_of_stock"), ({"pot": 6}, "out_of_stock"), ({"x": 1}, "item_unavailable")],
)
async def test_a_line_that_cannot_be_had_is_named_and_the_rest_is_kept(rest, wanted, code):
    first = await rest.call("create_checkout", **whole(oat=1))
    body = whole(oat=1, **wanted) | {"fulfillment": shipping(street_address="9 Birch Road")}

    for checkout in (
        await rest.call("update_checkout", first["id"], **body),
        await rest.call("create_checkout", **body),
    ):
        [message], [method] = checkout["messages"], checkout["fulfillment"]["methods"]
        assert (message["code"], message["path"]) == (code, "$.line_items[1]")
        assert method["destinations"][0]["street_address"] == "9 Birch Road"
        assert checkout["status"] == (await rest.pays(checkout))["status"] == "incomplete"


async def test_a_refused_update_leaves_the_checkout_as_it_was_but_not_payable(rest):
    checkout = await rest.call("create_checkout", **whole(pot=1))
    elsewhere = shipping(id="home")
    elsewhere["methods"][0]["selected_destination_id"] = "work"

    lost = await rest.call(
        "update_checkout", checkout["id"], **whole(pot=2) | {"fulfillment": elsewhere}
    )

    assert items(lost) == {"pot": 1}
    assert lost["status"] == (await rest.pays(checkout))["status"] == "incomplete"
    assert lost["messages"][0]["path"] == "$.fulfillment.methods[0].selected_destination_id"


async def test_so_does_an_update_that_cannot_be_read(platform):
    checkout = await platform.call("create_checkout", **whole(pot=1))
    for checkout_id in ("checkout_unknown", checkout["id"]):
        with pytest.raises(Refused, match="invalid_request"):
            await platform.call("update_checkout", checkout_id, **whole(pot=0))

    assert (await platform.pays(checkout))["status"] == "incomplete"
    await platform.call("update_checkout", checkout["id"], **whole(pot=1))
    assert (await platform.pays(checkout))["status"] == "completed"


async def test_an_undeliverable_address_is_named_though_the_old_option_is_repeated(rest):
    checkout = await rest.call("create_checkout", **whole(pot=1))
    abroad = shipping("standard", address_country="DE", postal_code="10115", address_region="")

    moved = await rest.call(
        "update_checkout", checkout["id"], **whole(pot=1) | {"fulfillment": abroad}
    )

    assert (moved["status"], codes(moved)) == ("incomplete", ["address_undeliverable"])


async def test_a_new_price_is_not_paid_until_the_platform_has_updated(store, rest):
    checkout = await rest.call("create_checkout", **whole(pot=1))
    await store.imports(prices={"pot": "30.00"})
    with_consent = {"buyer": {"consent": {"dev.ucp.consent.analytics": {"granted": True}}}}

    clicks = [await rest.pays(checkout, **with_consent), await rest.pays(checkout)]

    assert [codes(click) for click in clicks] == [["quote_changed"]] * 2
    assert await store.orders() == []
    paid = await rest.pays(await rest.call("update_checkout", checkout["id"], **whole(pot=1)))
    assert (paid["status"], totals(paid)["subtotal"]) == ("completed", 3000)
    assert paid["buyer"]["consent"]["dev.ucp.consent.analytics"]["granted"]


async def test_an_order_that_needs_approval_answers_at_once_and_can_be_canceled(open_to_platforms):
    store = await open_to_platforms(approval={"over": 10})
    rest = Platform(store.http)

    waiting = await rest.buys(pot=2)
    edited = await rest.call("update_checkout", waiting["id"], **whole(pot=1))
    canceled = await rest.call("cancel_checkout", waiting["id"])

    assert (waiting["status"], "order" in waiting) == ("complete_in_progress", False)
    assert (items(edited), edited["messages"][0]["severity"]) == ({"pot": 2}, "recoverable")
    assert canceled["status"] == "canceled"
    assert await store.available("pot") == 5


async def test_without_fulfillment_the_buyer_gives_the_address_on_the_shops_page(rest, web):
    web.pages[PROFILE] = profile("2026-08-25", ["checkout"])

    checkout = await rest.call("create_checkout", line_items=lines(oat=1), buyer=BUYER)

    assert checkout["status"] == "requires_escalation"
    assert [message["severity"] for message in checkout["messages"]] == ["requires_buyer_input"]
    assert checkout["continue_url"].startswith("https://shop.example/checkout/")
    assert codes(await rest.call("create_cart", line_items=[])) == ["capabilities_incompatible"]


async def test_failures_without_a_resource_are_business_outcomes(platform):
    replies = [
        await platform.call("create_checkout", line_items=lines(cake=1)),
        await platform.call("create_checkout", line_items=lines(wumpus=1)),
        await platform.call("get_checkout", "checkout_none"),
        await platform.call("cancel_checkout", "checkout_none"),
        await platform.call("get_order", "order_none"),
    ]

    expected = ["out_of_stock", "item_unavailable", "not_found", "not_found", "not_found"]
    assert [code for reply in replies for code in codes(reply)] == expected
    assert platform.response.status_code == 200


async def test_an_old_version_gets_only_the_operations_that_it_defines(store, rest, web):
    web.pages[PROFILE] = profile("2026-01-23", EVERYTHING)

    for name in ("create_cart", "search_catalog", "get_order"):
        with pytest.raises(Refused, match="422 version_unsupported"):
            await rest.call(name, "id", line_items=[], query="tea")
    with pytest.raises(Refused, match="422 version_unsupported"):
        await Platform(store.http, "mcp").call("create_checkout", **whole(oat=1))
    with pytest.raises(Refused, match="404 not_found"):
        await rest.call("get_checkout", "checkout_none")


@pytest.mark.parametrize("quantity", [0, -3, 1.5, "two", True, None])
async def test_a_bad_quantity_is_refused_by_its_path(rest, quantity):
    with pytest.raises(Refused, match=r"400 invalid_request: \$\.line_items\[0\]\.quantity"):
        await rest.call("create_checkout", line_items=lines(oat=quantity))


@pytest.mark.parametrize(
    ("page", "refusal", "rpc_code"),
    [
        (None, "424 profile_unreachable", -32001),
        (profile("2099-01-01"), "422 version_unsupported", -32001),
    ],
)
async def test_protocol_errors_have_their_status(platform, web, page, refusal, rpc_code):
    web.pages[PROFILE] = page

    with pytest.raises(Refused, match=refusal):
        await platform.call("get_checkout", "id")
    assert platform.binding == "rest" or platform.response.json()["error"]["code"] == rpc_code


async def test_a_platforms_resources_are_its_own(open_to_platforms, binding):
    registered = [{"name": "one", "api_key": KEY}, {"name": "two", "api_key": KEY + "2"}]
    store = await open_to_platforms(platforms=registered)
    one, two = (Platform(store.http, binding, headers={"X-API-Key": k}) for k in (KEY, KEY + "2"))
    paid, cart = await one.buys(oat=1), await one.call("create_cart", line_items=lines(oat=1))
    ids = {"get_checkout": paid["id"], "get_order": paid["order"]["id"], "get_cart": cart["id"]}

    for name, resource in ids.items():
        assert (await one.call(name, resource))["id"] == resource
        for stranger in (two, Platform(store.http, binding)):
            assert codes(await stranger.call(name, resource)) == ["not_found"]


async def test_guests_can_be_turned_away_and_are_limited(open_to_platforms, binding):
    store = await open_to_platforms(guests=False, per_minute={"guest_requests": 1})
    guest = Platform(store.http, binding)

    for refusal in ("401 unauthorized", "429 rate_limited"):
        with pytest.raises(Refused, match=refusal):
            await guest.call("search_catalog", query="tea")
    assert int(guest.response.headers["retry-after"]) > 0


async def test_a_credential_is_in_no_reply_row_or_log(store, platform, caplog):
    caplog.set_level("INFO")
    checkout = await platform.call("create_checkout", **whole(oat=1))
    with pytest.raises(Refused, match="400 invalid_request") as malformed:
        await platform.pays(checkout, ["mock_token_MARKER"])

    replies = [await platform.pays(checkout, token) for token in ("MARKER", "mock_token_MARKER")]

    assert replies[1]["status"] == "completed"
    assert (
        "MARKER" not in f"{malformed.value}{replies}{caplog.text}{await store.everything_stored()}"
    )


async def test_a_failing_database_is_503_and_the_next_request_works(store, platform, monkeypatch):
    def fail():
        raise OperationalError("", None, Exception("MARKER"))

    with monkeypatch.context() as patch:
        patch.setattr(store.shop.db.engine, "connect", fail)
        with pytest.raises(Refused, match="503 unavailable"):
            await platform.call("create_checkout", **whole(oat=1))

    assert platform.response.headers["retry-after"] == "5"
    assert (await platform.buys(oat=1))["status"] == "completed"


async def test_a_quantity_over_the_limit_is_refused_at_its_line(rest):
    def first(document):
        return document["messages"][0]["path"], document["messages"][0]["content"]

    words = "oat: at most 999 in one order."
    assert first(await rest.call("create_checkout", **whole(pot=1, oat=1000))) == (
        "$.line_items[1]",
        words,
    )
    checkout = await rest.call("create_checkout", **whole(oat=1, pot=1))
    kept = await rest.call("update_checkout", checkout["id"], **whole(pot=1, oat=1000))
    assert (first(kept), items(kept)) == (("$.line_items[0]", words), {"oat": 1, "pot": 1})
