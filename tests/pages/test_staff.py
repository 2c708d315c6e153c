"""Who gets into the console, a day's work in it, and the commands for staff."""

import asyncio
import re

import httpx
import pytest
from playwright.async_api import expect
from typer.testing import CliRunner

from server.cli import app
from store.db import audit
from store.staff import accounts
from tests.pages.browsing import (
    PASSWORD,
    accessibility_faults,
    button,
    form_in,
    hires,
    signs_in,
    start_up_link,
    submits,
    tabs_to,
    text_of,
)
from tests.support.servers import ServerProcess
from tests.support.shoppers import payment
from tests.support.shops import PUBLIC

pytestmark = pytest.mark.usefixtures("cheap_hashes")


async def is_signed_in(store):
    return (await store.http.get("/staff/orders")).is_success


async def waits_for_approval(store):
    shopper = store.shopper()
    await shopper.gets_a_quote("knife")
    await shopper.sends(*payment(), configuration={"returnImmediately": True})
    return (await store.shop.approvals.pending())[-1].reference


async def test_staff_ship_and_refund_and_the_shopper_sees_it(open_a_shop, page):
    store = await open_a_shop(listening=True, approval={"over": 50})
    order = (await store.shopper().buys("pot")).order
    await waits_for_approval(store)
    await hires(store)
    await page.goto(f"{store.url}/staff")
    faults = await accessibility_faults(page)
    await page.get_by_label("Name").fill("Sam")
    await page.get_by_label("Password").fill(PASSWORD)
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name=order["label"]).click()
    await expect(page.locator("h1")).to_contain_text(order["label"])

    await tabs_to(page, "Carrier")
    for typed, key in (("UPS", "Tab"), ("1Z999", "Tab"), ("https://ups.example/1Z999", "Enter")):
        await page.keyboard.type(typed)
        await page.keyboard.press(key)
    await expect(page.get_by_role("status")).to_have_text(f"Order {order['label']} is shipped.")
    await page.get_by_text("Refund", exact=True).click()
    await page.get_by_label("Amount").fill("5.00")
    await button(page, "Refund this amount").click()
    await expect(page.locator(".history")).to_contain_text("Refund of $5.00 started")
    await expect(page.locator(".history")).to_contain_text("staff:sam")
    faults += await accessibility_faults(page)
    for name in ("Overview", "Approvals", "Stock", "Conversations"):
        await page.get_by_role("navigation").get_by_role("link", name=name).click()
        await expect(page.locator("h1")).to_have_text(name)
        faults += await accessibility_faults(page)
    assert faults == []

    await page.goto(order["permalink_url"])
    await expect(page.locator(".timeline")).to_contain_text("UPS 1Z999")
    await expect(page.locator(".timeline")).to_contain_text(re.compile(r"\$5.00 .*refunded"))


async def test_every_staff_page_needs_a_session_and_every_change_its_token(store, ada):
    label = (await ada.buys()).order["label"]
    routes = [
        (re.sub("{.*?}", "1", route.path_format.replace("{reference}", label)), route.methods)
        for route in store.app.routes
        if re.match("/staff(?!/sign-in)", getattr(route, "path", ""))
    ]
    assert len(routes) >= 10
    for path, methods in routes:
        for method in methods:
            sent_to = (await store.http.request(method, path)).headers["location"]
            assert httpx.URL(sent_to).path == "/staff/sign-in"

    await store.http.get(start_up_link(store))
    for path in (path for path, methods in routes if "POST" in methods):
        for token in ({}, {"csrf": "é"}):
            assert (await store.http.post(path, data={"do": "cancel", **token})).status_code == 403
    assert (await store.orders())[0].status == "placed"


async def test_sign_in_is_throttled_across_workers(open_a_shop):
    one, other = await open_a_shop(), await open_a_shop()
    await hires(one)
    await hires(one, "kim")

    wrong = await asyncio.gather(*(signs_in(s, password="wrong") for s in (one, other) * 4))

    assert sorted(answer.status_code for answer in wrong) == [422] * 5 + [429] * 3
    assert "Too many tries" in text_of(await signs_in(other), "#refusal")
    assert (await signs_in(one, "kim")).status_code == 303
    await one.after(15 * 60)
    assert (await signs_in(other)).status_code == 303
    trail = await one.shop.db.read(audit.trail, "staff:sam")
    assert [e.action for e in trail] == ["staff_added", *["sign_in_failed"] * 5, "signed_in"]


async def test_a_new_password_lifts_the_lock(store):
    await hires(store)
    for _ in range(6):
        locked = await signs_in(store, password="wrong")

    await store.shop.staff.set_password("sam", "a newer password", "test")

    assert locked.status_code == 429
    assert (await signs_in(store, password="a newer password")).status_code == 303


