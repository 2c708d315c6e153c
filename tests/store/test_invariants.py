"""A seeded state machine: shoppers, staff, imports, time and a provider that fails at will."""

import asyncio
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
from sqlalchemy import delete, select

from protocol.ucp.documents.pricing import totals
from protocol.ucp.terms import Terms
from store import basket, open_shop
from store.approvals.model import Decision, Verdict
from store.catalog.repository import variants_by_id
from store.checkout.model import Access, Status
from store.db.database import metadata
from store.errors import ShopError
from store.importing import import_catalog
from store.opening import open_database
from store.orders import repository as book
from store.orders.model import OrderStatus
from store.orders.tables import orders
from store.payments import repository as attempts
from store.payments.provider import Funds, Handler, Outcome, OutcomeUnknown, Payment
from store.payments.tables import attempts as attempts_table
from store.settings.model import StoreSettings
from tests.support.shoppers import MIRA
from tests.support.shops import RATES, Clock, write_catalog

STOCK = {"pot": 5, "knife": 10, "apron:small": 4}
shoppers, items = st.sampled_from(["ada", "bo", "cy"]), st.sampled_from(sorted(STOCK))


class FlakyProvider:
    name, is_test, handlers = "flaky", True, (Handler("card", "example.card", "2026-01-11", ""),)

    def __init__(self):
        self.amounts, self.funds, self.refunds, self.faults = {}, {}, {}, []

    def credential(self, payment):
        return payment.token

    def _step(self, payment_id, moves):
        fault = self.faults.pop(0) if self.faults else None
        if fault != "before":
            self.funds[payment_id] = moves.get(self.funds[payment_id], self.funds[payment_id])
        if fault:
            raise OutcomeUnknown
        return Outcome(self.funds[payment_id])

    async def prepare(self, amount, currency, label, key):
        self.amounts[label], self.funds[label] = amount, Funds.UNPAID
        return label

    async def authorize(self, payment_id, credential, key):
        return self._step(payment_id, {Funds.UNPAID: Funds[credential]})

    async def look_up(self, payment_id):
        return self._step(payment_id, {})

    async def capture(self, payment_id, key):
        return self._step(payment_id, {Funds.AUTHORIZED: Funds.CAPTURED})

    async def void(self, payment_id, key):
        return self._step(
            payment_id, {funds: Funds.CANCELED for funds in Funds if funds is not Funds.CAPTURED}
        )

    async def refund(self, payment_id, amount, key, failures=0):
        self.refunds[key] = payment_id, amount

    async def aclose(self):
        pass


