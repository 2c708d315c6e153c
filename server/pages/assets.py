"""Styles and scripts, and the two assets that are made from the shop's settings."""

from html import escape
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from server.services import Services

STATIC = Path(__file__).resolve().with_name("static")

# Revalidated on each use, so that an upgrade never mixes old scripts with new pages.
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}


class _Assets(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_HEADERS)
        return response


def asset_routes(services: Services) -> list[BaseRoute]:
    color = services.settings.storefront.color
    ink = _readable_on(color)

    async def theme(_: Request) -> Response:
        return Response(theme_css(color), headers=_HEADERS, media_type="text/css")

    async def icon(_: Request) -> Response:
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
            f'<rect width="32" height="32" rx="9" fill="{color}"/>'
            f'<text x="16" y="22.5" fill="{ink}" font-family="Georgia,serif" font-size="19"'
            f' font-weight="700" text-anchor="middle">{escape(services.shop.name[:1])}</text></svg>'
        )
        return Response(svg, headers=_HEADERS, media_type="image/svg+xml")

    return [
        Route("/static/theme.css", theme),
        Route("/static/icon.svg", icon),
        Mount("/static", _Assets(directory=STATIC)),
    ]


def theme_css(color: str) -> str:
    return f":root, :host {{ --brand: {color}; --on-brand: {_readable_on(color)}; }}"


def _readable_on(color: str) -> str:
    """White where it has WCAG's contrast of 4.5 to 1. Everywhere else, black has."""
    channels = (byte / 255 for byte in bytes.fromhex(color[1:]))
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
    )
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return "#fff" if 1.05 / (luminance + 0.05) >= 4.5 else "#000"
