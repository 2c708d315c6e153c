"""Runs a shop on the last release of format 0001, and saves what it stored and gave out.

It works only with that release's code, and with this folder as it was at the last recording:

    git worktree add ../released 8cb5e5f
    recorded=$(git log -1 --format=%H -- tests/upgrade/0001)
    cd ../released && git checkout $recorded -- tests/upgrade
    python -m pytest tests/upgrade/record_0001.py

Then copy tests/upgrade/0001 back. The signing key is left out, so that no private key is
committed; a shop that has none makes one.
"""

from contextlib import closing
from copy import deepcopy
from pathlib import Path
from uuid import uuid4

from server.settings import Settings
from store.importing import import_catalog
from store.opening import open_database
from store.schema import CURRENT
from tests.api.platforms import card, lines, shipping
from tests.pages.browsing import hires, signs_in
from tests.support.shoppers import action, payment
from tests.support.stripe_fake import APPROVED, CHALLENGED, DECLINED
from tests.upgrade import rows
from tests.upgrade.outside import (
    CARD,
    amounts_in,
    exported,
    fields_on,
    gist_of,
    jobs_run,
    page,
    paying_with,
    rest,
    staff_send,
)

FOLDER = Path(__file__).with_name("0001")
CATALOG = """\
sku,title,price,stock,tags,tax class,requires shipping
oat,Oat Cookies,4.99,,,food,yes
choc,Chocolate Cookies,5.49,20,,food,yes
pot,Iron Teapot,24.50,5,,,yes
knife,Chef Knife,60.00,10,restricted,,yes
ebook,Recipe Book,9.00,,,,no
"""
EVERY_TRY = 3  # Stripe's SDK tries each request this often.


