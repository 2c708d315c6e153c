"""Verifying platforms' signed requests, and signing the shop's own (RFC 9421)."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Any

import http_sf
import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from http_message_signatures import (
    ContentDigest,
    HTTPMessageSignaturesException,
    HTTPMessageSigner,
    HTTPMessageVerifier,
    MappingKeyResolver,
    algorithms,
)

from protocol import Json
from protocol.errors import ProtocolError
from store.db.signing_keys import SigningKey

MAX_SIGNATURES = 4
MAX_HEADER_LENGTH = 8192

_ALGORITHMS = {
    "P-256": algorithms.ECDSA_P256_SHA256,
    "P-384": algorithms.ECDSA_P384_SHA384,
    "Ed25519": algorithms.ED25519,
}
_COVERED_IF_SENT = ("ucp-agent", "idempotency-key", "signature-agent")


class UnknownKey(ProtocolError):
    def __init__(self) -> None:
        super().__init__(
            "key_not_found", "The platform's profile has no signing key by that keyid."
        )


class _Verifier(HTTPMessageVerifier):
    require_created = False  # UCP leaves replays to the idempotency key.
    max_clock_skew = timedelta(minutes=1)


@dataclass(frozen=True)
class _Message:
    method: str
    url: str
    headers: Mapping[str, str]


def required_components(url: str, headers: Mapping[str, str], body: bytes) -> list[str]:
    """What UCP requires a request's signature to cover."""
    return [
        "@method",
        "@authority",
        "@path",
        *(["@query"] if "?" in url else []),
        *(name for name in _COVERED_IF_SENT if name in headers),
        *(["content-digest", "content-type"] if body else []),
    ]


class SignedRequest:
    """`headers` has lower-case names, with repeated lines joined."""

    def __init__(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> None:
        self._message, self._body = _Message(method, url, headers), body
        required = set(required_components(url, headers, body))
        inputs = _dictionary(headers, "signature-input")
        self._signatures = _dictionary(headers, "signature")
        # A signature that covers less counts as none.
        self._inputs = {
            label: (covered, parameters)
            for label, (covered, parameters) in inputs.items()
            if isinstance(covered, list) and required <= _whole_components(covered)
        }

    @property
    def is_covered(self) -> bool:
        return bool(self._inputs)

    def verify(self, keys: Iterable[Mapping[str, Any]]) -> None:
        """One good signature is enough."""
        usable = [key for key in keys if key.get("use", "sig") == "sig"]
        failures = []
        for label in self._inputs:
            try:
                self._verify_one(label, usable)
            except ProtocolError as failure:
                failures.append(failure)
            else:
                return self._verify_digest()
        raise next((error for error in failures if isinstance(error, UnknownKey)), failures[0])

    def _verify_one(self, label: str, keys: list[Mapping[str, Any]]) -> None:
        key_id = self._inputs[label][1].get("keyid")
        jwk = next((key for key in keys if key_id and key.get("kid") == key_id), None)
        if jwk is None:
            raise UnknownKey
        if (algorithm := _ALGORITHMS.get(str(jwk.get("crv")))) is None:
            raise ProtocolError("algorithm_unsupported", "Sign with ES256, ES384 or Ed25519.")
        try:
            # The library verifies a message that has one signature.
            alone = {
                "signature-input": http_sf.ser({label: self._inputs[label]}),
                "signature": http_sf.ser({label: self._signatures[label]}),
            }
            message = _Message(
                self._message.method, self._message.url, {**self._message.headers, **alone}
            )
            # The curve picks the algorithm, and PyJWT does not know every name for it.
            public = {key_id: jwt.PyJWK({**jwk, "alg": None}).key}
            resolver = MappingKeyResolver(public_keys=public, private_keys={})
            verifier = _Verifier(signature_algorithm=algorithm, key_resolver=resolver)
            verifier.verify(message, max_age=None)
        except (HTTPMessageSignaturesException, jwt.PyJWTError, KeyError, TypeError, ValueError):
            content = "The signature does not match this request and key, or it has expired."
            raise ProtocolError("signature_invalid", content) from None

    def _verify_digest(self) -> None:
        if (digest := self._message.headers.get("content-digest")) is not None:
            try:
                ContentDigest.verify(digest, self._body)
            except HTTPMessageSignaturesException:
                content = "Content-Digest is not the SHA-256 of this body."
                raise ProtocolError("digest_mismatch", content) from None


def _whole_components(covered: list[Any]) -> set[str]:
    """Web Bot Auth signs only its own member of `Signature-Agent`, which UCP counts as enough."""
    return {
        name
        for name, more in covered
        if isinstance(name, str) and (not more or (name, *more) == ("signature-agent", "key"))
    }


def _dictionary(headers: Mapping[str, str], name: str) -> dict[str, Any]:
    with suppress(ValueError):
        if len(value := headers.get(name, "")) <= MAX_HEADER_LENGTH:
            members = http_sf.parse(value.encode(), tltype="dictionary")
            if isinstance(members, dict) and 0 < len(members) <= MAX_SIGNATURES:
                return members
    content = f"The {name} header must hold from 1 to {MAX_SIGNATURES} RFC 9421 signatures."
    raise ProtocolError("signature_invalid", content)


def public_jwk(key: SigningKey) -> Json:
    point = jwt.algorithms.ECAlgorithm.to_jwk(_private(key).public_key(), as_dict=True)
    return {"kid": key.id, "use": "sig", "alg": "ES256", **point}


def sign_webhook(request: httpx.Request, key: SigningKey, *, with_jws: bool) -> None:
    """`with_jws` adds a detached JWS of the body, which UCP used before RFC 9421."""
    private, body = _private(key), request.content
    covered = required_components(str(request.url), request.headers, body)
    HTTPMessageSigner(
        signature_algorithm=algorithms.ECDSA_P256_SHA256,
        key_resolver=MappingKeyResolver(public_keys={}, private_keys={key.id: private}),
    ).sign(
        request,
        key_id=key.id,
        label="sig1",
        include_alg=False,
        covered_component_ids=[*covered, "webhook-id", "webhook-timestamp"],
        body=body,
    )
    if with_jws:
        request.headers["Request-Signature"] = jwt.PyJWS().encode(
            body, private, "ES256", {"kid": key.id}, is_payload_detached=True
        )


@lru_cache(maxsize=16)
def _private(key: SigningKey) -> EllipticCurvePrivateKey:
    private = load_pem_private_key(key.private_pem.encode(), None)
    assert isinstance(private, EllipticCurvePrivateKey)
    return private
