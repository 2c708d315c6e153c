"""A seeded state machine of what follows a sale: changes, parcels, returns and refunds."""

import asyncio
from collections import Counter
from contextlib import suppress
from itertools import count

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
from store.importing import import_catalog
from store.inventory.repository import stock_levels
from store.opening import open_database
from store.orders.returns import ReturnState
from store.payments import sandbox
from store.payments.provider import OutcomeUnknown, Payment
from store.settings.model import StoreSettings
from tests.support.backups import TRADE
from tests.support.shoppers import MIRA
from tests.support.shops import RATES, Clock, write_catalog

STOCK = {"choc": 40, "apron:small": 12, "apron:large": 3}
PRICES = {"apron:small": "3.33", "apron:large": "3.33"}
OTHER = {"apron:small": "apron:large", "apron:large": "apron:small"}
line_ids, units = st.sampled_from(["line_1", "line_2"]), st.integers(1, 2)

# Played first, since so few random runs can miss a kind of step.
EVERY_STEP = (
    *(("swap",), ("drop", "line_2", 1), ("move",), ("wait", "refuses")),
    ("cancel_while_staff_ship", 0.5),
    *(("buy", 2, 3, []), ("cancel_while_staff_ship", 0), ("buy", 2, 3, ["TEN"])),
    *(("ask_to_return", "line_1", 2, False), ("work_on_returns", False, False, 1)),
    ("ask_to_return", "line_2", 2, True),
    *(("work_on_returns", True, True, steps) for steps in (1, 2, 3)),
    *(("return_everything_one_by_one", True, ["TEN"]), ("wait", "loses the reply"), ("wait", None)),
)


class Bank(sandbox.Sandbox):
    def __init__(self):
        self.refunds, self.fault = {}, None

    async def refund(self, payment_id, amount, key, *_):
        if self.fault == "refuses" and key not in self.refunds:
            raise PaymentRefused("No.")
        self.refunds[key] = payment_id, amount
        if self.fault == "loses the reply":
            raise OutcomeUnknown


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

        @initialize()
        def open_for_business(self):
            with shop.db.transaction() as connection:
                for name in (*TRADE, "open_returns"):
                    connection.execute(delete(metadata.tables[name]))
            import_catalog(shop.db, write_catalog("catalog.csv", PRICES, STOCK), currency="USD")
            bank.__init__()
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
            paid_back = sum(n for name, n in bank.refunds.values() if order.reference in name)
            assert paid_back <= order.refunded <= order.quote.total
            assert not (order.cancellation and order.fulfilments)
            standing = (r.lines for r in order.returns if r.state is not ReturnState.DECLINED)
            shipped = sum((Counter(parcel.lines) for parcel in order.fulfilments), Counter())
            assert sum(map(Counter, standing), Counter()) <= shipped <= Counter(order.kept)
            seen.update(asked.state for asked in order.returns)

    quick = settings(
        max_examples=6,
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
    assert seen >= {*Change, *ReturnState, "everything"}
