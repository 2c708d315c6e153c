"""The `offline` model: a few rules for plain shopping commands. A floor, not a product."""

import re
from collections.abc import AsyncGenerator, Iterable
from itertools import takewhile
from typing import Any

from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.genai import types

from agent.replies.note import is_note, read_note
from protocol import Json

HELP = """I am a simple rule-based assistant, not a language model. I can follow:
- show me PRODUCT (under 20), then more
- add two of the first one
- make it three
- remove PRODUCT
- show my basket
- ship to NAME, STREET, CITY, REGION POSTCODE, COUNTRY, email ADDRESS
- use code CODE, or use express shipping
- check out
- a question about the shop's policies"""

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_COUNT = rf"-?\d{{1,40}}(?:\.\d+)?|{'|'.join(_NUMBERS)}"
_BASKET = r"(?:my |the )?(?:basket|cart|checkout|order)"
_FILLER = {"a", "an", "the", "of", "one", "it", "that", "them", "those", "some", "more", "in"}
_EMAIL = re.compile(r"[,;]? ?(?:and )?(?:(?:my )?e-?mail(?: is|:)? )?\b([^\s,;]+@[^\s,;]+\w)", re.I)
_QUESTION = r"(?:how|what|when|where|which|can|could|do|does|is|are|will)\b.+"
_WHICH, _EMPTY = "Which one: ", "Your basket is empty."
_MORE = re.compile(r"(?:show(?: me)? )?more", re.I)


class OfflineModel(BaseLlm):
    model: str = "offline"

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        yield answer(llm_request)


def answer(request: LlmRequest) -> LlmResponse:
    """One tool call or one sentence. No content leaves the reply to the shop's records."""
    parts = [part for content in request.contents for part in content.parts or ()]
    if any(part.inline_data or part.file_data for part in parts):
        return response([types.Part(text="I cannot see pictures or files. Describe it in words.")])
    texts = [part.text for part in parts if part.text]
    at = next((i for i, text in enumerate(texts) if i % 2 == 0 and is_note(text)), None)
    if at is None:  # A sub-agent has inherited this model.
        return response([types.Part(text=HELP)])
    earlier, known, text = texts[:at], read_note(texts[at]), " ".join(texts[at + 1 :])
    results = [part.function_response.response or {} for part in parts if part.function_response]
    turns = [
        (_command(heard), said) for heard, said in zip(earlier[::2], earlier[1::2], strict=True)
    ]
    command = _command(text)
    if _MORE.fullmatch(command):
        part = None if results else _next_page([heard for heard, _ in turns], known)
    elif turns and turns[-1][1].startswith(_WHICH):
        part = _after_question(command, turns, known, results)
    else:
        part = _follow(command, known, results)
    return response([part] if part else [])


def _command(text: str) -> str:
    return " ".join(text.split()).rstrip(".!?")


def _next_page(commands: list[str], known: Json) -> types.Part:
    for page, command in enumerate(reversed(commands), start=2):
        if not _MORE.fullmatch(command):
            part = _follow(command, known, [])
            if part and (search := part.function_call) and "query" in (search.args or {}):
                return _call("search_shopping_catalog", **search.args or {}, page=page)
            break
    return types.Part(text="Search first. Say: show me PRODUCT.")


def _after_question(
    command: str, turns: list[tuple[str, str]], known: Json, results: list[Json]
) -> types.Part | None:
    """An answer completes the command that raised the question."""
    question = turns[-1][1].partition("\n")[0]
    *_, (asked, _) = takewhile(lambda turn: turn[1].startswith(question), reversed(turns))
    choices = dict(zip(_ORDINALS, question.removeprefix(_WHICH).split(" or "), strict=False))
    answer = choices.get(" ".join(_words(command)), command)
    part = _follow(command, known, results)
    if part and part.text == HELP and _words(answer) <= _words(question):
        return _follow(f"{asked} {answer}", known, results)
    return types.Part(text=question) if part and part.text == _EMPTY else part


def response(parts: list[types.Part]) -> LlmResponse:
    """One that cost nothing. ADK warns about a response with no token counts."""
    free = types.GenerateContentResponseUsageMetadata(
        prompt_token_count=0, candidates_token_count=0
    )
    content = types.Content(role="model", parts=parts) if parts else None
    return LlmResponse(content=content, usage_metadata=free)


