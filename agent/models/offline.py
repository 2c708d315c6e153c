"""The `offline` model: it follows a few plain commands, and searches instead of guessing."""

import re
from collections.abc import AsyncGenerator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.genai import types

from agent.replies.history import heard_earlier
from agent.replies.note import is_note, read_note
from language.say import ENGLISH, Language, paragraphs, sentences
from protocol import Json
from store.ids import REFERENCE_PATTERN

# ADK gives a model only the request, so the turn's language comes beside it.
current_language = ContextVar("current_language", default=ENGLISH)

MAX_COMMAND_LENGTH = 500

_SEARCH_TOOL = "search_shopping_catalog"
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_COUNT = rf"-?\d{{1,40}}(?:\.\d+)?|{'|'.join(_NUMBERS)}"
_PLACE_IN_LIST = rf"(?:the )?({'|'.join(_ORDINALS)})(?: one|$|(?= in ))(?:(?: in|,)? (.+))?"
_BASKET = r"(?:my |the )?(?:basket|cart|order|total)"
_SEARCH = r"show(?: me)?|find(?: me)?|search(?: for)?|do you (?:have|sell)|browse"
_POLICY = r"polic(?:y|ies)|returns?|refunds?|shipping|delivery|contact"
_PICKUP = (
    r"(?:i(?:['\u2019]ll| will| want to) |use |choose )?"
    r"(?:pick(?: it | |-)?up|collect(?: it)?)(?: (?:at|from|in) (.+))?"
)
_MORE = r"(?:show(?: me)? )?more"
_PERSON = (
    r"(?:(?:can i|i want to|let me) )?(?:talk|speak) (?:to|with) (?:an? )?(?:person|human|someone)"
)
_TRACK_ORDER = r"(?:where(?:['\u2019]s| is)|track) my (?:order|parcel)\b.*"
_CHANGE_ORDER = (
    r"(?:(?:can i|i want to) )?"
    r"(?:(?:cancel|change|return|exchange) (?:(?:my|the|this|that) )?order\b.*|cancel (?:it|that))"
)
_REFERENCE = re.compile(rf"\b(?:{REFERENCE_PATTERN}|(?i:(?=.{{0,10}}\d){REFERENCE_PATTERN}))\b")
_ANY_EMAIL = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
_EMAIL = r"(?:and )?(?:(?:my )?e-?mail(?: is|:)? )?(?P<email>[^\s,@]+@[^\s,@]+)"
_NAME = r"(?P<first_name>[^\s,\d]+)(?: (?P<last_name>[^,\d]+))?"
_CITY = r"(?P<address_locality>[^,\d]{3,})"
# Each piece must have its own shape, so that a stray comma fits none and shifts nothing.
_PLACES = (
    rf"{_CITY}, (?P<address_region>[^,\d]+) (?P<postal_code>\d{{4,5}}(?:-\d{{4}})?|\w\d\w ?\d\w\d)",
    rf"{_CITY}, (?P<postal_code>[a-z]{{1,2}}\d\w? ?\d[a-z]{{2}})",
    rf"(?P<postal_code>\d{{4,5}}) {_CITY}",
)
_DETAILS = (
    *(
        rf"(?:ship|send|deliver)(?: it)? to (?:{_NAME}, )?(?P<street_address>[^,\d]*\d[^,]*), "
        r"(?:(?P<extended_address>(?:apt|apartment|flat|suite|unit)\b[^,]*), )?"
        rf"{place}(?:, (?P<address_country>[^,\d@]+?))?(?:,? {_EMAIL})?"
        for place in _PLACES
    ),
    rf"my name is (?P<first_name>[^\s,\d]+)(?: (?P<last_name>[^\s,\d]+))?(?:, {_EMAIL})?",
    _EMAIL,
)


class OfflineModel(BaseLlm):
    model: str = "offline"

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        yield answer(llm_request)


