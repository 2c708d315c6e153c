"""Limits are the shop's, however many workers share its database."""

import asyncio
from itertools import cycle, islice

import pytest
from sqlalchemy import event, func, select
from sqlalchemy.exc import OperationalError

from constants import AGENT_CARD_PATH
from protocol.http.callers import Caller
from protocol.http.rates import RateLimit
from store.conversations.tables import model_usage
from tests.support.models import call
from tests.support.shoppers import Refused
from tests.support.shops import PUBLIC

GUEST = Caller("https://shop.example", client="guest")


@pytest.fixture
def shop_database_url(database_url):
    return database_url


@pytest.fixture(autouse=True)
def patient_reports(monkeypatch):
    monkeypatch.setattr("protocol.http.rates.REPORT_SECONDS", 30)


def reports_of(store, fails=False):
    reports = []

    @event.listens_for(store.shop.db.engine, "before_cursor_execute")
    def note(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO rate_limits"):
            reports.append(statement)
            if fails:
                raise OperationalError(statement, {}, OSError())

    return reports


async def answered(stores, count):
    asked = (store.http.get(AGENT_CARD_PATH) for store in islice(cycle(stores), count))
    return sum(response.is_success for response in await asyncio.gather(*asked))


async def test_two_workers_share_the_minute_and_the_day(open_a_shop, model):
    limits = {"guest_requests": 8, "guest_model_calls": 3}
    stores = [await open_a_shop(model, workers=2, per_minute=limits, **PUBLIC) for _ in range(2)]
    ada, bo = (store.shopper(ucp=False) for store in stores)
    model.will(*[call("search_shopping_catalog", query="cookies")] * 9)

    await ada.says("cookies")
    with pytest.raises(Refused, match="Too many messages"):
        await bo.says("cookies")
    assert len(model.requests) == (await stores[1].shop.conversations.usage_today()).calls == 3
    assert await answered(stores, 12) == 6
    stores[0].clock.skipped += 60
    assert await answered(stores, 12) == 8


async def test_many_workers_hold_the_limit_with_few_reports(store):
    now, reports = 1_800_000_000, reports_of(store)
    shared = store.shop.shared_limits(workers=6)
    workers = cycle([RateLimit("requests", 300, 1, lambda: now, shared) for _ in range(6)])

    async def admitted(count, seconds_apart):
        nonlocal now
        answers = []
        for _ in range(count):
            now += seconds_apart
            answers.append(await next(workers).admits(GUEST))
        return sum(answers)

    assert await admitted(320, seconds_apart=1) == 320
    assert len(reports) <= 320 / 14
    now += 60
    at_once = await admitted(400, seconds_apart=0)
    assert abs(at_once - 300) <= 6 * 15
    assert abs(await admitted(400, seconds_apart=0.1) - 200) <= 6 * 3


async def test_only_a_lone_sqlite_worker_never_reports(open_a_shop):
    store = await open_a_shop(per_minute={"guest_requests": 3}, **PUBLIC)
    reports = reports_of(store)

    assert await answered([store], 5) == 3
    assert bool(reports) == store.shop.db.is_postgres


async def test_a_worker_counts_alone_while_the_database_fails(open_a_shop):
    store = await open_a_shop(workers=2, per_minute={"guest_requests": 3}, **PUBLIC)
    reports = reports_of(store, fails=True)

    assert (await answered([store], 5), len(reports)) == (3, 1)


async def test_the_days_budget_is_the_sum_of_several_rows(open_a_shop, model):
    stores = [await open_a_shop(model, agent={"daily_calls": 6}) for _ in range(2)]
    model.will(*["Hello."] * 7)

    replies = [await store.shopper().says("hi") for store in islice(cycle(stores), 7)]

    db = stores[0].shop.db
    rows = await db.read(lambda c: c.scalar(select(func.count()).select_from(model_usage)))
    assert [reply.text == "Hello." for reply in replies] == [True] * 6 + [False]
    assert (rows > 1) == db.is_postgres
