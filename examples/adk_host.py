"""An ADK assistant of your own, which hands its user over to the shop when they want to buy.

python examples/adk_host.py gemini-3.8-flash --shop http://127.0.0.1:10999
"""

import argparse
import asyncio

from google.adk.agents import LlmAgent
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.models import BaseLlm
from google.adk.runners import InMemoryRunner, Runner
from google.genai import types

USER = "you"


def concierge(model: str | BaseLlm, shop: RemoteA2aAgent) -> LlmAgent:
    return LlmAgent(
        name="concierge",
        model=model,
        instruction=(
            "Help the user with anything. For products, a basket, checkout or an order, transfer"
            " to the shop. The user pays at the link that the shop gives. Never ask for a card."
        ),
        sub_agents=[shop],
    )


def remote_shop(url: str) -> RemoteA2aAgent:
    return RemoteA2aAgent(
        name="shop",
        description="Finds products, keeps the basket and gives the link to pay at.",
        agent_card=f"{url}/.well-known/agent-card.json",
    )


async def reply_to(runner: Runner, session_id: str, *parts: types.Part) -> str:
    message, said = types.Content(role="user", parts=list(parts)), []
    async for event in runner.run_async(user_id=USER, session_id=session_id, new_message=message):
        if event.error_message:
            said.append(event.error_message)
        elif event.content and event.is_final_response():
            # The shop's reports of progress arrive as thoughts.
            said += [p.text for p in event.content.parts or () if p.text and not p.thought]
    return "\n".join(said)


async def chat(model: str, url: str) -> None:
    shop = remote_shop(url)
    async with InMemoryRunner(concierge(model, shop)) as runner:
        session = await runner.session_service.create_session(
            app_name=runner.app_name, user_id=USER
        )
        try:
            while words := await asyncio.to_thread(input, "> "):
                print(await reply_to(runner, session.id, types.Part(text=words)))
        except EOFError:
            pass
        finally:
            await shop.cleanup()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Chat with an ADK host. An empty line ends it.")
    parser.add_argument("model", help="The host's model, by any name that ADK knows.")
    parser.add_argument("--shop", default="http://127.0.0.1:10999")
    given = parser.parse_args()
    asyncio.run(chat(given.model, given.shop.rstrip("/")))
