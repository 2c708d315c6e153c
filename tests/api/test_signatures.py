import json
from functools import partial

import httpx
import pytest

from tests.api.platforms import PROFILE, Platform, codes, whole
from tests.api.signing import Key
from tests.support.shoppers import Refused, action
from tests.support.ucp import EVERYTHING, profile

ACME = [{"name": "acme", "profile_url": PROFILE}]


@pytest.fixture
def key(web):
    key = Key("k1")
    web.pages[PROFILE]["keys"] = [{"kid": "k0", "kty": "RSA"}, key.jwk]
    return key


@pytest.fixture
async def store(open_to_platforms):
    return await open_to_platforms(platforms=ACME)


async def test_a_signature_identifies_a_platform_that_has_no_api_key(store, binding, key):
    acme = Platform(store.http, binding, sign=key.sign)

    order_id = (await acme.buys(oat=1))["order"]["id"]

    assert [order.owner for order in await store.orders()] == ["acme"]
    assert (await acme.call("get_order", order_id))["id"] == order_id
    with pytest.raises(Refused, match="401 signature_missing"):
        await Platform(store.http, binding).call("get_order", order_id)


async def test_each_algorithm_is_verified_and_so_is_a_web_bot_auth_signature(store, web):
    keys = [Key(name, name) for name in ("ES256", "ES384", "EdDSA", "Ed25519")]
    web.pages[PROFILE]["keys"] = [key.jwk for key in keys]
    bot = {"Signature-Agent": f'sig1="{PROFILE}"'}

    for key in keys:
        for headers in ({}, bot):
            acme = Platform(store.http, headers=headers, sign=key.sign)
            assert "id" in await acme.call("create_checkout", **whole(oat=1))
        impostor = Platform(store.http, sign=Key(key.kid, key.jwk["alg"]).sign)
        with pytest.raises(Refused, match="401 signature_invalid"):
            await impostor.call("create_checkout", **whole(oat=1))


async def test_a_signed_a2a_message_is_the_platforms_too(store, key):
    ada = store.shopper(profile=PROFILE)
    message = ada.message(action("add_to_checkout", product_id="oat"))
    key.sign(request := ada.request("SendMessage", {"message": message}))

    parts = (await store.http.send(request)).json()["result"]["message"]["parts"]

    checkout = parts[-1]["data"]["a2a.ucp.checkout"]
    acme = Platform(store.http, sign=key.sign)
    assert (await acme.call("get_checkout", checkout["id"]))["id"] == checkout["id"]


async def test_a_stranger_who_signs_cannot_pass_for_a_platform(store, web, key):
    order_id = (await Platform(store.http, sign=key.sign).buys(oat=1))["order"]["id"]
    own_key, own_profile = Key("k1"), "https://stranger.example/ucp.json"
    web.pages[own_profile] = profile("2026-04-08", EVERYTHING) | {"signing_keys": [own_key.jwk]}
    stranger = Platform(store.http, "mcp", own_profile, sign=own_key.sign)

    assert codes(await stranger.call("get_order", order_id)) == ["not_found"]
    stranger.profile, stranger.headers = PROFILE, {"UCP-Agent": f'profile="{own_profile}"'}
    with pytest.raises(Refused, match="401 signature_invalid"):
        await stranger.call("get_order", order_id)
    assert stranger.response.json()["error"]["code"] == -32000


async def test_a_request_changed_after_signing_is_refused(store, key):
    key.sign(signed := Platform(store.http).request("create_checkout", **whole(oat=1)))

    async def answer(content=signed.content, url=signed.url, **headers):
        fields = dict(signed.headers) | headers
        reply = await store.http.send(httpx.Request("POST", url, content=content, headers=fields))
        return reply.status_code, reply.json().get("code")

    assert await answer(signed.content.replace(b"oat", b"pot")) == (400, "digest_mismatch")
    assert await answer(url="https://shop.example/ucp/carts") == (401, "signature_invalid")
    assert await answer(**{"idempotency-key": "other"}) == (401, "signature_invalid")
    for broken in ("", "sig1=:AAAA:", "other=:AAAA:", "sig1=(", "sig1=?1"):
        assert await answer(signature=broken) == (401, "signature_invalid")
    assert await answer() == (201, None)


async def test_too_little_coverage_counts_as_unsigned_and_one_good_signature_suffices(store, key):
    weakly = partial(key.sign, without=["content-digest"])

    def thrice(request):
        weakly(request)
        Key("k1").sign(request, label="forged")
        key.sign(request, label="good")

    with pytest.raises(Refused, match="401 signature_missing"):
        await Platform(store.http, sign=weakly).buys(oat=1)
    assert (await Platform(store.http, sign=thrice).buys(oat=1))["status"] == "completed"


async def test_a_new_key_is_looked_for_once_a_minute(store, web, key):
    await Platform(store.http, sign=key.sign).call("search_catalog", query="tea")
    web.pages[PROFILE]["keys"].append((newer := Key("k2")).jwk)

    await Platform(store.http, sign=newer.sign).call("search_catalog", query="tea")
    for kid, refusal in (("k3", "401 key_not_found"), ("k0", "400 algorithm_unsupported")):
        with pytest.raises(Refused, match=refusal):
            await Platform(store.http, sign=Key(kid).sign).call("search_catalog", query="tea")

    assert len(web.requests) == 2


async def test_a_signing_platform_is_no_guest_and_may_be_pinned(
    open_to_platforms, web, key, tmp_path
):
    (pinned := tmp_path / "acme.json").write_text(json.dumps(web.pages[PROFILE]))
    store = await open_to_platforms(
        platforms=[ACME[0] | {"profile_file": pinned}],
        guests=False,
        per_minute={"guest_requests": 1},
    )

    paid = await Platform(store.http, sign=key.sign).buys(oat=1)

    assert (paid["status"], web.requests) == ("completed", [])
