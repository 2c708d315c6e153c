"""The ADK shopping agent."""


def __getattr__(name: str) -> object:
    if name not in ("root_agent", "app"):
        raise AttributeError(name)
    from agent import agent

    return getattr(agent, name)