class Recording:
    """Each checkout has a name, which over REST is also its buyer's mailbox."""

    def __init__(self, store, outside):
        self.store, self.outside, self.stripe = store, outside, outside.stripe
        self.checkouts, self.messages, self.keyed, self.forms = {}, {}, {}, {}

    async def calls(self, name, path, body, platform="current"):
        """With a name, the request has an idempotency key, and is kept with its reply."""
        request = {"path": path, "body": body, "key": name and str(uuid4()), "platform": platform}
        reply = await rest(self.store, "POST", **request)
        if name:
            self.keyed[name] = {"request": request, "reply": reply}
        return reply

    async def opens(self, name, platform="current", keyed=False, **changes):
        buyer = {"first_name": "Mira", "last_name": "Okafor", "email": f"{name}@example.com"}
        body = {"line_items": lines(pot=1), "buyer": buyer, "fulfillment": shipping()} | changes
        opened = await self.calls(name if keyed else None, "/checkout-sessions", body, platform)
        assert opened["status"] == "ready_for_complete", opened
        return self.notes(name, opened, platform)

    def notes(self, name, checkout, platform="current", **more):
        known = {"id": checkout["id"], "link": checkout["continue_url"], "platform": platform}
        self.checkouts[name] = known | more
        return self.checkouts[name]

    async def buys(self, name, token=APPROVED, platform="current", keyed=False, **changes):
        known = await self.opens(name, platform, **changes)
        path, body = f"/checkout-sessions/{known['id']}/complete", paying_with(token, platform)
        await self.calls(name if keyed else None, path, body, platform)
        return self.notes_payment(name)

    def notes_payment(self, name):
        intent = [*self.stripe.intents.values()][-1]
        reference = intent["metadata"]["order_reference"]
        self.checkouts[name] |= {"intent": intent["id"], "reference": reference}
        return intent

    async def sends(self, name, shopper, *parts, **params):
        request = {"message": shopper.message(*parts), **params}
        reply = await shopper.call("SendMessage", **request)
        self.messages[name] = {"request": request, "reply": reply}

    async def staff(self, name, do, **typed):
        path = f"/staff/orders/{self.checkouts[name]['reference']}"
        return await staff_send(self.store, path, do=do, **typed)

    async def decides(self, name, verdict, note):
        await self.buys(name, line_items=lines(knife=1))
        reference = self.checkouts[name]["reference"]
        await staff_send(
            self.store, "/staff/approvals", reference=reference, verdict=verdict, note=note
        )

    async def finished_business(self):
        await self.buys(
            "discounted",
            keyed=True,
            line_items=lines(pot=1, oat=3),
            fulfillment=shipping("express"),
            discounts={"codes": ["TEN", "TENN"]},
        )
        await self.buys("digital", line_items=lines(ebook=1), fulfillment=None)
        gift = shipping(first_name="Noor", last_name="Haddād", phone_number="+15035550142")
        await self.buys("gift", fulfillment=gift)
        await self.buys("shipped")
        tracking = {"carrier": "UPS", "number": "1Z999", "url": "https://ups.example/1Z999"}
        await self.staff("shipped", "ship", **tracking)
        await self.buys("canceled")
        await self.staff("canceled", "cancel", reason="Ordered twice")
        await self.buys("part_refunded")
        self.forms["refund"] = await self.staff(
            "part_refunded", "refund", amount="3.00", reason="Chipped lid"
        )
        await self.buys("refunded")
        await self.staff("refunded", "refund", amount="32.45")

        intent = await self.buys("refund_refused")
        intent["amount_received"] = 0
        await self.staff("refund_refused", "refund", amount="4.00")
        await jobs_run(self.store)
        intent["amount_received"] = intent["amount"]

        async def lapse(operation, moment):
            if (operation, moment) == ("capture", "before"):
                [*self.stripe.intents.values()][-1]["status"] = "canceled"

        self.stripe.hook = lapse
        await self.buys("unpaid")
        await self.buys("unpaid_canceled")
        self.stripe.hook = None
        await self.staff("unpaid_canceled", "cancel")

        await self.decides("changes_requested", "changes_requested", "We cannot post knives.")
        await self.decides("rejected", "rejected", "Looks like fraud.")
        await self.buys("declined", DECLINED)

        ada = self.store.shopper()
        self.notes("chat_order", (await ada.gets_a_quote("choc")).checkout)
        await self.sends("paid", ada, *payment(*CARD))
        self.notes_payment("chat_order")
        await jobs_run(self.store)

    async def trial_order(self, trial):
        """From before the shop had Stripe's keys."""
        known = await self.opens("trial")
        body = {"payment": {"instruments": [card()]}}
        paid = await rest(trial, "POST", f"/checkout-sessions/{known['id']}/complete", body)
        known["reference"] = paid["order"]["label"]

    async def queued_jobs(self):
        """Some have failed once. No job runs after these."""
        self.outside.is_down = True
        await self.buys("queued")
        await self.staff("gift", "refund", amount="1.00")
        self.stripe.faults["refund"] = ["lost"] * EVERY_TRY
        await self.store.after()
        await self.staff("queued", "ship", carrier="DHL", number="JD014")
        await self.buys("old_platform", platform="old")
        await self.staff("digital", "refund", amount="2.00")

    async def payments_in_flight(self):
        self.stripe.faults["capture"] = ["down"] * EVERY_TRY
        await self.buys("uncaptured")
        self.stripe.faults["confirm"] = ["lost"] * EVERY_TRY
        await self.buys("unknown")
        await self.buys("challenged", CHALLENGED)
        await self.buys("voiding", CHALLENGED)
        self.stripe.faults["cancel"] = ["down"] * EVERY_TRY
        await self.store.http.post(self.checkouts["voiding"]["link"], data={"do": "withdraw"})

        ada = self.store.shopper()
        self.notes("in_review", (await ada.gets_a_quote("knife")).checkout)
        await self.sends("waiting", ada, *payment(*CARD), configuration={"returnImmediately": True})
        self.notes_payment("in_review")

    async def open_baskets(self):
        ada = self.store.shopper()
        await self.sends("search", ada, {"text": "show me cookies"})
        await self.sends("add", ada, action("add_to_checkout", product_id="pot", quantity=1))
        self.notes("chat", (await ada.gives_details()).checkout)
        await self.opens("ready", keyed=True)
        link = (await self.opens("hosted"))["link"]
        self.forms["pay"] = await fields_on(self.store, link, "fingerprint", "nonce")
        await self.calls("cart", "/carts", {"line_items": lines(choc=2)})

    async def held_by_outsiders(self):
        store = self.store
        for known in self.checkouts.values():
            platform = known["platform"]
            now = await rest(store, "GET", f"/checkout-sessions/{known['id']}", platform=platform)
            known |= gist_of(now)
            known["amounts"] = amounts_in(await page(store, known["link"]))
            # The old version of UCP cannot ask for an order. Its webhook has the document.
            if (order := now.get("order")) and platform != "old":
                known["order"] = await rest(store, "GET", f"/orders/{order['id']}")
        # Stripe's stored answers matter only for requests that the shop may send again.
        unanswered = [self.checkouts[name]["intent"] for name in ("unknown", "gift")]
        saved = {
            key: answer
            for key, answer in self.stripe.saved.items()
            if any(intent in repr(answer) for intent in unanswered)
        }
        held = {
            "checkouts": self.checkouts,
            "messages": self.messages,
            "keyed": self.keyed,
            "forms": self.forms,
            "export": await exported(store),
            "staff_cookies": dict(store.http.cookies),
            "available": await self.available(),
            "webhook_ids": sorted({webhook["id"] for webhook in self.outside.webhooks}),
            "stripe": {
                "intents": self.stripe.intents,
                "refunds": self.stripe.refunds,
                "saved": saved,
            },
            "clock": store.clock(),
        }
        return deepcopy(held)

    async def without_an_upgrade(self):
        """What this release goes on to do with the work that it had queued."""
        outside, stopped_at = self.outside, self.store.clock()
        outside.is_down, outside.webhooks, outside.mail = False, [], []
        await jobs_run(self.store)
        return {
            "webhooks": [webhook for webhook in outside.webhooks if webhook["at"] <= stopped_at],
            "mailed": sorted(mail["to"] for mail in outside.mail),
            "available": await self.available(),
        }

    async def available(self):
        return {sku: await self.store.available(sku) for sku in ("oat", "choc", "pot", "knife")}


