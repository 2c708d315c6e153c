"""UCP's REST binding."""

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from constants import UCP_AGENT_HEADER
from protocol.errors import failure_status
from protocol.ucp.discovery import REST_PATH
from protocol.ucp.negotiation import profile_url
from server.services import Services, caller_of
from server.ucp.call import RawCall
from server.ucp.operations import OPERATIONS, Operation, is_failure, perform


def rest_routes(services: Services) -> list[Route]:
    by_path: dict[str, dict[str, Operation]] = {}
    for operation in OPERATIONS:
        by_path.setdefault(operation.path, {})[operation.method] = operation
    return [_route(services, path, by_method) for path, by_method in by_path.items()]


def _route(services: Services, path: str, by_method: dict[str, Operation]) -> Route:
    async def answer(request: Request) -> Response:
        operation = by_method["GET" if request.method == "HEAD" else request.method]
        services.callers.admit(caller := caller_of(request))
        received = RawCall(
            caller,
            profile_url(request.headers.get(UCP_AGENT_HEADER)),
            request.path_params.get("id", ""),
            request.scope["state"]["body"],
            request.headers.get("idempotency-key"),
        )
        document = await perform(services, operation, received)
        status = 201 if operation.creates and not is_failure(document) else 200
        if "code" in document:  # A refusal, in a version that gives it an error's status.
            status = failure_status(document["code"])
        headers = {"Cache-Control": "no-store"}
        return Response(orjson.dumps(document), status, headers, "application/json")

    return Route(REST_PATH + path, answer, methods=list(by_method))
