"""The FastAPI application: one shop, one agent, and every interface to them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from google.adk.models import BaseLlm
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from agent.factory import build_agent, build_app
from agent.models.vendors import keeping_connections
from agent.tools.answering import AnsweringTools
from executor.routes import a2a_routes
from executor.turns import Turns
from protocol.http.callers import Callers
from protocol.http.outbound import GuardedTransport, guarded_client
from protocol.ucp.negotiation import Negotiator
from protocol.ucp.profiles import Profiles
from server.http.connection import connection_routes
from server.http.discovery import discovery_routes
from server.http.gate import Gate, Site
from server.http.telemetry import Observed, flush_telemetry
from server.jobs.running import add_job_handlers, running_jobs
from server.merchant_api.routes import merchant_routes
from server.pages import add_pages
from server.services import Services
from server.settings import Settings
from server.ucp.routes import api_routes, unrouted
from store import demo
from store.shop import Shop


def create_app(
    settings: Settings,
    shop: Shop,
    model: BaseLlm,
    listening_at: str,
    transport: GuardedTransport | None = None,
    workers: int = 1,
) -> FastAPI:
    """The app's lifespan runs the shop's jobs, and closes the shop at the end."""
    outbound = guarded_client(transport or GuardedTransport(allow_loopback=shop.is_local))
    services = Services(
        settings=settings,
        shop=shop,
        model=model,
        desk=AnsweringTools.of(shop, settings, has_model=True),
        callers=Callers(settings, shop.is_local, shop.clock, shop.shared_limits(workers)),
        negotiator=Negotiator(settings, Profiles(outbound, shop.clock)),
        outbound=outbound,
        base_url=settings.public_url or listening_at,
    )
    add_job_handlers(services)
    adk_app = build_app(build_agent(shop, settings, model), settings)
    turns = Turns(shop, adk_app, settings.agent, services.callers.model_calls)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with outbound, keeping_connections(model), running_jobs(services):
            yield
        await turns.aclose()
        await shop.aclose()
        flush_telemetry()

    app = FastAPI(
        title=shop.name,
        lifespan=lifespan,
        openapi_url=None,
        exception_handlers={405: unrouted},
        # FastAPI's own spans would record paths, which hold keys. `Observed` stands in.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.services = services
    app.router.routes += a2a_routes(shop, turns, services.callers, services.negotiator, settings)
    app.router.routes += discovery_routes(services)
    app.router.routes += api_routes(services)
    app.router.routes += merchant_routes(services)
    app.router.routes += connection_routes(shop)
    add_pages(app, services)
    if shop.is_demo:
        app.mount("/images", StaticFiles(directory=demo.FOLDER / "images"))

    has_one_address = shop.is_local or settings.public_url
    site = Site(shop.is_local, services.base_url if has_one_address else None, settings.origins)
    app.add_middleware(Gate, site=site, callers=services.callers, negotiator=services.negotiator)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST", "PUT"],
            allow_headers=["*"],
            expose_headers=["A2A-Extensions", "X-A2A-Extensions", "Retry-After"],
        )
    app.add_middleware(Observed, logs_requests=not shop.is_local)
    return app
