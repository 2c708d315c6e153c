"""`root_agent` and `app`, for `adk web` and ADK's other commands. The server builds its own."""

from functools import cache

from google.adk.agents import LlmAgent
from google.adk.apps import App

from agent.factory import build_agent, build_app
from agent.models.vendors import configured_model
from agent.settings import AgentSettings
from store import open_shop
from store.settings.model import StoreSettings

root_agent: LlmAgent
app: App


@cache
def _root_agent() -> LlmAgent:
    shop, settings = open_shop(StoreSettings.load()), AgentSettings.load()
    return build_agent(shop, settings, configured_model(settings), test_card=True)


@cache
def _app() -> App:
    return build_app(_root_agent(), AgentSettings.load())


def __getattr__(name: str) -> LlmAgent | App:
    # Built on first use, so importing this module reads no settings and opens no database.
    if name not in ("root_agent", "app"):
        raise AttributeError(name)
    return _app() if name == "app" else _root_agent()
