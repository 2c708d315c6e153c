"""The documents that callers read first, and the probes that operators do."""

import asyncio
import logging
from email.utils import formatdate

import orjson
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from constants import AGENT_CARD_PATH, UCP_PROFILE_PATH
from executor.card import agent_card
from protocol.http.signatures import public_jwk
from protocol.ucp.discovery import business_profile, handler_schema
from protocol.ucp.terms import Terms
from protocol.ucp.versions import NATIVE, VERSIONS
from server.services import Services, caller_of
from store.ids import digest

log = logging.getLogger(__name__)

READY_SECONDS = 5

_STARTED = formatdate(usegmt=True)


def discovery_routes(services: Services) -> list[Route]:
    shop = services.shop

    async def card(request: Request) -> Response:
        made = agent_card(shop.name, caller_of(request).base_url, services.settings)
        return _cacheable(request, agent_card_to_dict(made))

    async def profile(request: Request) -> Response:
        version = request.path_params.get("version", NATIVE)
        if version not in VERSIONS:
            return Response(status_code=404)
        terms = Terms(caller_of(request).base_url, version)
        keys = map(public_jwk, await shop.signing_keys.published())
        return _cacheable(request, business_profile(terms, shop.payments.handlers, keys))

    async def handler(request: Request) -> Response:
        for offered in shop.payments.handlers:
            if offered.id == request.path_params["id"]:
                return _cacheable(request, handler_schema(offered))
        return Response(status_code=404)

    async def alive(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(_: Request) -> Response:
        try:
            async with asyncio.timeout(READY_SECONDS):
                await shop.check_database()
        except Exception:
            log.exception("The database is not ready")
            return JSONResponse({"status": "database unavailable"}, 503)
        if shop.worker.is_stalled:
            return JSONResponse({"status": "jobs stalled"}, 503)
        return JSONResponse({"status": "ok"})

    return [
        Route(AGENT_CARD_PATH, card),
        Route(UCP_PROFILE_PATH, profile),
        Route(UCP_PROFILE_PATH + "/{version}", profile),
        Route(UCP_PROFILE_PATH + "/handlers/{id}", handler),
        Route("/healthz", alive),
        Route("/readyz", ready),
    ]


def _cacheable(request: Request, document: object) -> Response:
    # Sorted, so that every worker gives the same bytes and the same tag.
    body = orjson.dumps(document, option=orjson.OPT_SORT_KEYS)
    headers = {
        "ETag": f'"{digest(body)}"',
        "Cache-Control": "public, max-age=300",
        "Last-Modified": _STARTED,
    }
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")
