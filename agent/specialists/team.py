"""Which specialists a shop has."""

from collections.abc import Sequence

from google.adk.models import BaseLlm, Gemini

from agent.models.metered import metered
from agent.settings import AgentSettings
from agent.specialists.advisers import Advisers
from agent.specialists.planner import BasketPlanner
from agent.tools.shop_tool import ShopTool, Tool
from store.errors import SetupError
from store.shop import Shop


def specialists(shop: Shop, settings: AgentSettings, chain: Sequence[BaseLlm]) -> list[ShopTool]:
    """`chain` is empty for a shop on the offline model."""
    model = metered(chain, settings.agent) if chain else None
    team: list[Tool] = []
    if model:
        team.append(BasketPlanner(shop.catalog, model).plan_basket)
    if settings.specialists:
        if not (geminis := [one for one in chain if isinstance(one, Gemini)]):
            raise SetupError("specialists: these need Gemini, as the model or a fallback model.")
        advisers = Advisers(metered(geminis, settings.agent))
        offered = {"quantities": advisers.work_out_quantity, "research": advisers.research_product}
        team += [offered[name] for name in sorted(settings.specialists)]
    return [ShopTool(tool, shop, is_action=False) for tool in team]