def answer(request: LlmRequest) -> LlmResponse:
    """One tool call or a few words. No content leaves the reply to the shop's records."""
    say = current_language.get()
    parts = [part for content in request.contents for part in content.parts or ()]
    if any(part.inline_data or part.file_data for part in parts):
        return response([_text(say("I cannot see pictures or files. Describe it in words."))])
    texts = [part.text for part in parts if part.text]
    at = next((i for i, text in enumerate(texts) if is_note(text)), None)
    if at is None:  # A sub-agent has inherited this model.
        return response([_text(commands(say))])
    results = [part.function_response.response or {} for part in parts if part.function_response]
    rules = _Rules(say, read_note(texts[at]), heard_earlier("".join(texts[:at])), results)
    part = rules.follow(" ".join(texts[at + 1 :]))
    return response([part] if part else [])


def response(parts: list[types.Part]) -> LlmResponse:
    """One that cost nothing. ADK warns about a response with no token counts."""
    free = types.GenerateContentResponseUsageMetadata(
        prompt_token_count=0, candidates_token_count=0
    )
    content = types.Content(role="model", parts=parts) if parts else None
    return LlmResponse(content=content, usage_metadata=free)


def commands(say: Language) -> str:
    return say(
        """I am a simple rule-based assistant, not a language model. I can follow:
- show me PRODUCT (under 20), then more
- add two of the first one (in SIZE)
- set PRODUCT to three, or remove PRODUCT
- show my basket
- ship to NAME, STREET, CITY, REGION POSTCODE, COUNTRY, email ADDRESS
- use code CODE, or use express shipping
- pick it up (at PLACE), or deliver it
- check out
- where is my order? REFERENCE, EMAIL
- talk to a person
- a question about the shop's policies"""
    )


