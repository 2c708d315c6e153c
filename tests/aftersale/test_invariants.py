"""A seeded state machine of what follows a sale: changes, parcels, returns, refunds, disputes."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import inf

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import delete

from store import basket, open_shop
from store.aftersale.model import Change, Request
from store.aftersale.returns import OnReturn
from store.checkout.model import Access
from store.db.database import metadata
from store.errors import PaymentRefused, ShopError
from store.following.service import ASK_PROVIDER
from store.importing import import_catalog
from store.inventory.repository import stock_levels
from store.opening import open_database
from store.orders.returns import ReturnState
from store.payments import reports, sandbox
from store.payments.provider import OutcomeUnknown, Payment
from store.payments.reports import ReportedDispute, ReportedRefund
from store.settings.model import StoreSettings
from tests.support.backups import TRADE
from tests.support.shoppers import MIRA
from tests.support.shops import RATES, Clock, write_catalog

STOCK = {"choc": 40, "apron:small": 12, "apron:large": 3}
PRICES = {"apron:small": "3.33", "apron:large": "3.33"}
OTHER = {"apron:small": "apron:large", "apron:large": "apron:small"}
line_ids, units = st.sampled_from(["line_1", "line_2"]), st.integers(1, 2)
rivals = st.sampled_from([None, "staff", "shopper"])

# Played first, since so few random runs can miss a kind of step.
EVERY_STEP = (
    *(("swap",), ("drop", "line_2", 1), ("move",), ("wait", "refuses")),
    ("cancel_while_staff_ship", 0.5),
    *(("buy", 2, 3, []), ("cancel_while_staff_ship", 0), ("buy", 2, 3, ["TEN"])),
    *(("ask_to_return", "line_1", 2, False), ("work_on_returns", False, False, 1)),
    ("ask_to_return", "line_2", 2, True),
    *(("work_on_returns", True, True, steps) for steps in (1, 2, 3)),
    *(("return_everything_one_by_one", True, ["TEN"]), ("wait", "loses the reply"), ("wait", None)),
    *(("refund_in_the_dashboard", 100, "staff"), ("a_refund_bounces",), ("buy", 1, 1, [])),
    *(("dispute", "dispute_won", "staff"), ("refund_in_the_dashboard", 50, "shopper")),
    *(("buy", 1, 1, []), ("dispute", "dispute_lost", "shopper")),
)


class Bank(sandbox.Sandbox):
    """It stops a refund only for what the shop cannot know yet, so the shop must stop the rest."""

    def __init__(self):
        self.refunds, self.disputes = defaultdict(dict), defaultdict(dict)
        self.news, self.limits, self.fault = [], {}, None

    def paid_back(self, payment_id):
        return sum(r.amount for r in self.refunds[payment_id].values() if r.state == "completed")

    async def refund(self, payment_id, amount, key, *_):
        if key not in self.refunds[payment_id]:
            is_too_much = self.paid_back(payment_id) + amount > self.limits.get(payment_id, inf)
            if self.fault == "refuses" or is_too_much:
                raise PaymentRefused("No.")
            self.refunds[payment_id][key] = ReportedRefund(key, 0, amount, "completed", key)
        if self.fault == "loses the reply":
            raise OutcomeUnknown

    async def changes(self, since):
        return [change for change in self.news if change.at >= since]

    async def refunds_of(self, payment_id):
        return list(self.refunds[payment_id].values())

    async def disputes_of(self, payment_id):
        return list(self.disputes[payment_id].values())


def test_money_and_stock_are_conserved_after_the_sale(database_url):
    config = StoreSettings(database_url=database_url, **RATES)
    db, keys, seen = open_database(config), count(), set()
    import_catalog(db, write_catalog("catalog.csv"), currency="USD")
    db.close()
    clock, bank = Clock(), Bank()
    shop = open_shop(config, clock=clock, provider=bank)
    changes, returns = shop.aftersale.changes, shop.aftersale.returns

    async def tried(work):
        with suppress(ShopError):
            return await work

    class AfterSale(RuleBasedStateMachine):
        def do(self, work):
            return loop.run(tried(work))

        @property
        def order(self):
            return self.do(shop.orders.by_token(self.tokens[-1]))

        @property
        def payment(self):
            return f"sandbox_{self.order.reference}"

        @initialize()
        def open_for_business(self):
            with shop.db.transaction() as connection:
                for name in (*TRADE, "open_returns", "bookmarks"):
                    connection.execute(delete(metadata.tables[name]))
            import_catalog(shop.db, write_catalog("catalog.csv", PRICES, STOCK), currency="USD")
            bank.__init__()
            self.do(shop.worker.start_recurring(ASK_PROVIDER))
            # The shelf is worked out from what people were told, and not from the shop's events.
            self.tokens, self.shelf = [], Counter(STOCK)
            self.buy(3, 3, ["TEN"])

        @rule(
            chocs=st.integers(1, 3),
            aprons=st.integers(1, 3),
            codes=st.sampled_from([[], ["TEN"], ["TEN", "SHIP"]]),
        )
        def buy(self, chocs, aprons, codes):
            def fill(contents):
                contents = basket.add(basket.add(contents, "choc", chocs), "apron:small", aprons)
                return basket.with_codes(basket.with_details(contents, MIRA), codes)

            access = Access("conversation", str(next(keys)))
            self.do(shop.checkouts.edit(access, fill))
            card = Payment(sandbox.HANDLER_ID, sandbox.APPROVED_TOKEN)
            if (paid := self.do(shop.payments.complete(access, card))) and paid.order:
                self.tokens.append(paid.order.token)
                self.shelf.subtract({"choc": chocs, "apron:small": aprons})

        def variant(self, line_id):
            return next(line.variant_id for line in self.order.quote.lines if line.id == line_id)

        def ask(self, change, lines=None, rival=None, **more):
            """Sees the plan, and presses its button twice at once, while a rival acts too."""
            order, request = self.order, Request(change, lines or {}, reason="Unwanted", **more)
            if not (plan := self.do(changes.plan(order, request))):
                return None
            had = {line.id: line.variant_id for line in order.quote.lines}

            async def race():
                presses = [changes.confirm(order, request, plan.fingerprint) for _ in range(2)]
                return await asyncio.gather(*map(tried, (*presses, *([rival()] if rival else []))))

            first, second, *by_rival = loop.run(race())
            assert not (first and second)
            assert bool(first or second) != any(by_rival)
            if first or second:
                seen.add(plan.change)
                if not plan.change.is_after_shipping:
                    assert self.order.refunded - order.refunded == plan.refund
                    for piece in plan.pieces:
                        self.shelf[had[piece.line_id]] += piece.quantity
                        if piece.replacement:
                            self.shelf[piece.replacement.variant_id] -= piece.quantity
            return first or second

        @rule(line=line_ids, quantity=units)
        def drop(self, line, quantity):
            self.ask(Change.DROP, {line: quantity})

        @rule()
        def swap(self):
            self.ask(Change.SWAP, variants={"line_2": OTHER[self.variant("line_2")]})

        @rule()
        def move(self):
            self.ask(Change.ADDRESS, details={"address.street_address": f"{next(keys)} Elm Road"})

        @rule(head_start=st.sampled_from([0, 0.002, 0.05]))
        def cancel_while_staff_ship(self, head_start):
            name = self.order.reference

            async def ship():
                await asyncio.sleep(head_start)
                return await shop.orders.ship(name, "sam")

            self.ask(Change.CANCEL, rival=ship)

        @rule(line=line_ids, quantity=units)
        def ship_some(self, line, quantity):
            self.do(shop.orders.ship(self.order.reference, "sam", lines={line: quantity}))

        @rule(line=line_ids, quantity=units, is_exchange=st.booleans())
        def ask_to_return(self, line, quantity, is_exchange):
            self.do(shop.orders.ship(self.order.reference, "sam"))
            if is_exchange:
                variants = {"line_2": OTHER[self.variant("line_2")]}
                self.ask(Change.EXCHANGE, {"line_2": quantity}, variants=variants)
            else:
                self.ask(Change.RETURN, {line: quantity})

        @rule(accepts=st.booleans(), restocks=st.booleans(), steps=st.integers(1, 3))
        def work_on_returns(self, accepts, restocks, steps):
            for asked in self.order.returns:
                on = OnReturn(self.order.reference, asked.id, "sam")
                self.do((returns.accept if accepts else returns.decline)(on, "A note."))
                fit = asked.lines if restocks else {}
                if steps > 1 and self.do(returns.receive(on, asked.lines, fit)):
                    self.shelf.update({self.variant(line): n for line, n in fit.items()})
                if steps > 2 and self.do(returns.send_replacement(on)):
                    self.shelf[asked.replacements["line_2"].variant_id] -= asked.lines["line_2"]
                elif steps > 2:
                    self.do(returns.refund(on))

        @rule(amount=st.integers(1, 3000))
        def refund_an_amount(self, amount):
            self.do(shop.orders.refund(self.order.reference, "sam", amount, str(next(keys))))

        @rule(drops=st.booleans(), codes=st.sampled_from([["TEN"], ["FIRST"], []]))
        def return_everything_one_by_one(self, drops, codes):
            before = len(self.tokens)
            self.buy(3, 3, codes)
            if len(self.tokens) == before:
                return
            if drops:
                self.drop("line_1", 1)
            for line in Counter(self.order.kept).elements():
                self.ask_to_return(line, 1, is_exchange=False)
            self.work_on_returns(accepts=True, restocks=True, steps=3)
            quote = self.order.quote
            goods = quote.subtotal - quote.items_discount + sum(line.tax for line in quote.lines)
            assert self.order.refunded == goods
            seen.add("everything")

        def hears_after(self, rival, limit):
            """Someone asks for money back before the shop has heard. Then its books must agree."""
            payment, total = self.payment, self.order.quote.total
            bank.limits = {payment: limit}
            bank.news.append(reports.Change(str(next(keys)), clock(), payment))
            if rival == "staff":
                self.refund_an_amount(self.order.refundable)
            elif rival == "shopper":
                self.ask(Change.CANCEL)
            self.wait(None)
            self.wait(None)
            bank.limits, order, paid_back = {}, self.order, bank.paid_back(payment)
            lost = sum(
                d.amount for d in bank.disputes[payment].values() if d.state == "dispute_lost"
            )
            assert (order.refunded, order.charged_back) == (paid_back, lost)
            assert order.owed <= order.refundable == max(total - paid_back - lost, 0)

        @rule(percent=st.sampled_from([10, 50, 100]), rival=rivals)
        def refund_in_the_dashboard(self, percent, rival):
            payment, total, name = self.payment, self.order.quote.total, str(next(keys))
            amount = (total - bank.paid_back(payment)) * percent // 100
            if amount and not self.order.charged_back:
                bank.refunds[payment][name] = ReportedRefund(name, 0, amount, "completed", None)
                self.hears_after(rival, limit=total)

        @rule()
        def a_refund_bounces(self):
            made = bank.refunds[self.payment]
            if made and not self.order.charged_back:
                name = next(reversed(made))
                made[name] = replace(made[name], state="failed")
                self.hears_after(None, limit=inf)

        @rule(end=st.sampled_from(["dispute_won", "dispute_lost"]), rival=rivals)
        def dispute(self, end, rival):
            cases, name = bank.disputes[self.payment], str(next(keys))
            amount = self.order.quote.total - bank.paid_back(self.payment)
            if self.order.charged_back or not amount:
                return
            cases[name] = ReportedDispute(name, amount, "dispute_opened", "general", None, False)
            self.hears_after(rival, limit=0)
            before = self.order.refunds
            self.refund_an_amount(1)
            self.ask(Change.CANCEL)
            self.work_on_returns(accepts=True, restocks=True, steps=3)
            assert self.order.refunds == before
            cases[name] = replace(cases[name], state=end)
            self.hears_after(None, limit=inf)
            seen.add(end)

        @rule(fault=st.sampled_from([None, "refuses", "loses the reply"]))
        def wait(self, fault):
            bank.fault, clock.skipped = fault, clock.skipped + 1000
            self.do(shop.worker.run_due())

        @invariant()
        def stock_is_conserved(self):
            with shop.db.engine.connect() as connection:
                levels = stock_levels(connection, STOCK)
            assert {item: level.on_hand for item, level in levels.items()} == dict(self.shelf)

        @invariant()
        def no_more_goes_back_than_came(self):
            order = self.order
            paid_back = bank.paid_back(f"sandbox_{order.reference}")
            assert paid_back <= order.refunded <= order.quote.total - order.charged_back
            assert not (order.cancellation and order.fulfilments)
            standing = (r.lines for r in order.returns if r.state is not ReturnState.DECLINED)
            shipped = sum((Counter(parcel.lines) for parcel in order.fulfilments), Counter())
            assert sum(map(Counter, standing), Counter()) <= shipped <= Counter(order.kept)
            seen.update(asked.state for asked in order.returns)

    quick = settings(
        max_examples=5,
        stateful_step_count=20,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with asyncio.Runner() as loop:
        machine = AfterSale()
        machine.open_for_business()
        for name, *arguments in EVERY_STEP:
            getattr(machine, name)(*arguments)
            machine.stock_is_conserved()
            machine.no_more_goes_back_than_came()
        run_state_machine_as_test(AfterSale, settings=quick)
        loop.run(shop.aclose())
    assert seen >= {*Change, *ReturnState, "everything", "dispute_won", "dispute_lost"}
