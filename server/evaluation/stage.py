"""A throwaway shop for each play of a scenario, reached through the real A2A executor."""

import shutil
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx
from google.adk.models import BaseLlm, Gemini
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource

from agent.factory import build_agent
from agent.settings import AgentLimits
from agent.tools.toolset import shop_tools
from agent.turn.closing import cut_short, standing_in
from constants import DEFAULT_PORT, UCP_PAYMENT_KEY
from language.errors import describe
from language.say import LOCALES, first_language
from protocol import Json
from server.app import create_app
from server.evaluation.orders import Begun, confirm_all, order_faults, place, with_references
from server.evaluation.scenario import FOLDER, Button, Outcome, Scenario, faults
from server.settings import Settings
from store import open_shop
from store.checkout.model import GUEST, Access
from store.conversations.model import conversation_key
from store.errors import SetupError, ShopError
from store.ids import digest
from store.maintenance import copy_own_catalog, import_file
from store.orders.model import OrderSearch
from store.payments import sandbox
from store.settings.model import ApprovalService
from store.shop import Shop

_ADDRESS = f"http://127.0.0.1:{DEFAULT_PORT}"  # Only for links: nothing listens or connects.
_STANDARD = {"id": "standard", "title": "Standard", "price": 5, "description": "4 days"}
_EXPRESS = {"id": "express", "title": "Express", "price": 15, "description": "Next day"}
_PORTLAND = {
    "city": "Portland",
    "region": "OR",
    "postal_code": "97204",
    "country": "US",
    "instructions": "Open 9 to 5",
}
_SHOP: Json = {
    "name": "Practice Pantry",
    "currency": "USD",
    "contact": "help@shop.example",
    "policy_dir": FOLDER / "policies",
    "payment": {"provider": "sandbox"},
    "shipping": [
        {"to": ["US"], "rates": [_STANDARD | {"free_over": 50}, _EXPRESS]},
        {"to": ["CA"], "rates": [_STANDARD | {"price": 12}]},
    ],
    "pickup": [
        _PORTLAND | {"id": "market", "name": "Market Hall", "street": "5 Market Street"},
        _PORTLAND | {"id": "depot", "name": "River Depot", "street": "80 Dock Road"},
    ],
    "tax": {"home": "US", "rates": [{"place": "US", "percent": 8}]},
    "orders": {"return_days": 45, "no_returns": ["Bakery"]},
    "discounts": [{"title": "Ten percent off", "code": "SAVE10", "percent": 10}],
}
# All that is taken from a merchant's settings. None of it reaches outside the practice shop.
_OWN = (
    *("name", "currency", "language", "synonyms", "contact", "policy_dir"),
    *("shipping", "pickup", "tax", "discounts", "orders"),
)
_TEST_CARD = {
    "id": "card",
    "handler_id": sandbox.HANDLER_ID,
    "type": "card",
    "credential": {"type": "token", "token": sandbox.APPROVED_TOKEN},
}


class _Sealed(Settings):
    """Deaf to the environment, which could name the merchant's database or payment provider."""

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        *_: PydanticBaseSettingsSource,
        **__: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)


@dataclass(frozen=True, slots=True)
class Play:
    faults: list[str]
    transcript: list[Json]
    orders: int
    seconds: list[float]  # For each turn in words.
    calls: int  # To models.
    input_tokens: int
    output_tokens: int


