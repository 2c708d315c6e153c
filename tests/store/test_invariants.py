"""A seeded state machine: shoppers, staff, imports, restores, time and a flaky provider."""

import asyncio
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import delete, select

from protocol.ucp.documents.pricing import totals
from protocol.ucp.terms import Terms
from store import basket, open_shop
from store.approvals.model import Decision, Verdict
from store.checkout.model import Access, Cause, NotCharged, Status
from store.db.database import metadata
from store.errors import ShopError
from store.importing import import_catalog
from store.inventory.repository import stock_levels
from store.opening import open_database
from store.orders import repository as book
from store.orders.model import OrderStatus
from store.orders.tables import orders
from store.payments import repository as attempts
from store.payments.model import OPEN
from store.payments.provider import Funds, Handler, Outcome, OutcomeUnknown, Payment, Taken
from store.payments.tables import attempts as attempts_table
from store.settings.model import StoreSettings
from tests.support.backups import TRADE, back_up, restore
from tests.support.shoppers import MIRA
from tests.support.shops import RATES, Clock, write_catalog

STOCK = {"pot": 5, "knife": 10, "apron:small": 4}
shoppers, items = st.sampled_from(["ada", "bo", "cy"]), st.sampled_from(sorted(STOCK))


@dataclass
class Books:
    """What the test knows of the stock. A restore takes it back along with the database."""

    file: dict = field(default_factory=STOCK.copy)
    shelf: dict = field(default_factory=STOCK.copy)
    supplied: dict = field(default_factory=STOCK.copy)  # The shelf, had nothing sold since a count.
    sold: Counter = field(default_factory=Counter)
    changed: set = field(default_factory=set)
    counted: set = field(default_factory=set)


class FlakyProvider:
    name, is_test, handlers = "flaky", True, (Handler("card", "example.card", "2026-01-11", ""),)

    def __init__(self):
        self.amounts, self.funds, self.refunds, self.faults = {}, {}, {}, []
        self.authorizations, self.checkouts, self.is_down = set(), {}, False

    def credential(self, payment):
        return payment.token

    def _step(self, payment_id, moves):
        fault = self.faults.pop(0) if self.faults else None
        if fault != "before":
            self.funds[payment_id] = moves.get(self.funds[payment_id], self.funds[payment_id])
        if fault:
            raise OutcomeUnknown
        return Outcome(self.funds[payment_id])

    async def prepare(self, amount, currency, label, checkout, key):
        if self.is_down:
            raise OutcomeUnknown
        self.checkouts[label] = checkout
        if self.amounts.setdefault(label, amount) != amount:
            raise NotCharged(Cause.SENT_BEFORE)
        self.funds.setdefault(label, Funds.UNPAID)
        return label

    async def taken_for(self, checkout):
        ours = (name for name, its in self.checkouts.items() if its == checkout)
        return [Taken(n, n, self.amounts[n]) for n in ours if self.funds[n] is Funds.CAPTURED]

    async def authorize(self, payment_id, credential, purchase, key):
        moves = {} if key in self.authorizations else {Funds.UNPAID: Funds[credential]}
        self.authorizations.add(key)
        return self._step(payment_id, moves)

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


