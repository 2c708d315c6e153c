"""A chat host's tool calls. It has no UCP profile, cannot pay, and its model reads the errors."""

import orjson
from mcp import types

from constants import UCP_PROFILE_PATH
from language.errors import describe
from protocol import Json
from protocol.http.callers import Caller
from protocol.ucp.requests import parse
from protocol.ucp.terms import Terms
from server.chat_hosts.carts import CartChange, change_cart
from server.chat_hosts.policies import PolicyQuestion, search_policies
from server.chat_hosts.view import Press, Scene, draw
from server.pages.rendering import Pages
from server.ucp.operations import is_failure, perform
from server.ucp.tool_arguments import BY_NAME, as_json, raw_call
from store.checkout.platforms import Document
from store.errors import ShopError
from store.shop import Shop

_HAND_OVER = "The shopper gives their details and pays at continue_url. Give them that link."
_NO_CART = "It may have been bought, canceled or left to expire. Start another with create_cart."
_NO_ITEM = "Use a variant's id from search_catalog."


async def answer(pages: Pages, caller: Caller, name: str, arguments: Json) -> types.CallToolResult:
    """Raises ProtocolError for a request that cannot be read."""
    terms = Terms(caller.base_url).speaking(caller.language, pages.shop.settings.language)
    try:
        match name:
            case "draw_view" | "press_in_view":
                scene = parse(Scene if name == "draw_view" else Press, as_json(arguments))
                drawn = await draw(pages, caller, terms, scene)
                return types.CallToolResult(content=[_text("Drawn.")], structured_content=drawn)
            case "search_policies":
                asked = parse(PolicyQuestion, as_json(arguments))
                return success(search_policies(pages.services.desk, asked))
            case "search_catalog" if _asks_for_nothing(arguments):
                return failure(f"A search needs a query or a filter. {await _range(pages.shop)}")
            case "change_cart":
                change = parse(CartChange, as_json(arguments))
                document = await change_cart(pages.shop, caller, terms, change)
            case _:
                document = await _operate(pages, caller, name, arguments)
    except ShopError as error:
        return _refused(name, error.code, describe(error, terms.say))
    if is_failure(document):
        first = document["messages"][0]
        return _refused(name, first["code"], first["content"])
    if name == "complete_checkout" and "continue_url" in document:
        return failure(f"This call paid nothing. The shopper pays at {document['continue_url']}")
    result = success(document)
    if "line_items" in document and "continue_url" in document:
        result.content.append(_text(_next_step(document)))
    elif name == "search_catalog" and not document["products"]:
        result.content.append(_text(f"Nothing matches. {await _range(pages.shop)}"))
    return result


def success(document: Document) -> types.CallToolResult:
    text = _text(orjson.dumps(document).decode())
    return types.CallToolResult(content=[text], structured_content=document)


def failure(words: str) -> types.CallToolResult:
    return types.CallToolResult(content=[_text(words)], is_error=True)


async def _operate(pages: Pages, caller: Caller, name: str, arguments: Json) -> Document:
    operation = BY_NAME["get_checkout" if name == "complete_checkout" else name]
    # No idempotency key: many users share the host's address, and models make up the same ones.
    received = raw_call(operation, arguments, caller, caller.base_url + UCP_PROFILE_PATH, key=None)
    return await perform(pages.services, operation, received)


def _asks_for_nothing(arguments: Json) -> bool:
    search = arguments.get("catalog")
    return isinstance(search, dict) and search.get("query") is None and not search.get("filters")


async def _range(shop: Shop) -> str:
    """So that the model can answer "what do you sell?"."""
    categories = ", ".join(await shop.catalog.categories())
    return f"The shop's categories are: {categories}." if categories else "Try a kind of product."


def _next_step(document: Document) -> str:
    """UCP keeps a line that cannot be bought, with an error that is easy to miss."""
    faults = [
        message["content"]
        for message in document.get("messages", ())
        if message["type"] == "error" and message.get("path", "").startswith("$.line_items[")
    ]
    if faults:
        return f"{' '.join(faults)} Tell the shopper. They cannot pay until that is put right."
    return _HAND_OVER


def _refused(tool: str, code: str, words: str) -> types.CallToolResult:
    if code == "item_unavailable" or (code, tool) == ("not_found", "get_product"):
        return failure(f"{words} {_NO_ITEM}")
    if code == "not_found" and tool in ("get_cart", "update_cart", "change_cart"):
        return failure(f"{words} {_NO_CART}")
    return failure(words)


def _text(words: str) -> types.TextContent:
    return types.TextContent(text=words)
