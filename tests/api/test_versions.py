"""What platforms on each UCP version expect of errors, keys and payment instruments."""

from uuid import uuid4

import pytest

from tests.api.platforms import BUYER, PROFILE, card, codes, lines, whole
from tests.support.shoppers import Refused
from tests.support.ucp import EVERYTHING, VERSIONS, assert_valid, profile

VISA = {"brand": "visa", "last_digits": "4242"}


@pytest.mark.parametrize("version", VERSIONS[1:3])
async def test_a_refused_change_has_its_versions_status_and_severity(rest, web, version):
    web.pages[PROFILE] = profile(version, EVERYTHING)
    seen, declined, paying = [], str(uuid4()), str(uuid4())

    def note(reply):
        first = reply.get("messages", [{}])[0]
        seen.append((rest.response.status_code, first.get("code"), first.get("severity")))

    checkout = await rest.call("create_checkout", line_items=lines(oat=1))
    note(await rest.pays(checkout))
    note(await rest.call("update_checkout", checkout["id"], **whole(oat=1000)))
    await rest.call("update_checkout", checkout["id"], **whole(oat=1))
    for _ in range(2):
        note(await rest.pays(checkout, "fail_token", key=declined))
    for key in (paying, paying, "", str(uuid4())):
        note(paid := await rest.pays(checkout, key=key))
    note(await rest.call("cancel_checkout", checkout["id"]))

    is_january, placed = version == "2026-01-23", (200, None, None)
    locked = (409, "checkout_locked", "requires_buyer_input")
    assert seen == [
        (400 if is_january else 200, "missing", "recoverable"),
        (400 if is_january else 200, "invalid", "recoverable"),
        *[(402 if is_january else 200, "payment_failed", "recoverable")] * 2,
        *[placed] * 3,
        locked if is_january else placed,
        locked if is_january else (200, "checkout_locked", "unrecoverable"),
    ]
    assert (paid["status"], "order" in paid) == ("completed", True)


async def test_januarys_errors_have_januarys_shape(open_to_platforms, web):
    web.pages[PROFILE] = profile("2026-01-11")
    store = await open_to_platforms(per_minute={"guest_requests": 5})
    agent, path = {"UCP-Agent": f'profile="{PROFILE}"'}, "/ucp/checkout-sessions"

    replies = [
        await store.http.post(path, headers=agent, json={"line_items": lines(oat=0)}),
        await store.http.post(path, headers=agent, json={"line_items": lines(cake=1)}),
        await store.http.get(f"{path}/none", headers=agent),
        await store.http.get("/ucp/baskets", headers=agent),
        await store.http.delete(path, headers=agent),
        await store.http.get(f"{path}/none", headers=agent),
    ]

    assert [(reply.status_code, *codes(reply.json())) for reply in replies] == [
        (400, "invalid_request"),
        (400, "out_of_stock"),
        (404, "not_found"),
        (404, "not_found"),
        (405, "method_not_allowed"),
        (429, "rate_limited"),
    ]
    for error in (reply.json() for reply in replies):
        assert (error["status"], error["ucp"]["version"]) == ("requires_escalation", "2026-01-11")
        assert error["messages"][0]["severity"] == "requires_buyer_input"
        assert error["continue_url"] == "https://shop.example/"


async def test_an_unknown_path_or_method_is_a_protocol_error(store):
    unknown, wrong = await store.http.get("/ucp/baskets"), await store.http.get("/ucp/carts")

    assert (unknown.status_code, list(unknown.json())) == (404, ["code", "content"])
    assert (wrong.json()["code"], wrong.headers["allow"]) == ("method_not_allowed", "POST")
    assert (await store.http.get("/mcp")).json()["error"]["data"]["code"] == "method_not_allowed"


async def test_january_agrees_on_capabilities_by_name_alone(rest, web):
    web.pages[PROFILE] = profile("2026-01-23")
    for [entry] in web.pages[PROFILE]["ucp"]["capabilities"].values():
        entry["version"] = "2026-01-11"

    assert (await rest.buys(oat=1))["status"] == "completed"
    with pytest.raises(Refused, match="422 version_unsupported"):
        await rest.call("get_order", "id")


async def test_the_root_profile_has_its_keys_under_every_versions_name(store):
    root = (await store.http.get("/.well-known/ucp")).json()

    assert root["signing_keys"] == root["keys"] != []
    assert_valid(VERSIONS[0], "profile", root)


@pytest.mark.parametrize("version", [VERSIONS[0], *VERSIONS[2:]])
async def test_a_checkout_names_the_card_that_was_chosen_and_then_the_one_that_paid(
    store, rest, web, version
):
    web.pages[PROFILE] = profile(version)
    is_flat = version == "2026-01-11"

    def choice(name, **more):
        named = {"id": name, "handler_id": "example_payment_provider", "type": "card", **more}
        if is_flat:
            return {"selected_instrument_id": name, "instruments": [named | VISA]}
        return {"instruments": [named | {"display": VISA, "selected": True}]}

    checkout = await rest.call("create_checkout", **whole(oat=1), payment=choice("first"))
    payment = choice("second", credential=card("mock_token_MARKER")["credential"])
    body = {"payment_data": payment["instruments"][0]} if is_flat else {"payment": payment}
    paid = await rest.call("complete_checkout", checkout["id"], **body)

    assert checkout["payment"].items() >= choice("first").items()
    assert paid["payment"].items() >= choice("second").items()
    assert paid == await rest.call("get_checkout", checkout["id"])
    assert "MARKER" not in await store.everything_stored()
    await store.shop.customers.erase(BUYER["email"], "sam")
    assert "visa" not in await store.everything_stored()


async def test_a_secret_in_an_instruments_name_is_not_kept(store, rest):
    number = "4242424242424242"
    for careless in (
        {"id": "mock_token_MARKER"},
        {"display": {"brand": number, "last_digits": number}},
    ):
        checkout = await rest.call("create_checkout", **whole(oat=1))
        payment = {"instruments": [card("mock_token_MARKER") | careless]}

        paid = await rest.call("complete_checkout", checkout["id"], payment=payment)

        assert paid["status"] == "completed"
    stored = await store.everything_stored()
    assert "MARKER" not in stored
    assert number not in stored