def units(quotes):
    return sum((Counter(quote.quantities) for quote in quotes), Counter())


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
                for name in TRADE:
                    connection.execute(delete(metadata.tables[name]))
            import_catalog(shop.db, write_catalog("catalog.csv"), currency="USD")
            provider.__init__()
            self.finished, self.books, self.backup = {}, Books(), None
            self.was_restored, self.checkout_of, self.refunds_asked = False, {}, set()

        def imports(self, recount=False, **prices):
            path = write_catalog("catalog.csv", prices, self.books.file)
            import_catalog(shop.db, path, currency="USD", recount=recount, clock=clock)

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
                self.refunds_asked.add(name)
                self.do(
                    shop.orders.cancel(name, "sam")
                    if cancels
                    else shop.orders.refund(name, "sam", amount, str(next(keys)))
                )

        @rule(amount=st.sampled_from(["24.50", "19.99"]))
        def reprice(self, amount):
            self.imports(pot=amount)

        @rule(item=items, figure=st.integers(0, 12), recount=st.booleans())
        def import_a_figure(self, item, figure, recount):
            books, change = self.books, figure - self.books.file[item]
            books.file[item] = figure
            self.imports(recount)
            if recount:
                for name, given in books.file.items():
                    self.counted(name, given)
            elif change:
                books.changed.add(item)
                may_be_oversold = not books.shelf[item] or self.was_restored
                for counts in (books.shelf, books.supplied):
                    counts[item] = figure and max(counts[item] + change, 0)
                if may_be_oversold:
                    on_hand = self.read(stock_levels, STOCK)[item].on_hand
                    books.shelf[item] = min(books.shelf[item], on_hand)

        @rule(item=items, found=st.integers(0, 12), is_stale=st.booleans())
        def count_the_shelf(self, item, found, is_stale):
            self.do(
                shop.inventory.count(item, found, "sam", seen=self.books.shelf[item] + is_stale)
            )
            if not is_stale:
                self.counted(item, found)

        def counted(self, item, found):
            self.books.counted.add(item)
            if found != self.books.shelf[item]:
                self.books.shelf[item] = self.books.supplied[item] = found
                self.books.changed.add(item)

        @rule()
        def take_a_backup(self):
            self.backup = back_up(shop.db), deepcopy(self.books)

        @precondition(lambda self: self.backup)
        @rule(who=shoppers)
        def restore_and_retry(self, who):
            nonlocal shop
            self.books, self.finished, self.was_restored = deepcopy(self.backup[1]), {}, True
            self.imports()
            restore(shop.db, self.backup[0])
            loop.run(shop.aclose())
            shop = open_shop(config, clock=clock, provider=provider)
            self.pay(who, None, "AUTHORIZED", [])

        @rule(who=shoppers, item=items, figure=st.integers(0, 12))
        def sell_import_and_cancel(self, who, item, figure):
            self.pay(who, item, "AUTHORIZED", [])
            self.stock_is_conserved()
            self.import_a_figure(item, figure, recount=False)
            self.stock_is_conserved()
            self.give_money_back(cancels=True, amount=0)

        @rule(who=shoppers, item=items)
        def sell_while_the_figure_dips(self, who, item):
            self.pay(who, item, "AUTHORIZED", [])
            for figure in (0, self.books.file[item]):
                self.stock_is_conserved()
                self.import_a_figure(item, figure, recount=False)

        @rule(who=shoppers, item=items, found=st.integers(0, 2))
        def count_while_the_bank_waits(self, who, item, found):
            self.pay(who, item, "CHALLENGED", [])
            self.totals_add_up_and_finished_checkouts_never_change()
            self.stock_is_conserved()
            self.count_the_shelf(item, found, is_stale=False)
            for name, funds in provider.funds.items():
                provider.funds[name] = Funds.AUTHORIZED if funds is Funds.CHALLENGED else funds
            self.wait(20)

        @rule(who=shoppers, item=items, is_down_at_first=st.booleans())
        def pay_after_a_backup_and_again_after_its_restore(self, who, item, is_down_at_first):
            self.fill(who, item, 1, [])
            self.take_a_backup()
            if is_down_at_first:
                provider.is_down = True
                self.pay(who, None, "AUTHORIZED", [])
                provider.is_down = False
            self.pay(who, None, "AUTHORIZED", [])
            self.no_checkout_is_charged_twice()
            self.restore_and_retry(who)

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
            held = units(a.purchase.quote for a in every if a.state in OPEN and a.is_holding)
            sold = units(o.quote for o in self.orders() if o.status is not OrderStatus.CANCELED)
            books = self.books
            for item, level in self.read(stock_levels, STOCK).items():
                just_sold = sold[item] - books.sold[item]
                # Only money that was taken before a restore makes an order without the stock.
                assert just_sold <= books.shelf[item] or self.was_restored
                most = max(books.shelf[item] - just_sold, 0)
                is_exact = just_sold >= 0 or not (item in books.changed or self.was_restored)
                assert (most if is_exact else books.shelf[item]) <= level.on_hand <= most
                assert level.on_hand <= books.supplied[item]
                if not (item in books.counted or self.was_restored):
                    assert level.on_hand == max(books.file[item] - sold[item], 0)
                assert level.held == held[item]
                books.shelf[item] = level.on_hand
            books.sold = sold

        @invariant()
        def each_captured_payment_has_one_order_of_that_amount(self):
            ordered = {order.reference: order.quote.total for order in self.orders()}
            for name, funds in provider.funds.items():
                refunded = sum(amount for paid, amount in provider.refunds.values() if paid == name)
                assert not refunded or name in self.refunds_asked
                if funds is Funds.CAPTURED and (name in ordered or not self.was_restored):
                    assert ordered[name] == provider.amounts[name]
                if not self.was_restored:
                    assert refunded <= provider.amounts[name] * (funds is Funds.CAPTURED)

        @invariant()
        def no_checkout_is_charged_twice(self):
            self.checkout_of |= {order.reference: order.checkout_id for order in self.orders()}
            paid = [self.checkout_of[n] for n, f in provider.funds.items() if f is Funds.CAPTURED]
            assert len(paid) == len(set(paid))

        def teardown(self):
            """Given time and a working provider, every order is paid and nothing else is held."""
            provider.faults = []
            for _ in range(3):
                self.wait(90_000)
            captured = {name for name, funds in provider.funds.items() if funds is Funds.CAPTURED}
            assert captured >= {order.reference for order in self.orders() if order.is_paid}
            if not self.was_restored:
                assert captured == {order.reference for order in self.orders()}
                assert not {Funds.AUTHORIZED, Funds.CHALLENGED} & set(provider.funds.values())

    quick = settings(
        max_examples=15,
        stateful_step_count=25,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with asyncio.Runner() as loop:
        run_state_machine_as_test(Shopping, settings=quick)
        loop.run(shop.aclose())
    assert seen == set(Status)
