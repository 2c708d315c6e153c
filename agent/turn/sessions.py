"""ADK's view of a conversation while one turn runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from google.adk.agents import BaseAgent
from google.adk.apps import App
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session, State
from google.adk.sessions.base_session_service import GetSessionConfig, ListSessionsResponse
from google.genai import types

from constants import ADK_HISTORY_STATE

# Not looked up by id, since an action and a typed message may each have one of a conversation.
_lent: ContextVar[Session | None] = ContextVar("lent_session", default=None)


class TurnSessions(BaseSessionService):
    """Sessions that start from stored state, not an event log, so turn 100 costs what turn 2 does.

    The store's conversations load and keep the state, once for each turn.
    """

    def __init__(self, app: App) -> None:
        self._app = app

    @contextmanager
    def lend(self, conversation_id: str, state: dict[str, Any]) -> Iterator[Session]:
        session = Session(
            id=conversation_id,
            app_name=self._app.name,
            user_id=conversation_id,
            state=state,
            events=self._history_for_sub_agents(state),
        )
        token = _lent.set(session)
        try:
            yield session
        finally:
            _lent.reset(token)

    def _history_for_sub_agents(self, state: dict[str, Any]) -> list[Event]:
        """They read earlier turns from events, where the root agent has its briefing."""
        root = self._app.root_agent
        if not (isinstance(root, BaseAgent) and root.sub_agents):
            return []
        return [
            event
            for heard, said in state.get(ADK_HISTORY_STATE, [])
            for event in (
                Event(author="user", content=types.UserContent(heard)),
                Event(author=root.name, content=types.ModelContent(said)),
            )
        ]

    async def get_session(
        self,
        *,
        app_name: str,
        user_id: str,
        session_id: str,
        config: GetSessionConfig | None = None,
    ) -> Session | None:
        session = _lent.get()
        return session if session and session.id == session_id else None

    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse:
        session = _lent.get()
        is_listed = session and user_id in (None, session.user_id)
        return ListSessionsResponse(sessions=[session] if session and is_listed else [])

    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        raise NotImplementedError("A conversation begins with Conversations.open.")

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        raise NotImplementedError("Conversations are deleted by retention.")


def lasting_state(session: Session) -> dict[str, Any]:
    return {k: v for k, v in session.state.items() if not k.startswith(State.TEMP_PREFIX)}
