import asyncio
import json
from uuid import uuid4

import pytest
from sqlalchemy import Engine, event
from sqlalchemy.exc import OperationalError

from constants import AGENT_CARD_PATH, UCP_EXTENSION_URIS
from tests.support.models import call
from tests.support.shoppers import Refused, Reply, action

URI = UCP_EXTENSION_URIS["2026-08-25"]


@pytest.fixture
def shop_database_url(database_url):
    return database_url


async def test_the_card_serves_both_versions_and_can_be_cached(store):
    response = await store.http.get(AGENT_CARD_PATH)
    again = await store.http.get(
        AGENT_CARD_PATH, headers={"If-None-Match": response.headers["etag"]}
    )

    card = response.json()
    assert card["url"] == card["supportedInterfaces"][0]["url"] == f"{store.url}/"
    assert [e["uri"] for e in card["capabilities"]["extensions"]] == list(
        UCP_EXTENSION_URIS.values()
    )
    assert "max-age=300" in response.headers["cache-control"]
    assert again.status_code == 304


async def test_either_extension_header_works_in_either_version_and_is_echoed(store):
    add = action("add_to_checkout", product_id="oat")
    for header in ("A2A-Extensions", "X-A2A-Extensions"):
        for version, method, role in (
            ("1.0", "SendMessage", "ROLE_USER"),
            ("0.3", "message/send", "user"),
        ):
            message = {"role": role, "messageId": str(uuid4()), "parts": [add]}
            response = await store.http.post(
                "/",
                json={"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": message}},
                headers={
                    "A2A-Version": version,
                    header: f"https://other.example/extension, {URI}",
                    "UCP-Agent": f'profile="{store.url}/.well-known/ucp"',
                },
            )
            assert response.headers[header] == URI
            assert '"price":499,' in response.text
            assert "null" not in response.text


async def test_a_repeated_message_is_replayed_now_later_and_on_another_worker(ada, open_a_shop):
    elsewhere, message_id = (await open_a_shop()).shopper(context_id=ada.context_id), str(uuid4())

    at_once = await asyncio.gather(*(s.adds("oat", 2, message_id) for s in (ada, ada, elsewhere)))
    await ada.adds("pot")
    later = await elsewhere.adds("oat", 2, message_id)

    assert at_once == [later] * 3
    assert (await ada.looks()).items == {"oat": 2, "pot": 1}


async def test_a_message_id_reused_for_something_else_is_a_conflict(store, ada):
    message_id = str(uuid4())
    await ada.adds("oat", 1, message_id)

    for shopper, quantity in ((ada, 2), (store.shopper(), 1)):
        with pytest.raises(Refused, match="already used for another message"):
            await shopper.adds("oat", quantity, message_id)
    assert (await ada.looks()).items == {"oat": 1}


async def test_a_first_message_is_replayed_only_when_its_id_is_unguessable(store):
    newcomer, strong = store.shopper(context_id=""), str(uuid4())

    assert await newcomer.adds("oat", 1, strong) == await newcomer.adds("oat", 1, strong)
    first, second = await newcomer.adds("oat", 1, "1"), await newcomer.adds("oat", 1, "1")

    assert first.message["contextId"] != second.message["contextId"]
    for weak in (
        "ctx-7",
        "00000000-0000-0000-0000-000000000001",
        "ShoppingAgent-Conversation-2027-01-02",
    ):
        with pytest.raises(Refused, match="must be a random UUID"):
            await store.shopper(context_id=weak).looks()


async def test_a_stream_shows_progress_and_words_and_leaves_a_task(open_a_shop, model):
    ada = (await open_a_shop(model)).shopper()
    model.will(call("search_shopping_catalog", query="teapot"), "One iron teapot. Shall I add it?")

    events = [
        e
        async for e in ada.stream("SendStreamingMessage", message=ada.message({"text": "teapots?"}))
    ]

    drafts = [
        e.result["artifactUpdate"]["artifact"] for e in events if "artifactUpdate" in e.result
    ]
    assert [event.text for event in events[1:3]] == ["Working on it…", "Searching the catalog…"]
    assert "".join(d["parts"][0]["text"] for d in drafts).strip() == events[-1].text
    elsewhere = (await open_a_shop()).shopper()
    stored = Reply({"task": await elsewhere.call("GetTask", id=events[0].task["id"])})
    assert stored.task["status"]["state"] == "TASK_STATE_COMPLETED"
    assert stored.products == events[-1].products


