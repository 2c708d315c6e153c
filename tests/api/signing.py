"""RFC 9421 as UCP describes it, written out so that the shop's library is checked against it."""

import hashlib
import re
from base64 import b64decode, b64encode

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from jwt.algorithms import ECAlgorithm, OKPAlgorithm

_ES256 = ec.ECDSA(hashes.SHA256())
_CURVES = {"ES256": (ec.SECP256R1(), _ES256), "ES384": (ec.SECP384R1(), ec.ECDSA(hashes.SHA384()))}
_FIELDS = ("ucp-agent", "idempotency-key", "signature-agent", "content-digest", "content-type")
_OWN_MEMBER = {"signature-agent": '"signature-agent";key="sig1"'}


def _digest(body):
    return f"sha-256=:{b64encode(hashlib.sha256(body).digest()).decode()}:"


def _component(name):
    return _OWN_MEMBER.get(name, f'"{name}"')


def _base(request, names, parameters):
    derived = {
        "@method": request.method,
        "@authority": request.headers["host"],
        "@path": request.url.path,
        "signature-agent": request.headers.get("signature-agent", "").removeprefix("sig1="),
    }
    rows = [f"{_component(name)}: {derived.get(name) or request.headers[name]}" for name in names]
    return "\n".join([*rows, f'"@signature-params": {parameters}']).encode()


class Key:
    def __init__(self, kid, algorithm="ES256"):
        curve, self._ecdsa = _CURVES.get(algorithm, (None, None))
        private = ec.generate_private_key(curve) if curve else ed25519.Ed25519PrivateKey.generate()
        jwk = (ECAlgorithm if curve else OKPAlgorithm).to_jwk(private.public_key(), as_dict=True)
        self.kid, self._private, self.jwk = kid, private, jwk | {"kid": kid, "alg": algorithm}

    def _signature(self, base):
        if not self._ecdsa:
            return self._private.sign(base)
        pair = utils.decode_dss_signature(self._private.sign(base, self._ecdsa))
        return b"".join(number.to_bytes(self._private.key_size // 8) for number in pair)

    def sign(self, request, without=(), label="sig1"):
        if request.content:
            request.headers["content-digest"] = _digest(request.content)
        sent = (name for name in _FIELDS if name in request.headers)
        names = [name for name in ("@method", "@authority", "@path", *sent) if name not in without]
        quoted = " ".join(map(_component, names))
        parameters = f'({quoted});keyid="{self.kid}"'
        raw = self._signature(_base(request, names, parameters))
        members = {"signature-input": parameters, "signature": f":{b64encode(raw).decode()}:"}
        for name, value in members.items():
            earlier = request.headers.get(name)
            request.headers[name] = ", ".join(filter(None, (earlier, f"{label}={value}")))


def verified_key_id(request, jwks):
    """Raises unless the webhook is signed, over all that matters, by one of these keys."""
    parameters = request.headers["signature-input"].removeprefix("sig1=")
    names = re.findall(r'"([^"]+)"', parameters.partition(")")[0])
    fields = {"ucp-agent", "content-digest", "content-type", "webhook-id", "webhook-timestamp"}
    assert set(names) == {"@method", "@authority", "@path"} | fields
    assert "alg=" not in parameters
    assert request.headers["content-digest"] == _digest(request.content)
    [jwk] = [jwk for jwk in jwks if f'keyid="{jwk["kid"]}"' in parameters]
    raw = b64decode(request.headers["signature"].removeprefix("sig1=").strip(":"))
    der = utils.encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))
    ECAlgorithm.from_jwk(jwk).verify(der, _base(request, names, parameters), _ES256)
    return jwk["kid"]