async def test_signing_in_leads_back_to_the_page_and_never_off_the_console(store):
    await hires(store)
    asked = await store.http.get("/staff/orders?q=mira", follow_redirects=True)
    form = form_in(asked, "#password") | {"name": "sam", "password": PASSWORD}

    async def leads_to(**changes):
        return (await store.http.post("/staff/sign-in", data=form | changes)).headers["location"]

    assert await leads_to() == "/staff/orders?q=mira"
    for elsewhere in ("//other.example", "/staff/../x", "/staff.other.example"):
        assert await leads_to(next=elsewhere) == "/staff"
    unknown = await store.http.get("/staff/nope")
    assert (unknown.status_code, text_of(unknown, "h1")) == (404, "Nothing here")


async def test_a_link_opened_while_signed_in_is_used_up(store):
    await hires(store)
    await signs_in(store)
    link = start_up_link(store)

    assert "sam" in text_of(await store.http.get(link, follow_redirects=True), ".sidebar form")
    store.http.cookies.clear()

    assert "was used" in text_of(await store.http.get(link), "#refusal")


async def test_a_session_is_secure_stored_as_a_hash_and_ends(open_a_shop):
    store = await open_a_shop(**PUBLIC)
    await hires(store)
    assert (await signs_in(store, "nobody")).status_code == 422
    assert (await signs_in(store, headers={"Sec-Fetch-Site": "cross-site"})).status_code == 403

    async def new_password():
        hashed = accounts.hash_password(PASSWORD)
        await store.shop.db.write(accounts.set_password, "sam", hashed, "test", 0)

    for end in (
        lambda: submits(store, "/staff/sign-out", "[name=csrf]"),
        lambda: store.after(12 * 3600),
        new_password,
        lambda: store.shop.db.write(accounts.remove, "sam", "test", 0),
    ):
        cookie = (await signs_in(store)).headers["set-cookie"]
        token, stored = store.http.cookies["staff_session"], await store.everything_stored()
        assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
        assert token not in stored
        assert PASSWORD not in stored
        assert await is_signed_in(store)
        await end()
        store.http.cookies.clear()
        again = await store.http.get("/staff", headers={"Cookie": f"staff_session={token}"})
        assert again.status_code == 303


async def test_a_local_link_or_session_opens_nothing_once_the_shop_is_public(open_a_shop):
    local, public = await open_a_shop(), await open_a_shop(**PUBLIC)
    await local.http.get(start_up_link(local))
    public.http.cookies["staff_session"] = local.http.cookies["staff_session"]

    await public.http.get(httpx.URL(start_up_link(local)).path)

    assert await is_signed_in(local)
    assert not await is_signed_in(public)


def test_the_start_up_message_has_a_link_that_signs_in_once():
    with ServerProcess() as server:
        printed = server.log.read_text()
        link = re.search(r"\S+/staff/sign-in/\S+", printed)[0]
        first, second = (httpx.get(link, follow_redirects=True, verify=False) for _ in range(2))

    assert printed.splitlines()[0].endswith(server.url)
    assert text_of(first, "h1") == "Overview"
    assert "was used" in text_of(second, "#refusal")


@pytest.fixture
def run(shop_database_url):
    """A command's output, or its refusal."""

    async def command(*arguments, typed=None):
        env = {"SHOPKEEPER_DATABASE_URL": shop_database_url, "COLUMNS": "200"}
        result = await asyncio.to_thread(CliRunner().invoke, app, arguments, typed, env)
        return result.output + str(result.exception or "")

    return command


async def test_accounts_are_made_from_the_command_line(store, run):
    assert "no accounts" in await run("staff")
    assert "12 to 256" in await run("staff", "add", "sam", "--password-stdin", typed="short\n")
    await run("staff", "add", "Sam", typed=f"{PASSWORD}\n" * 2)
    assert "already" in await run("staff", "add", "sam", "--password-stdin", typed=PASSWORD)
    await signs_in(store)
    assert await is_signed_in(store)

    await run("staff", "remove", "sam")

    assert not await is_signed_in(store)


async def test_orders_are_listed_exported_and_cleared(store, ada, run, tmp_path):
    label = (await ada.buys("pot")).order["label"]

    assert re.search(rf"{label} .* \$31.95 +placed, test", await run("orders"))
    assert "No orders match" in await run("orders", "list", "--status", "shipped")
    await run("orders", "export", "out.csv")
    assert "File exists" in await run("orders", "export", "out.csv")
    assert label in (tmp_path / "out.csv").read_text()
    await run("orders", "clear-tests", typed="n\n")
    assert "Cleared 1 test order." in await run("orders", "clear-tests", "--yes")
    assert await store.available("pot") == 5


async def test_approvals_are_decided_from_the_command_line(open_a_shop, run):
    store = await open_a_shop(approval={"over": 50})
    first, second, third = [await waits_for_approval(store) for _ in range(3)]
    assert "The total is over $50.00." in await run("approvals")

    await run("approvals", "approve", first.lower())
    await run("approvals", "reject", second, "--reason", "Looks wrong")
    await run("approvals", "request-changes", third, "One only")

    assert "already settled: rejected" in await run("approvals", "approve", second)
    assert "No order is waiting" in await run("approvals")
    assert [order.reference for order in await store.orders()] == [first]
