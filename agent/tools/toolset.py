"""The shop's tools as one ADK toolset, since ADK prepares each entry of `tools` at every step."""

from collections.abc import Sequence

from google.adk.agents import LlmAgent
from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.tools import BaseTool
from google.adk.tools.base_toolset import BaseToolset

from agent.tools.shop_tool import ShopTool
from agent.turn.briefing import Briefing
from agent.turn.state import Turn
from constants import ADK_TURN_STATE


class ShopToolset(BaseToolset):
    def __init__(self, briefing: Briefing, tools: Sequence[ShopTool]) -> None:
        super().__init__(disable_invocation_cache=True)
        self._briefing, self.tools = briefing, tools

    async def get_tools(self, readonly_context: ReadonlyContext | None = None) -> list[BaseTool]:
        """An action reaches no model, so it needs only the tools that it names."""
        turn: Turn | None = readonly_context.state.get(ADK_TURN_STATE) if readonly_context else None
        if turn and (named := {action.tool for action in turn.message.actions}):
            return [tool for tool in self.tools if tool.name in named]
        return [self._briefing, *self.tools]


def shop_tools(agent: LlmAgent) -> list[ShopTool]:
    """The toolset's, and any that the merchant put beside it."""
    groups = (entry.tools if isinstance(entry, ShopToolset) else [entry] for entry in agent.tools)
    return [tool for group in groups for tool in group if isinstance(tool, ShopTool)]
