"""Templates, and the headers that every page is sent with."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from language.addresses import address_lines
from language.checkouts import standing
from language.errors import describe
from language.goods import age_confirmed, downloads
from language.orders import aftersale
from language.orders.progress import progress as order_news
from language.orders.returns import goods, replacements
from language.orders.status import headline, progress, refund_sums, status_label
from language.pages import script_words
from language.receipts import discount_title, sums
from language.say import ENGLISH, Language, first_language
from server.pages.prose import prose
from server.services import Services, caller_of
from store.errors import Conflict, LimitExceeded, NotFound, ShopError
from store.ids import new_token, reference
from store.money import to_major
from store.orders.model import OrderStatus

if TYPE_CHECKING:
    from jinja2 import Environment

PRIVATE = {
    "Cache-Control": "no-store",
    # Never the path, which may be a key. `no-referrer` would also blank a form's Origin header.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "connect-src": "'self'",
    "img-src": "'self' https: http:",  # A catalog's pictures can be anywhere.
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}
_STATUS = {NotFound: 404, Conflict: 409, LimitExceeded: 429}


class Pages:
    def __init__(self, services: Services) -> None:
        self.services, self.shop = services, services.shop
        self.stripe_key = self.shop.provider.handlers[0].config.get("publishable_key")
        self._environments: dict[str, Environment] = {}

    def language(self, request: Request, known: str = "") -> Language:
        """`known` is the language of the conversation, checkout or order that the page shows."""
        return first_language(known, caller_of(request).language, self.shop.settings.language)

    def render(
        self,
        template: str,
        error: ShopError | None = None,
        policy: Mapping[str, str] | None = None,
        language: Language = ENGLISH,
        **context: object,
    ) -> HTMLResponse:
        """`error` is why the request was refused. `policy` replaces directives of the CSP."""
        if language.code not in self._environments:
            self._environments[language.code] = self._templates(language)
        templates = self._environments[language.code]
        html = templates.get_template(template).render(error=error, **context)
        directives = {**_POLICY, **(policy or {})}
        csp = "; ".join(f"{name} {sources}" for name, sources in directives.items())
        status = next((n for kind, n in _STATUS.items() if isinstance(error, kind)), 422)
        return HTMLResponse(
            html, status if error else 200, PRIVATE | {"Content-Security-Policy": csp}
        )

    def _templates(self, say: Language) -> "Environment":
        from jinja2 import Environment, PackageLoader, StrictUndefined

        shop = self.shop
        templates = Environment(
            loader=PackageLoader("server.pages"),
            autoescape=True,
            undefined=StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.globals.update(
            shop=shop,
            look=self.services.settings.storefront,
            stripe_key=self.stripe_key,
            say=say,
            page_language=say.code,
            script_words=partial(script_words, say),
            address_lines=partial(address_lines, say=say),
            order_news=partial(order_news, say=say),
            discount_title=partial(discount_title, say=say),
            downloads=partial(downloads, say=say),
            age_confirmed=partial(age_confirmed, say=say),
            sum_rows=partial(sums, say=say),
            standing=partial(standing, say=say),
            headline=partial(headline, say=say),
            status_label=partial(status_label, say=say),
            progress=partial(progress, say=say),
            refund_sums=partial(refund_sums, say=say),
            change_label=partial(aftersale.change_label, say=say),
            confirm_label=partial(aftersale.confirm_label, say=say),
            wish=partial(aftersale.wish, say=say),
            consequences=partial(aftersale.consequences, say=say),
            message_words=partial(aftersale.message_words, say=say),
            goods=goods,
            replacements=replacements,
            order_statuses=tuple(OrderStatus),
            nonce=new_token,
        )
        templates.filters.update(
            money=lambda amount, currency=shop.currency: say.money(amount, currency),
            describe=partial(describe, say=say),
            prose=prose,
            major=to_major,
            utc=lambda seconds: datetime.fromtimestamp(seconds, UTC),
            reference=reference,
            words=lambda name: name.replace("_", " ").capitalize(),
        )
        return templates


def see_other(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303, PRIVATE)