@dataclass(frozen=True)
class _Rules:
    say: Language
    note: Json
    heard_before: list[str]
    results: list[Json]  # Of this turn's calls so far.

    def follow(self, text: str) -> types.Part | None:
        if found := _match(rf"add (?:(an?|{_COUNT}) (?:x |of )?)?(.+?)(?: to {_BASKET})?", text):
            return self._add(found[1], found[2])
        if found := _match(rf"(?:make|set|change) (.+?) (?:to )?({_COUNT})", text):
            return self._change(found[1], "update_checkout", quantity=_count(found[2]))
        if found := _match(rf"(?:remove|delete) (.+?)(?: from {_BASKET})?", text):
            return self._change(found[1], "remove_from_checkout")
        if found := _match(_PICKUP, text):
            return None if self.results else self._collect(found[1] or "")
        if _match(_CHANGE_ORDER, text) and self.results:
            return _text(self.say("Nothing was changed. Use the order's buttons or its link."))
        if call := self._after_sale(text) or _plain_call(text):
            return None if self.results else call
        if _match(r"(?:(?:ship|send|deliver)(?: it)? to|my name is) .+", text):
            return self._beside_basket(
                self.say(
                    "Nothing was saved. Use the form on the checkout page, or write: ship to"
                    " NAME, STREET, CITY, REGION POSTCODE, COUNTRY, email ADDRESS"
                )
            )
        return self._look_for(text)

    def _collect(self, where: str) -> types.Part:
        """Unless the words name one place, the shop asks which."""
        words, places = set(_words(where)), self.note.get("pickup", {})
        named = [name for name, about in places.items() if words <= set(_words(f"{name} {about}"))]
        option = named[0] if len(named) == 1 else "pickup"
        return _call("update_checkout", shipping_option=option)

    def _after_sale(self, text: str) -> types.Part | None:
        """It only finds an order. The buttons and the link that come with it do the rest."""
        if _match(_PERSON, text):
            return _call("ask_for_person")
        if len(text) > MAX_COMMAND_LENGTH:
            return None
        # The reference and the email address may come one message apart.
        before = " ".join(self.heard_before[-1:])
        reference, email = _REFERENCE.search(text), _ANY_EMAIL.search(text)
        if reference or (email and _REFERENCE.search(before)):
            reference = reference or _REFERENCE.search(before)
            email = email or _ANY_EMAIL.search(before)
            pair = {"reference": reference and reference[0], "email": email and email[0]}
            return _call("get_order", **pair, last_step=not _match(_CHANGE_ORDER, text))
        if "order" in self.note.get("checkout", {}) and _match(r"where.{0,3} my order", text):
            return _call("get_checkout")  # Which is that order's receipt.
        if _match(_CHANGE_ORDER, text):
            return _call("get_order", last_step=False)
        return _call("get_order") if _match(_TRACK_ORDER, text) else None

    def _look_for(self, text: str) -> types.Part | None:
        if not self.results:
            return self._next_page() if _match(_MORE, text) else _search(text)
        if self.results[-1].get("products") != [] or _match(rf"(?:{_SEARCH}) .+|{_MORE}", text):
            return None
        if text.rstrip().endswith("?"):
            return _call("answer_policy_question", request=text)
        return _text(paragraphs(self.say("I found nothing like that."), commands(self.say)))

    def _next_page(self) -> types.Part:
        if arguments := self.note.get("next_page"):
            return _call(_SEARCH_TOOL, **arguments)
        if self.note.get("search_results"):
            return _text(self.say("There are no more matches."))
        return _search("")

    def _add(self, count: str | None, what: str) -> types.Part | None:
        say, results = self.say, self.results
        if results and "products" not in results[-1]:
            return None
        shown = results[-1]["products"] if results else self.note.get("search_results", [])
        nothing = say("Nothing was added.")
        if found := _match(_PLACE_IN_LIST, what):
            place = _ORDINALS.index(found[1].lower())
            if place >= len(shown):
                return _text(sentences(nothing, say("Search first. Say: show me PRODUCT.")))
            if not (item := _variant(shown[place], found[2] or "")):
                return _text(sentences(nothing, self._choices(shown[place], _ORDINALS[place])))
        elif not (item := _by_whole_title(shown, what) or (self._sole(what) if count else None)):
            if not results:
                return _search(what, last_step=False)
            choose = say('Choose from these, or say "add the first one".')
            return _text(sentences(nothing, choose if shown else say("I found nothing like that.")))
        quantity = _count(count) if count and count.lower() not in ("a", "an") else 1
        return _call("add_to_checkout", product_id=item["product_id"], quantity=quantity)

    def _sole(self, what: str) -> Json | None:
        """As in "a teapot", when the shop sells one. A title's last word says what a thing is."""
        if not self.results or self.results[-1].get("has_more"):
            return None
        words = set(_words(what))
        item = _only([p for p in self.results[-1]["products"] if words <= set(_words(p["title"]))])
        if not item or "variants" in item:
            return None
        kind = _words(item["title"].partition(" (")[0].rpartition(" ")[2])
        return item if kind and set(kind) <= words else None

    def _choices(self, product: Json, ordinal: str) -> str:
        """It claims no stock, since the cards may be old."""
        labels = [v["variant"] for v in product.get("variants", ()) if not v.get("sold_out")]
        if not labels:
            return self.say("I cannot find {title} in stock like that.", title=product["title"])
        return self.say(
            'Choose from {variants} for {title}. Say, for example, "{command}".',
            title=product["title"],
            variants=self.say.all_of(labels),
            command=f"add the {ordinal} one in {labels[0]}",
        )

    def _change(self, what: str, tool: str, **arguments: float) -> types.Part | None:
        lines, words = self.note.get("checkout", {}).get("items", []), set(_words(what))
        if what.lower() not in ("it", "that"):
            lines = [
                line
                for line in lines
                if what == line["product_id"] or (words and words <= set(_words(line["title"])))
            ]
        # "Remove 2" may be a quantity, even if a title has a 2 in it.
        if len(lines) == 1 and not _match(rf"(?:{_COUNT})(?: .+)?", what):
            product_id = lines[0]["product_id"]
            return None if self.results else _call(tool, product_id=product_id, **arguments)
        return self._beside_basket(
            self.say(
                'Nothing was changed. Name one item in your basket, as in "set PRODUCT to two"'
                ' or "remove PRODUCT".'
            )
        )

    def _beside_basket(self, words: str) -> types.Part:
        return _text(words) if self.results else _call("get_checkout", last_step=False)


