"""Racing a second request against one that is slow to begin."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from google.adk.models import LlmResponse

Responses = AsyncGenerator[LlmResponse, None]


async def hedged(start: Callable[[], Responses], after_seconds: float) -> Responses:
    """Yield the responses of whichever request answers first. It fails only if both do."""
    arrivals: asyncio.Queue[tuple[int, LlmResponse | Exception | None]] = asyncio.Queue()

    async def run(number: int) -> None:
        try:
            async with aclosing(start()) as responses:
                async for response in responses:
                    arrivals.put_nowait((number, response))
            arrivals.put_nowait((number, None))
        except Exception as error:
            arrivals.put_nowait((number, error))

    racers = [asyncio.create_task(run(0))]
    try:
        try:
            async with asyncio.timeout(after_seconds):
                winner, item = await arrivals.get()
        except TimeoutError:
            racers.append(asyncio.create_task(run(1)))
            winner, item = await arrivals.get()
            if isinstance(item, Exception):
                winner, item = await arrivals.get()
        for number, racer in enumerate(racers):
            if number != winner:
                racer.cancel()
        while item is not None:
            if isinstance(item, Exception):
                raise item
            yield item
            number, item = await arrivals.get()
            while number != winner:
                number, item = await arrivals.get()
    finally:
        for racer in racers:
            racer.cancel()
