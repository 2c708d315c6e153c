"""The chat page. The browser keeps the conversation's id, and all that it shows is drawn here."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agent.replies.kept import AgainstBudget, Kept
from agent.replies.products import MOST_COMPARED
from agent.replies.result import Audience
from agent.specialists.exclusions import screen
from constants import ADK_LANGUAGE_STATE, UCP_EXTENSION_URIS, UCP_PROFILE_PATH
from language.pages import without_ids
from language.say import ENGLISH, LOCALES, Language, sentences
from protocol.errors import ProtocolError
from protocol.ucp.terms import Terms
from protocol.ucp.versions import NATIVE
from server.pages.chat.products import Card, cards_for, look_ahead, look_closer
from server.pages.chat.transcript import entries
from server.pages.checkout import Notice, Pressed, press, view
from server.pages.forms import Form, read_form
from server.pages.presses import note_press
from server.pages.rendering import Pages
from server.services import caller_of
from store.aftersale.model import Thread
from store.catalog.model import Search
from store.checkout.model import GUEST, Access, Checkout
from store.conversations.errors import NoConversation
from store.conversations.model import conversation_key
from store.conversations.transcript import Transcript
from store.ids import is_strong
from store.shop import Shop

FEATURED = 8
WINDOW_SECONDS = 30


class Storefront:
    """Words go to the public A2A endpoint. Forms come here, so that no model keeps them waiting."""

    def __init__(self, pages: Pages) -> None:
        self._pages, self._shop, self._settings = pages, pages.shop, pages.services.settings
        self._policy = {"frame-ancestors": " ".join(("'self'", *self._settings.origins))}
        self._window = _ShopWindow(pages.shop)

    def routes(self) -> list[Route]:
        # A long conversation's cards run to hundreds of kilobytes, and come with every press.
        zipped = [Middleware(GZipMiddleware, compresslevel=1)]
        return [
            Route("/", self._front),
            Route("/products", partial(look_closer, self._pages)),
            Route("/products/likely", partial(look_ahead, self._pages)),
            Route("/chat", self._chat, methods=["POST"], middleware=zipped),
        ]

    async def _front(self, request: Request) -> Response:
        if not self._settings.guests:
            return self._pages.render(
                "closed.html", policy=self._policy, language=self._pages.language(request)
            )
        response = await self._draw(request, Transcript(), None, Pressed(defaultdict(str)))
        del response.headers["X-Robots-Tag"]
        return response

    async def _chat(self, request: Request) -> Response:
        """The page for one conversation, after a form. Its id is the key, so it is in the body."""
        caller, form = caller_of(request), await read_form(request)
        if not (self._settings.guests and is_strong(form["conversation"])):
            raise ProtocolError(
                "forbidden", without_ids(NoConversation(), self._pages.language(request))
            )
        key = conversation_key(form["conversation"], GUEST)
        try:
            transcript = await self._shop.conversations.transcript(key, GUEST)
        except NoConversation as error:
            raise ProtocolError(
                "forbidden", without_ids(error, self._pages.language(request))
            ) from None
        spoken = transcript.state.get(ADK_LANGUAGE_STATE, "")
        language = spoken if spoken in LOCALES else caller.language
        access = Access("conversation", key, client=caller.client, language=language)
        pressed = await press(self._shop, await self._access_for(form, access), form)
        checkout = await self._shop.checkouts.find(access)
        await note_press(self._shop, access, pressed, checkout)
        if checkout and not checkout.order:
            # As the page sees it: the pay form itself says what was shown.
            checkout = await self._shop.checkouts.get(
                replace(access, by="token", key=checkout.token)
            )
        if form["do"] == "add" or (checkout and checkout.order):
            # The press, or the order, may be newer than the transcript.
            transcript = await self._shop.conversations.transcript(key, GUEST)
        inbox = self._shop.aftersale.inbox
        if thread := await inbox.in_chat(key):
            await inbox.mark_delivered(thread)
        return await self._draw(request, transcript, checkout, pressed, thread)

    async def _access_for(self, form: Form, conversation: Access) -> Access:
        """A form acts on the checkout that it was drawn for, even if another has followed it.

        An edit to the current one goes by the conversation, which then counts it as shown.
        """
        if form["do"] in ("show", "add"):
            return conversation
        current = await self._shop.checkouts.find(conversation)
        is_current = current and current.token == form["checkout"] and current.status.is_open
        if is_current and form["do"] != "pay":
            return conversation
        return replace(conversation, by="token", key=form["checkout"])

    async def _draw(
        self,
        request: Request,
        transcript: Transcript,
        checkout: Checkout | None,
        pressed: Pressed,
        thread: Thread | None = None,
    ) -> Response:
        shop, toast = self._shop, ""
        say = self._pages.language(request, transcript.state.get(ADK_LANGUAGE_STATE, ""))
        if (pressed.error and not checkout) or pressed.form["do"] == "add":
            # The basket may be out of sight.
            toast, pressed = _news(pressed, checkout, say), replace(pressed, error=None)
        terms = Terms(caller_of(request).base_url, language=say.code)
        kept, to = Kept.of(transcript.state), Audience(shop, terms)
        basket = checkout and view(shop, checkout, pressed, say, is_hosted=False)
        if basket and basket.checkout.status.is_open:
            # These forms pass no tool, so what they add is checked here.
            held = basket.checkout.basket.quantities
            found = await screen(held, kept.avoid, to)
            # A toast is soon gone, so doubts stay here too: together, lest they bury a clash.
            warnings = filter(None, (*found.clashes, sentences(*found.doubts)))
            basket.notices["lines"] += [Notice(text, is_refusal=False) for text in warnings]
            if over := AgainstBudget(kept, basket.checkout).in_words(to):
                basket.notices["lines"].append(Notice(over, is_refusal=False))
            if pressed.form["do"] == "add" and (added := pressed.form["product_id"]) in held:
                toast = sentences(toast, *(await screen([added], kept.avoid, to)).warnings, over)
        categories, featured = await self._window.look()
        is_offline = self._pages.services.model.model == "offline"
        suggestions = self._settings.storefront.suggestions
        if shop.is_demo and not suggestions:
            suggestions = _demo_suggestions(ENGLISH if is_offline else say)  # It reads only that.
        return self._pages.render(
            "storefront.html",
            policy=self._policy,
            language=say,
            config={
                "name": shop.name,
                "extension": UCP_EXTENSION_URIS[NATIVE],
                "profile": terms.link(UCP_PROFILE_PATH),
            },
            suggestions=suggestions,
            categories=categories,
            featured=featured,
            entries=await entries(shop, transcript, thread, say),
            thread=thread,
            is_answering=transcript.is_answering,
            order=transcript.orders[-1] if checkout and checkout.order else None,
            view=basket,
            kept=kept.in_words(say),
            most_compared=MOST_COMPARED,
            toast=toast,
            is_offline=is_offline,
        )


def _demo_suggestions(say: Language) -> tuple[str, ...]:
    return say("Show me cookies"), say("Find coffee under $20"), say("What is your returns policy?")


def _news(pressed: Pressed, checkout: Checkout | None, say: Language) -> str:
    if pressed.error:
        return without_ids(pressed.error, say)
    for line in checkout.quote.lines if checkout else ():
        if line.variant_id == pressed.form["product_id"]:
            return say(
                "You now have {quantity} × {title}.", quantity=line.quantity, title=line.title
            )
    return ""


class _ShopWindow:
    """The largest categories and a product from each, then whatever else is in stock.

    The choice takes several searches, so it is kept a while. Prices and stock never are.
    """

    def __init__(self, shop: Shop) -> None:
        self._shop, self._stale_at = shop, 0.0
        self._choice: tuple[tuple[str, ...], list[str]] = (), []

    async def look(self) -> tuple[tuple[str, ...], list[Card]]:
        if self._shop.clock() >= self._stale_at:
            self._choice = await self._choose()
            self._stale_at = self._shop.clock() + WINDOW_SECONDS
        categories, variant_ids = self._choice
        return categories, list((await cards_for(self._shop, variant_ids)).values())

    async def _choose(self) -> tuple[tuple[str, ...], list[str]]:
        categories = (await self._shop.catalog.categories())[:FEATURED]
        searches = [Search(categories=(name,), in_stock_only=True, limit=1) for name in categories]
        searches.append(Search(in_stock_only=True, limit=FEATURED))
        pages = [await self._shop.catalog.search(search) for search in searches]
        chosen = {product.id: product.variants[0].id for page in pages for product in page.products}
        return categories, list(chosen.values())[:FEATURED]