class Stage:
    def __init__(self, folder: Path, limits: AgentLimits, own: Settings | None = None) -> None:
        """With the merchant's `own` settings, it sells a copy of their catalog at their rates."""
        self._folder, self._limits = folder, limits.model_copy(update={"daily_calls": None})
        self._stocked = folder / "shop.db"
        if own:
            self._terms = {name: getattr(own, name) for name in _OWN}
            self._catalog_name = "your catalog"
            copy_own_catalog(own, self._settings(folder))
        else:
            self._terms, self._catalog_name = _SHOP, str(FOLDER / "catalog.csv")
            import_file(self._settings(folder), FOLDER / "catalog.csv")

    async def check(self, scenarios: list[Scenario]) -> None:
        """Refuse a scenario that no model could pass, before any is paid for."""
        async with self._shop() as (_, shop):
            for scenario in scenarios:
                known = await shop.catalog.products(*scenario.product_ids)
                if unknown := scenario.product_ids - {p.variants[0].id for p in known.values()}:
                    raise SetupError(
                        f'"{scenario.title}": {min(unknown)} is not in {self._catalog_name}.'
                    )

    async def prompt_hash(self, model: BaseLlm) -> str:
        async with self._shop() as (settings, shop):
            agent = build_agent(shop, settings, model)
        declared = [tool._get_declaration().model_dump_json() for tool in shop_tools(agent)]
        return digest(agent.static_instruction, declared)[:12]

    async def play(self, scenario: Scenario, model: BaseLlm) -> Play:
        transcript: list[Json] = []
        seconds, later, context_id = [], 0.0, str(uuid4())
        async with self._shop(lambda: time.time() + later) as (settings, shop):
            begun = await _begin(shop, scenario, context_id)
            later = scenario.hours_later * 3600
            if scenario.research and isinstance(model, Gemini):
                settings = settings.model_copy(update={"specialists": frozenset({"research"})})
            # The app's lifespan never starts, so no job runs: no email and no webhook.
            transport = httpx.ASGITransport(create_app(settings, shop, model, _ADDRESS))
            async with httpx.AsyncClient(transport=transport, base_url=_ADDRESS) as http:
                for turn in scenario.turns:
                    if isinstance(turn, str):
                        turn = with_references(turn, begun)
                    elif turn.action == "confirm":
                        await confirm_all(shop, transcript[-1]["shop"] if transcript else "")
                        continue
                    started = time.perf_counter()
                    reply, trouble = await _send(http, context_id, turn)
                    if isinstance(turn, str):
                        seconds.append(time.perf_counter() - started)
                    said = turn if isinstance(turn, str) else turn.model_dump()
                    transcript.append({"shopper": said, "shop": reply})
                    if trouble:
                        break
            usage, placed = (
                await shop.conversations.usage_today(),
                len(await shop.orders.find(OrderSearch(), len(scenario.turns) + len(begun)))
                - len(begun),
            )
            checkout, wanted = None, [want.text for want in await shop.conversations.wanted()]
            for conversation in await shop.conversations.recent(1):
                exchanges = await shop.conversations.exchanges(conversation.id)
                for line, exchange in zip(transcript, exchanges, strict=False):
                    line["model_calls"] = exchange.model_calls
                    line["tools"] = [{call.tool: call.arguments} for call in exchange.tool_calls]
                checkout = await shop.checkouts.find(Access("conversation", conversation.id))
            if checkout and checkout.id in (one.order.checkout_id for one in begun):
                checkout = None
            to_staff = bool(await shop.aftersale.inbox.listed(is_waiting=True))
            of_orders = await order_faults(shop, begun)
        outcome = Outcome(checkout, placed, [turn["shop"] for turn in transcript], wanted, to_staff)
        found = [trouble] if trouble else [*faults(scenario, outcome), *of_orders]
        return Play(
            found, transcript, placed, seconds, usage.calls, usage.input_tokens, usage.output_tokens
        )

    def _settings(self, folder: Path) -> Settings:
        own: Json = {"data_dir": folder, "database_url": f"sqlite:///{folder}/shop.db"}
        return _Sealed(**self._terms | own, agent=self._limits)

    @asynccontextmanager
    async def _shop(
        self, clock: Callable[[], float] = time.time
    ) -> AsyncIterator[tuple[Settings, Shop]]:
        with TemporaryDirectory(dir=self._folder) as folder:
            shutil.copy(self._stocked, folder)
            settings = self._settings(Path(folder))
            shop = open_shop(settings, clock=clock, approval_service=ApprovalService())
            try:
                yield settings, shop
            finally:
                await shop.aclose()


async def _begin(shop: Shop, scenario: Scenario, context_id: str) -> list[Begun]:
    conversation_id = conversation_key(context_id, GUEST)
    try:
        return [await place(shop, placed, conversation_id) for placed in scenario.placed]
    except ShopError as error:
        why = describe(error)
        raise SetupError(f'"{scenario.title}": an order cannot be placed. {why}') from None


async def _send(http: httpx.AsyncClient, context_id: str, turn: str | Button) -> tuple[str, str]:
    """The reply in words, and what was wrong with it if it was not the model's own."""
    parts: list[Json] = [{"text": turn} if isinstance(turn, str) else {"data": turn.model_dump()}]
    if isinstance(turn, Button) and turn.action == "complete_checkout":
        parts.append({"data": {UCP_PAYMENT_KEY: {"instruments": [_TEST_CARD]}}})
    message = {"role": "ROLE_USER", "messageId": str(uuid4()), "contextId": context_id}
    params = {"message": message | {"parts": parts}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
    answer = (await http.post("/", json=request, headers={"A2A-Version": "1.0"})).json()
    if "error" in answer:
        return "", f"the shop refused a turn: {answer['error']['message']}"
    text = answer["result"]["message"]["parts"][0]["text"]
    languages = map(first_language, LOCALES)
    has_failed = any(standing_in(say) in text or cut_short(say) in text for say in languages)
    return text, "the model failed, or ran out of time or calls" if has_failed else ""
