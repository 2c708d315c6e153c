"""Reading a request's body, within limits on its size, its time and the memory of all of them."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from starlette.datastructures import Headers
from starlette.types import Receive

from protocol.errors import ProtocolError
from protocol.http.callers import Caller
from protocol.http.limits import check_json

MAX_BYTES = 1024 * 1024
MAX_VALUES = 20_000  # Several times those of the largest checkout.
READ_SECONDS = 20
# The server buffers this much for any connection. Only so many larger bodies are read at once.
SMALL_BYTES = 64 * 1024
LARGE_FOR_GUEST, LARGE_FOR_WORKER = 4, 64


class Bodies:
    def __init__(self) -> None:
        self._large: Counter[str | None] = Counter()

    async def read(self, headers: Headers, receive: Receive, caller: Caller) -> bytes:
        try:
            async with asyncio.timeout(READ_SECONDS):
                body = await self._read(int(headers.get("content-length", 0)), receive, caller)
        except TimeoutError:
            late = f"A request's body must arrive within {READ_SECONDS} s."
            raise ProtocolError("invalid_request", late, status=408) from None
        check_json(body, MAX_VALUES)
        return body

    async def _read(self, declared: int, receive: Receive, caller: Caller) -> bytes:
        body, has_more, is_large = bytearray(), True, False
        with ExitStack() as stack:
            while (size := max(declared, len(body))) <= MAX_BYTES:
                if not has_more:
                    return bytes(body)
                if size > SMALL_BYTES and not is_large:
                    stack.enter_context(self._room_for(caller))
                    is_large = True
                message = await receive()
                if message["type"] != "http.request":
                    raise ProtocolError("invalid_request", "The request ended early.")
                body += message.get("body", b"")
                has_more = message.get("more_body", False)
        raise ProtocolError("request_too_large", "A request's body can be at most 1 MiB.")

    @contextmanager
    def _room_for(self, caller: Caller) -> Iterator[None]:
        guest = None if caller.platform else caller.client
        is_greedy = guest and self._large[guest] >= LARGE_FOR_GUEST
        if is_greedy or self._large.total() >= LARGE_FOR_WORKER:
            raise ProtocolError("rate_limited", "Too many large requests are under way.", 1)
        self._large[guest] += 1
        try:
            yield
        finally:
            self._large -= Counter([guest])
