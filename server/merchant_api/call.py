"""One request that has shown the key."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import Request

from protocol.errors import ProtocolError
from store.shop import Shop

ACTOR = "merchant:api"  # In the audit trail. No platform or staff account can have this name.
MAX_KEY_LENGTH = 255


class Body(BaseModel):
    """A misspelt field is refused: ignoring `lines` would ship or refund something else."""

    model_config = ConfigDict(extra="forbid", strict=True)


B = TypeVar("B", bound=Body)


@dataclass(frozen=True)
class Call:
    shop: Shop
    base_url: str
    request: Request

    def path(self, name: str) -> str:
        return str(self.request.path_params[name])

    def body(self, model: type[B]) -> B:
        try:
            return model.model_validate_json(self.request.scope["state"]["body"])
        except ValidationError as error:
            raise _invalid(error) from None

    def query(self, model: type[B]) -> B:
        try:
            return model.model_validate(dict(self.request.query_params), strict=False)
        except ValidationError as error:
            raise _invalid(error) from None

    @property
    def idempotency_key(self) -> str:
        key = self.request.headers.get("idempotency-key", "")
        if not 0 < len(key) <= MAX_KEY_LENGTH:
            raise ProtocolError(
                "invalid_request",
                f"Send an Idempotency-Key header of up to {MAX_KEY_LENGTH} characters, such as"
                " your own id for this, so that a retry cannot do it twice.",
            )
        return f"api:{key}"


def _invalid(error: ValidationError) -> ProtocolError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:100] or "The body"
    return ProtocolError("invalid_request", f"{place}: {first['msg']}.")