def test_money_and_stock_are_conserved_whatever_happens(database_url):
    config = StoreSettings(database_url=database_url, approval={"tags": ["restricted"]}, **RATES)
    db, keys, seen = open_database(config), count(), set()
    import_catalog(db, write_catalog("catalog.csv"), currency="USD")
    db.close()
    clock, provider = Clock(), FlakyProvider()
    shop = open_shop(config, clock=clock, provider=provider)

    class Shopping(RuleBasedStateMachine):
        def do(self, work):
            with suppress(ShopError):
                return loop.run(work)

        def edit(self, who, change):
            self.do(shop.checkouts.edit(Access("conversation", who), change))

        def read(self, work, *arguments):
            with shop.db.engine.connect() as connection:
                return work(connection, *arguments)

        def orders(self):
            return self.read(
                lambda c: [
                    book.parse(d)
                    for d in c.scalars(select(orders.c.document).order_by(orders.c.created_at))
                ]
            )

        @initialize()
        def open_for_business(self):
            with shop.db.transaction() as connection:
                for name in (
                    "checkouts",
                    "attempts",
                    "orders",
                    "tickets",
                    "jobs",
                    "stock",
                    "discount_uses",
                ):
                    connection.execute(delete(metadata.tables[name]))
            import_catalog(shop.db, write_catalog("catalog.csv"), currency="USD")
            provider.__init__()
            self.finished = {}

        @rule(
            who=shoppers,
            item=items,
            quantity=st.integers(1, 3),
            codes=st.lists(st.sampled_from(["TEN", "SHIP", "FIRST"]), max_size=3),
        )
        def fill(self, who, item, quantity, codes):
            self.edit(
                who,
                lambda b: basket.with_codes(
                    basket.with_details(basket.add(b, item, quantity), MIRA), codes
                ),
            )

        @rule(who=shoppers, item=items, quantity=st.integers(0, 2))
        def change(self, who, item, quantity):
            self.edit(who, lambda b: basket.set_quantity(b, item, quantity))

        @rule(
            who=shoppers,
            item=st.none() | items,
            card=st.sampled_from(["AUTHORIZED", "AUTHORIZED", "UNPAID", "CHALLENGED"]),
            faults=st.lists(st.sampled_from([None, "before", "after"]), max_size=3),
        )
        def pay(self, who, item, card, faults):
            if item:
                self.fill(who, item, 1, [])
            provider.faults = faults
            self.do(
                shop.payments.complete(
                    Access("conversation", who), Payment("card", card, str(next(keys)))
                )
            )

        @rule(who=shoppers)
        def withdraw(self, who):
            self.do(shop.payments.withdraw(Access("conversation", who)))

        @rule(
            verdict=st.sampled_from([Verdict.APPROVED, Verdict.REJECTED, Verdict.CHANGES_REQUESTED])
        )
        def decide(self, verdict):
            for ticket in self.do(shop.approvals.pending(1)):
                self.do(shop.approvals.decide(ticket.reference, Decision(verdict, "sam", "Note.")))

        @rule(cancels=st.booleans(), amount=st.integers(1, 5000))
        def give_money_back(self, cancels, amount):
            for name in [order.reference for order in self.orders()][-1:]:
                self.do(
                    shop.orders.cancel(name, "sam")
                    if cancels
                    else shop.orders.refund(name, "sam", amount, str(next(keys)))
                )

        @rule(amount=st.sampled_from(["24.50", "19.99"]))
        def reprice(self, amount):
            import_catalog(
                shop.db, write_catalog("catalog.csv", prices={"pot": amount}), currency="USD"
            )

        @rule(seconds=st.sampled_from([6, 60, 1000, 90_000]))
        def wait(self, seconds):
            clock.skipped += seconds
            self.do(shop.worker.run_due())

        @invariant()
        def totals_add_up_and_finished_checkouts_never_change(self):
            for who in ("ada", "bo", "cy"):
                if checkout := self.do(shop.checkouts.find(Access("conversation", who))):
                    *parts, total = (entry["amount"] for entry in totals(checkout.quote, Terms("")))
                    assert sum(parts) == total >= 0
                    assert (
                        sum(line.discount for line in checkout.quote.lines)
                        == checkout.quote.items_discount
                    )
                    seen.add(checkout.status)
                    if checkout.status.is_finished:
                        self.finished.setdefault(checkout.id, checkout)
            for checkout_id, first in self.finished.items():
                assert (
                    self.do(shop.checkouts.by_id(checkout_id, Access("conversation", ""))) == first
                )

        @invariant()
        def stock_is_conserved(self):
            every = self.read(
                lambda c: list(map(attempts.parse, c.scalars(select(attempts_table.c.document))))
            )
            holding = [a for a in every if a.state not in ("closed", "ordered", "captured")]
            sold = [order for order in self.orders() if order.status is not OrderStatus.CANCELED]
            quotes = [*(a.purchase.quote for a in holding), *(order.quote for order in sold)]
            for item, variant in self.read(variants_by_id, STOCK, clock()).items():
                taken = sum(quote.quantities.get(item, 0) for quote in quotes)
                assert 0 <= variant.available == STOCK[item] - taken

        @invariant()
        def each_captured_payment_has_one_order_of_that_amount(self):
            ordered = {order.reference: order.quote.total for order in self.orders()}
            for name, funds in provider.funds.items():
                refunded = sum(amount for paid, amount in provider.refunds.values() if paid == name)
                assert refunded <= provider.amounts[name] * (funds is Funds.CAPTURED)
                if funds is Funds.CAPTURED:
                    assert ordered[name] == provider.amounts[name]

        def teardown(self):
            """Given time and a working provider, every order is paid and nothing else is held."""
            provider.faults = []
            for _ in range(3):
                self.wait(90_000)
            captured = {name for name, funds in provider.funds.items() if funds is Funds.CAPTURED}
            assert captured == {order.reference for order in self.orders()}
            assert not {Funds.AUTHORIZED, Funds.CHALLENGED} & set(provider.funds.values())

    quick = settings(
        max_examples=25,
        stateful_step_count=30,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with asyncio.Runner() as loop:
        run_state_machine_as_test(Shopping, settings=quick)
        loop.run(shop.aclose())
    assert seen == set(Status)
