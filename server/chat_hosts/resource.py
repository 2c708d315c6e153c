"""The view as an MCP Apps resource: one document, with its styles and scripts inside it."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

from mcp import types
from mcp.server.apps import APP_MIME_TYPE

from language.say import first_language
from server.pages.assets import STATIC, theme_css
from server.pages.rendering import Pages

VIEW = types.Resource(uri="ui://shopkeeper/shop.html", name="shop", mime_type=APP_MIME_TYPE)

_STYLES = ("base.css", "checkout.css", "products.css", "chat_host/view.css")
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";$', re.MULTILINE)


class ViewResource:
    def __init__(self, pages: Pages) -> None:
        self._pages, self._shop = pages, pages.shop

    async def read(self, base_url: str) -> types.TextResourceContents:
        page = self._pages.render(
            "chat_host/frame.html",
            language=first_language(self._shop.settings.language),
            styles=theme_css(self._pages.services.settings.storefront.color) + _styles(),
            script=_script(),
            base_url=base_url,
        )
        sites = dict.fromkeys([base_url, *await self._shop.catalog.picture_sites()])
        return types.TextResourceContents(
            uri=VIEW.uri,
            mime_type=APP_MIME_TYPE,
            text=bytes(page.body).decode(),
            _meta={"ui": {"csp": {"resourceDomains": list(sites)}, "prefersBorder": True}},
        )


@cache
def _styles() -> str:
    placeholder = f'url("data:image/svg+xml,{quote(_read(STATIC / "picture.svg"))}")'
    styles = "\n".join(_read(STATIC / name) for name in _STYLES)
    return styles.replace("url(picture.svg)", placeholder)


@cache
def _script() -> str:
    """The view's module, after those that it imports. They share one scope."""
    sources: dict[Path, str] = {}

    def add(path: Path) -> None:
        source = _read(path)
        for name in _IMPORT.findall(source):
            add((path.parent / name).resolve())
        sources.setdefault(path, _IMPORT.sub("", source))

    add(STATIC / "chat_host/view.js")
    return "\n".join(sources.values())


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