def _plain_call(text: str) -> types.Part | None:
    """For a command that needs nothing looked up."""
    if _match(
        rf"(?:show(?: me)? |view |(?:what|where)(?:['\u2019]s| is) (?:in )?)?{_BASKET}", text
    ):
        return _call("get_checkout")
    if _match(r"check ?out|start payment", text):
        return _call("start_payment")
    if _match(r"pay(?: now)?|place (?:the |my )?order", text):
        return _call("complete_checkout")
    if found := _match(r"(?:use|apply) (?:the )?(?:discount )?code (\S+)", text):
        return _call("update_checkout", discount_codes=[found[1]])
    if _match(r"(?:(?:use|choose) (?:shipping|delivery)|(?:ship|deliver) it)(?: instead)?", text):
        return _call("update_checkout", shipping_option="delivery")
    if found := _match(r"(?:use|choose) (\S+) (?:shipping|delivery)", text):
        return _call("update_checkout", shipping_option=found[1].lower())
    if found := next(filter(None, (_match(pattern, text) for pattern in _DETAILS)), None):
        return _call("update_customer_details", **found.groupdict())
    if _match(rf".*\bpolic(?:y|ies)|(?!(?:{_SEARCH}|ship to) ).*\b(?:{_POLICY})\b.*", text):
        return _call("answer_policy_question", request=text)
    return None


def _variant(product: Json, label: str) -> Json | None:
    """The one that is named in full, sold out or not, or else the only one to be had."""
    if "variants" not in product:
        return product if set(_words(label)) <= set(_words(product["title"])) else None
    if label:
        return _only([v for v in product["variants"] if _words(v["variant"]) == _words(label)])
    in_stock = [v for v in product["variants"] if not v.get("sold_out")]
    return None if "more_variants" in product else _only(in_stock)


def _by_whole_title(products: list[Json], what: str) -> Json | None:
    """Part of a title is not enough: peanut butter is not Peanut Butter Cookies."""
    return _only(
        [
            item
            for product in products
            for item in product.get("variants", [product])
            if what == item["product_id"]
            or _words(what) == _words(f"{product['title']} {item.get('variant', '')}")
        ]
    )


def _only(items: list[Json]) -> Json | None:
    return items[0] if len(items) == 1 else None


def _match(pattern: str, text: str) -> re.Match[str] | None:
    command = " ".join(text.split()).rstrip(".!?")
    if len(command) > MAX_COMMAND_LENGTH:
        return None
    return re.fullmatch(rf"(?:please )?(?:{pattern})(?:,? please)?", command, re.IGNORECASE)


def _words(text: str) -> list[str]:
    words = re.findall(r"[\w+]+(?:\.\d+)?", re.sub(r"^(?:an?|the|some) (?=\w)", "", text.lower()))
    return sorted(word.removesuffix("s") if len(word) > 3 else word for word in words)


def _count(text: str) -> float:
    return _NUMBERS.index(text.lower()) if text.isalpha() else float(text)


def _search(text: str, **arguments: Any) -> types.Part:
    if found := _match(rf"(?:(?:{_SEARCH})\b ?)?(.*?)(?: under \D?(\d+(?:\.\d+)?))?", text):
        text, arguments["max_price"] = found[1], found[2] and float(found[2])
    return _call(_SEARCH_TOOL, query=text[:MAX_COMMAND_LENGTH], **arguments)


def _call(tool: str, **arguments: Any) -> types.Part:
    given = {name: value for name, value in arguments.items() if value is not None}
    return types.Part.from_function_call(name=tool, args={"last_step": True} | given)


def _text(words: str) -> types.Part:
    return types.Part(text=words)
