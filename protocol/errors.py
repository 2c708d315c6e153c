"""UCP's protocol errors: requests that are refused before the shop is asked anything."""

from typing import Any

_HTTP_STATUS = {
    "invalid_request": 400,
    "invalid_profile_url": 400,
    "digest_mismatch": 400,
    "algorithm_unsupported": 400,
    "unauthorized": 401,
    "signature_missing": 401,
    "signature_invalid": 401,
    "key_not_found": 401,
    "forbidden": 403,
    "profile_not_trusted": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "idempotency_conflict": 409,
    "request_too_large": 413,
    "profile_malformed": 422,
    "version_unsupported": 422,
    "profile_unreachable": 424,
    "rate_limited": 429,
    "internal_error": 500,
    "unavailable": 503,
}
# For the versions in which a business failure is an HTTP error too.
_FAILURE_STATUS = {"payment_failed": 402, "not_found": 404, "checkout_locked": 409, "conflict": 409}
_JSON_RPC_CODE = {
    "invalid_profile_url": -32001,
    "profile_unreachable": -32001,
    "profile_malformed": -32001,
    "version_unsupported": -32001,
    "digest_mismatch": -32600,
    "algorithm_unsupported": -32600,
    "invalid_request": -32602,
    "request_too_large": -32602,
    "internal_error": -32603,
}


def failure_status(code: str) -> int:
    return _FAILURE_STATUS.get(code, 400)


class ProtocolError(Exception):
    def __init__(
        self, code: str, content: str, retry_after: int | None = None, *, status: int | None = None
    ) -> None:
        super().__init__(content)
        self.code, self.content, self.retry_after = code, content, retry_after
        self.http_status = status or _HTTP_STATUS[code]
        self.headers = {"Retry-After": str(retry_after)} if retry_after else {}

    @property
    def body(self) -> dict[str, str]:
        return {"code": self.code, "content": self.content}

    @property
    def json_rpc(self) -> dict[str, Any]:
        """The `error` member of an MCP reply."""
        data = self.body | ({"retry_after": self.retry_after} if self.retry_after else {})
        return {
            "code": _JSON_RPC_CODE.get(self.code, -32000),
            "message": self.content,
            "data": data,
        }