def _follow(text: str, known: Json, results: list[Json]) -> types.Part | None:
    def said(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(rf"(?:please )?(?:{pattern})(?:,? please)?", text, re.IGNORECASE)

    lines = known.get("checkout", {}).get("items", [])
    if found := said(rf"add (?:({_COUNT}) (?:x )?)?(.+?)(?: to {_BASKET})?"):
        return _add(_count(found[1] or "1"), found[2], known.get("search_results", []), results)
    if results:
        return None
    if said(rf"(?:show(?: me)? |view |what(?:'s| is) in |where is )?{_BASKET}") and not said(
        "checkout"
    ):
        return _call("get_checkout")
    if said(r"check ?out|start payment"):
        return _call("start_payment")
    if said(r"pay(?: now)?|place (?:the |my )?order"):
        return _call("complete_checkout")
    if found := said(rf"(?:make|set|change) (.+?) (?:to )?({_COUNT})"):
        return _on_line("update_checkout", found[1], lines, quantity=_count(found[2]))
    if found := said(rf"(?:remove|delete) (.+?)(?: from {_BASKET})?"):
        return _on_line("remove_from_checkout", found[1], lines)
    if found := said(r"(?:use|apply) (?:the )?(?:discount )?code (\S+)"):
        return _call("update_checkout", discount_codes=[found[1]])
    if found := said(r"(?:use|choose) (\S+) (?:shipping|delivery)"):
        return _call("update_checkout", shipping_option=found[1].lower())
    if details := _details(text):
        return _call("update_customer_details", **details)
    asking = (
        r"show(?: me)?|find(?: me)?|search(?: for)?|do you (?:have|sell)|i(?:'m| am) looking for"
    )
    found = said(rf"(?:{asking}) (.+?)(?: under \D?(\d+(?:\.\d+)?))?")
    if said(r".*\bpolic(?:y|ies)") or (said(_QUESTION) and not found):
        return _call("answer_policy_question", request=text)
    if found:
        limit = {"max_price": float(found[2])} if found[2] else {}
        return _call("search_shopping_catalog", query=found[1], **limit)
    return _call("search_shopping_catalog", query="") if said("browse") else types.Part(text=HELP)


def _call(tool: str, **arguments: Any) -> types.Part:
    return types.Part.from_function_call(name=tool, args={"last_step": True} | arguments)


def _count(text: str) -> float:
    return _NUMBERS.index(text.lower()) if text.isalpha() else float(text)


def _words(text: str) -> set[str]:
    words = set(re.findall(r"\w+", text.lower())) - _FILLER
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}


def _named(words: set[str], items: Iterable[Json]) -> list[Json]:
    """The items whose title or id has all the words; only the exact title, if there is one."""
    found = [i for i in items if words <= _words(i["title"]) or words == _words(i["product_id"])]
    return [item for item in found if words == _words(item["title"])] or found


def _which(items: list[Json]) -> types.Part:
    return types.Part(text=_WHICH + " or ".join(item["title"] for item in items) + "?")


def _add(quantity: float, what: str, shown: list[Json], results: list[Json]) -> types.Part | None:
    if results and "products" not in results[-1]:
        return None
    products, words = results[-1]["products"] if results else shown, _words(what)
    if ordinals := words & set(_ORDINALS):
        place = _ORDINALS.index(min(ordinals))
        products, words = products[place : place + 1], words - ordinals
        if not products:
            return types.Part(text="There is no such result. Say: show me PRODUCT.")
    buyable = [
        variant
        | {"title": f"{product['title']} ({variant.get('variant', '')})".removesuffix(" ()")}
        for product in products
        for variant in product.get("variants", [product])
    ]
    matches = _named(words, buyable)
    if not matches:
        return None if results else _call("search_shopping_catalog", query=what, last_step=False)
    matches = [match for match in matches if not match.get("sold_out")] or matches[:1]
    if len(matches) > 1:
        return _which(matches)
    return _call("add_to_checkout", product_id=matches[0]["product_id"], quantity=quantity)


def _on_line(tool: str, what: str, lines: list[Json], **arguments: Any) -> types.Part:
    # "It" is the item added last.
    matches = _named(_words(what), lines) if _words(what) else lines[-1:]
    if len(matches) == 1:
        return _call(tool, product_id=matches[0]["product_id"], **arguments)
    absent = "That is not in your basket." if lines else _EMPTY
    return _which(matches) if matches else types.Part(text=absent)


def _details(text: str) -> dict[str, str]:
    details = {}
    if "@" in text and (email := _EMAIL.search(text)):
        details["email"], text = email[1], text.replace(email[0], "")
    if not (
        found := re.match(r"(?:ship|send|deliver)(?: it)? to (.+)|my name is (.+)", text, re.I)
    ):
        return {} if text.strip() else details
    pieces = [piece.strip() for piece in (found[1] or found[2]).split(",")]
    if not re.search(r"\d", pieces[0]) and (found[2] or len(pieces) > 3):
        details["first_name"], _, details["last_name"] = pieces.pop(0).partition(" ")
    if len(pieces) < 3:
        return {} if pieces else details
    street, *middle, country = pieces
    if re.search(r"\d", country):
        middle.append(country)
    else:
        details["address_country"] = country
    # "OR 97201", "SW1A 2AA" or "10115 Berlin".
    if area := re.fullmatch(r"(\D*? )?(\S*\d\S*(?: \S*\d\S*)?)( \D+)?", middle[-1]):
        middle[-1:] = [area[3].strip()] if area[3] else []
        details["postal_code"] = area[2]
        if area[1] and middle:
            details["address_region"] = area[1].strip()
        elif area[1]:
            middle.append(area[1].strip())
    if middle:
        details["address_locality"] = middle.pop()
    return details | {"street_address": street, "extended_address": ", ".join(middle)}
