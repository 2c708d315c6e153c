"""Assembling the root agent, and the ADK app around it."""

import pkgutil
import sys
from pathlib import Path

from babel import Locale
from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import BaseLlm

from agent.models.metered import metered
from agent.models.vendors import model_chain
from agent.settings import AgentSettings
from agent.specialists.consulting import SELF_CONTAINED
from agent.specialists.team import specialists
from agent.tools.answering import AnsweringTools
from agent.tools.catalog import CatalogTools
from agent.tools.checkout import CheckoutTools
from agent.tools.lookahead import Lookahead
from agent.tools.memory import MemoryTools
from agent.tools.orders import HelpTools, OnceOrderIsFound, OrderTools
from agent.tools.payment import PaymentTools
from agent.tools.shop_tool import tools_in
from agent.tools.toolset import ShopToolset
from agent.turn import callbacks
from agent.turn.briefing import Briefing
from agent.turn.instruction import INSTRUCTION
from store.errors import SetupError
from store.shop import Shop

AGENT_NAME = "shopper_agent"
APP_NAME = "agent"  # ADK's commands expect the folder's name.


def build_agent(
    shop: Shop, settings: AgentSettings, model: BaseLlm, *, test_card: bool = False
) -> LlmAgent:
    chain = model_chain(model, settings)
    desk = AnsweringTools.of(shop, settings, has_model=bool(chain))
    language = Locale.parse(shop.settings.language).english_name
    tools = [
        *tools_in(CatalogTools(shop), shop),
        *tools_in(CheckoutTools(shop), shop, on_checkout=True),
        *tools_in(PaymentTools(shop, test_card), shop, on_checkout=True),
        *tools_in(HelpTools(shop), shop),
        *tools_in(OrderTools(shop), shop, kind=OnceOrderIsFound),
        *tools_in(MemoryTools(shop), shop),
        *tools_in(desk, shop, is_action=False),
        *specialists(shop, settings, chain),
    ]
    return LlmAgent(
        name=AGENT_NAME,
        model=metered(chain, settings.agent) if chain else model,
        static_instruction=INSTRUCTION.format(
            shop=shop.name, language=language, currency=shop.currency
        ),
        # Earlier turns come from the bounded history in state, not from ADK's event log.
        include_contents="none",
        tools=[ShopToolset(Briefing(shop, Lookahead(desk) if chain else None), tools)],
        **SELF_CONTAINED,
        before_model_callback=callbacks.before_model,
        after_model_callback=callbacks.after_model,
        on_model_error_callback=callbacks.on_model_error,
        after_tool_callback=callbacks.after_tool,
        after_agent_callback=callbacks.after_agent,
    )


def build_app(root_agent: LlmAgent, settings: AgentSettings) -> App:
    """With the merchant's own tools, sub-agents and plugins, if `adk_app` names any."""
    if not settings.adk_app:
        return App(name=APP_NAME, root_agent=root_agent)
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        extend = pkgutil.resolve_name(settings.adk_app)
    except (ImportError, AttributeError) as error:
        raise SetupError(f"adk_app: {settings.adk_app} cannot be loaded: {error}.") from None
    app = extend(root_agent) if callable(extend) else None
    if not (isinstance(app, App) and _is_the_shops(app.root_agent)):
        raise SetupError(
            f"adk_app: {settings.adk_app} must be a function that takes the root agent,"
            " and returns an App with that agent or a clone of it at its root."
        )
    return app.model_copy(update={"name": APP_NAME})


def _is_the_shops(root: object) -> bool:
    return isinstance(root, LlmAgent) and any(isinstance(one, ShopToolset) for one in root.tools)