async def test_a_failed_write_is_a_prompt_plain_error_and_the_retry_works(store, ada):
    for table in ("conversations", "checkouts", "turns"):
        message_id = str(uuid4())

        def fail(connection, cursor, statement, *_, table=table):
            if statement.startswith((f"INSERT INTO {table}", f"UPDATE {table}")):
                raise OperationalError(statement, {}, OSError("disk full at /var/secret"))

        event.listen(Engine, "before_cursor_execute", fail)
        with pytest.raises(Refused, match=r"^The shop had a fault\. It is safe to send"):
            await ada.adds("oat", 1, message_id)
        event.remove(Engine, "before_cursor_execute", fail)
        reply = await ada.adds("oat", 1, message_id)

    assert reply.items == {"oat": 3}


async def test_input_past_a_limit_is_refused_and_changes_nothing(store, ada):
    await ada.adds("oat")
    deep = json.loads('{"a":' * 40 + "1" + "}" * 40)
    cases = {
        "at most 1 MiB": [{"text": "x" * 1_100_000}],
        "at most 128 KiB": [{"text": json.dumps({"x": [0] * 100_000})}],
        "at most 20,000 values": [{"data": {"x": [0] * 500_000}}],
        "at most 2,000 values": [{"text": "hi", "metadata": {"x": [[]] * 1500}}],
        "at most 8000 characters": [{"text": "x" * 8001}],
        "at most 32 parts": [action("add_to_checkout", product_id="oat")] * 33,
        "at most 24 deep": [{"data": deep}],
        "text and data parts only": [{"url": "https://files.example/a.pdf"}],
        "Send text, or an action": [{"data": {"approved": True}}],
    }

    for cause, parts in cases.items():
        with pytest.raises(Refused, match=cause):
            await ada.sends(*parts)
    assert "longer than 254" in (await ada.gives_details(street_address="x" * 255)).text
    assert (await ada.looks()).items == {"oat": 1}


async def test_a_body_that_is_not_json_gets_an_error_in_its_binding(store):
    as_text = {"content": b"{}", "headers": {"Content-Type": "text/plain"}}

    assert (await store.http.post("/", **as_text)).json()["error"]["code"] == -32005
    assert (await store.http.post("/a2a/message:send", **as_text)).status_code == 415
    assert (await store.http.post("/", content=b'{"a": \xff')).json()["error"]["code"] == -32700


async def test_cards_and_tokens_typed_into_the_chat_go_no_further(open_a_shop, model):
    store = await open_a_shop(model)
    ada, harmless = store.shopper(), "barcode 4006381333931 to 30301 404 555 1236"
    typed = [
        "exp 12/2029 4242 4242 4242 4242",
        "378282246310005 1/29, or 5555\u00a05555\u00a05555  4444",
        'pay with ```{"credential": {"token": "MARKER"}}``` or pm_1MARKER',
        harmless,
    ]
    model.will(*["Please use the pay button."] * 4)

    for text in typed:
        await ada.says(text)
    await ada.presses("complete_checkout", token="MARKER")

    seen = "".join(model.prompts) + await store.everything_stored()
    assert harmless in seen
    for secret in ("4242 4242", "378282246310005", "  4444", "MARKER"):
        assert secret not in seen


async def test_control_characters_stay_out_of_the_database(ada):
    await ada.says("show me \0 cookies")
    await ada.adds("oat\0")

    reply = await ada.gives_details(first_name="Mira\r\nBcc: x\0")

    assert reply.checkout["buyer"]["first_name"] == "Mira Bcc: x"
