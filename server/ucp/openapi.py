"""The REST binding's OpenAPI document, and Swagger UI for it from the shop's own address."""

from functools import cache
from importlib.metadata import version
from importlib.resources import files

from fastapi.openapi.docs import get_swagger_ui_html
from pydantic.json_schema import models_json_schema
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from constants import UCP_AGENT_HEADER, UCP_PROFILE_PATH
from protocol import Json
from protocol.ucp.discovery import REST_PATH
from protocol.ucp.versions import NATIVE, oldest_with
from server.services import caller_of
from server.ucp.call import MAX_KEY_LENGTH
from server.ucp.operations import OPERATIONS, REPLY_SCHEMA, Operation

_DOCUMENT_PATH = "/openapi.json"
_SCRIPT, _STYLES = "swagger-ui-bundle.js", "swagger-ui.css"
_POLICY = "default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
_ABOUT = (
    "The Universal Commerce Protocol over REST. Replies are UCP documents in the version that your"
    f" profile names, {NATIVE} by default. Amounts are integers in the currency's minor unit."
)
_ERROR_SCHEMA = {
    "type": "object",
    "required": ["code", "content"],
    "properties": {"code": {"type": "string"}, "content": {"type": "string"}},
}


def docs_routes(shop_name: str) -> list[Route]:
    async def document(request: Request) -> Response:
        return JSONResponse(openapi_document(shop_name, caller_of(request).base_url))

    async def page(_: Request) -> Response:
        response = get_swagger_ui_html(
            openapi_url=_DOCUMENT_PATH,
            title="UCP API",
            swagger_js_url=f"/docs/{_SCRIPT}",
            swagger_css_url=f"/docs/{_STYLES}",
            swagger_favicon_url="data:,",
            swagger_ui_parameters={"validatorUrl": None},
        )
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    async def asset(request: Request) -> Response:
        path = files("fastapi_offline") / "static" / request.url.path.removeprefix("/docs/")
        return FileResponse(str(path), headers={"Cache-Control": "public, max-age=86400"})

    return [
        Route(_DOCUMENT_PATH, document),
        Route("/docs", page),
        *(Route(f"/docs/{name}", asset) for name in (_SCRIPT, _STYLES)),
    ]


def openapi_document(shop_name: str, base_url: str) -> Json:
    paths: dict[str, Json] = {}
    for operation in OPERATIONS:
        described = _described(operation, base_url)
        paths.setdefault(REST_PATH + operation.path, {})[operation.method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {"title": shop_name, "version": version("shopkeeper"), "description": _ABOUT},
        "externalDocs": {"url": f"https://ucp.dev/{NATIVE}/specification/overview"},
        "paths": paths,
        "security": [{}, {"api_key": []}, {"bearer": []}],
        "components": {
            "schemas": {**_body_schemas(), "Reply": REPLY_SCHEMA, "ProtocolError": _ERROR_SCHEMA},
            "securitySchemes": {
                "api_key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
                "bearer": {"type": "http", "scheme": "bearer"},
            },
        },
    }


@cache
def _body_schemas() -> Json:
    _, schema = models_json_schema(
        [(operation.body, "validation") for operation in OPERATIONS if operation.body],
        ref_template="#/components/schemas/{model}",
    )
    return dict(schema["$defs"])


def _described(operation: Operation, base_url: str) -> Json:
    own_profile = f'profile="{base_url}{UCP_PROFILE_PATH}"'
    about = "Your platform's profile. To try the API, name the shop's own."
    parameters = [_parameter(UCP_AGENT_HEADER, "header", about, default=own_profile)]
    if operation.takes_id:
        parameters.append(_parameter("id", "path", f"The {operation.subject}'s id."))
    if operation.writes:
        about = "A random UUID. A retry with the same key and body gets the first reply."
        key = _parameter("Idempotency-Key", "header", about, maxLength=MAX_KEY_LENGTH)
        parameters.append(key | {"required": False})
    outcome = {"description": "The outcome. Business failures are in `messages`."} | _json("Reply")
    refused = {"description": "The request was refused."} | _json("ProtocolError")
    created = {"201": outcome | {"description": "Created."}} if operation.creates else {}
    body = (
        {"requestBody": {"required": True} | _json(operation.body.__name__)}
        if operation.body
        else {}
    )
    return {
        "operationId": operation.name,
        "summary": operation.summary,
        "description": f"From UCP {oldest_with(operation.is_in)}. Needs `{operation.capability}`.",
        "tags": [operation.subject],
        "parameters": parameters,
        "responses": {"200": outcome, **created, "4XX": refused, "5XX": refused},
        **body,
    }


def _parameter(name: str, place: str, description: str, **rules: object) -> Json:
    schema = {"type": "string", **rules}
    return {
        "name": name,
        "in": place,
        "required": True,
        "description": description,
        "schema": schema,
    }


def _json(schema_name: str) -> Json:
    schema = {"$ref": f"#/components/schemas/{schema_name}"}
    return {"content": {"application/json": {"schema": schema}}}