def save(name, document):
    FOLDER.joinpath(name).write_text(_in_lines(document, 3) + "\n", encoding="utf-8")


def _in_lines(value, depth):
    """Compact JSON, with a line for each row or record."""
    if not depth or len(rows.compact(value)) < 200 or not isinstance(value, dict | list):
        return rows.compact(value)
    if isinstance(value, list):
        return "[\n" + ",\n".join(map(rows.compact, value)) + "\n]"
    entries = (f'"{key}":{_in_lines(entry, depth - 1)}' for key, entry in value.items())
    return "{\n" + ",\n".join(entries) + "\n}"


def stock_the_shop(database_url):
    catalog = Path("catalog.csv")
    catalog.write_text(CATALOG)
    with closing(open_database(Settings(database_url=database_url))) as db:
        import_catalog(db, catalog, currency="USD")


async def test_record(open_a_shop, outside, database_url):
    assert CURRENT == "0001"
    stock_the_shop(database_url)
    store = await open_a_shop(**outside.settings())
    await hires(store)
    await signs_in(store)
    await staff_send(store, "/staff/stock?q=teapot", id="pot", count="40")

    recording = Recording(store, outside)
    trial = await open_a_shop(**outside.settings() | {"payment": {"provider": "sandbox"}})
    await recording.trial_order(trial)
    await recording.finished_business()
    await recording.queued_jobs()
    await recording.payments_in_flight()
    await recording.open_baskets()

    held = await recording.held_by_outsiders()
    with rows.connected(database_url) as connection:
        name, stored = connection.dialect.name, rows.dump(connection, without=["signing_keys"])
    save(f"{name}-rows.json", stored)
    save(f"{name}-held.json", held | {"next": await recording.without_an_upgrade()})
