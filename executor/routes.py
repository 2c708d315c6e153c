"""The A2A routes: JSON-RPC and HTTP+JSON, each in 1.0 and 0.3."""

from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from starlette.routing import Route

from executor.call import CallBuilder
from executor.card import REST_PREFIX, agent_card
from executor.executor import ShopExecutor
from executor.handler import ShopHandler
from executor.tasks import Tasks
from executor.turns import Turns
from executor.waiting import Waiting
from executor.wire import Wire
from protocol.http.callers import Callers
from protocol.settings import ProtocolSettings
from protocol.ucp.negotiation import Negotiator
from store.shop import Shop


def a2a_routes(
    shop: Shop,
    turns: Turns,
    callers: Callers,
    negotiator: Negotiator,
    settings: ProtocolSettings,
) -> list[Route]:
    waiting = Waiting(shop)
    handler = ShopHandler(
        ShopExecutor(turns, waiting),
        Tasks(shop, waiting),
        # The handler reads only the card's capabilities; callers get it from discovery.
        agent_card(shop.name, "http://localhost", settings),
        negotiator,
        turns.actions,
    )
    builder = CallBuilder()
    made = [
        *create_jsonrpc_routes(handler, "/", builder, enable_v0_3_compat=True),
        *create_rest_routes(handler, builder, enable_v0_3_compat=True, path_prefix=REST_PREFIX),
    ]
    # Leaves out the SDK's /{tenant} mount, which would hide every later route.
    routes = [route for route in made if isinstance(route, Route)]
    for route in routes:
        route.app = Wire(route.app, callers)
    return routes
