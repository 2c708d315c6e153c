"""The shop's own UCP profile, in each version."""

from collections.abc import Iterable

from constants import AGENT_CARD_PATH, UCP_PROFILE_PATH
from protocol import Json
from protocol.ucp.capabilities import offered_in
from protocol.ucp.documents.envelope import add_handlers, registry
from protocol.ucp.documents.shapes import ProfileDocument
from protocol.ucp.terms import Terms
from protocol.ucp.versions import DIALECTS, NATIVE, VERSIONS
from store.payments.provider import Handler

REST_PATH = "/ucp"
MCP_PATH = "/mcp"


def business_profile(
    terms: Terms, handlers: Iterable[Handler], keys: Iterable[Json] = ()
) -> ProfileDocument:
    """`keys` are public JWKs."""
    ucp: Json = {
        "version": terms.version,
        "services": {"dev.ucp.shopping": _services(terms)},
        "capabilities": registry(capability_entries(terms.version), terms.version),
    }
    profile: ProfileDocument = {"ucp": ucp}
    profile[terms.dialect.keys_member] = published = list(keys)
    if terms.version == NATIVE:
        ucp["supported_versions"] = {v: terms.link(f"{UCP_PROFILE_PATH}/{v}") for v in VERSIONS[1:]}
        # Platforms of every version look in this one, the root profile, for a webhook's key.
        for dialect in DIALECTS.values():
            profile[dialect.keys_member] = published
    add_handlers(profile, handlers, terms)
    return profile


def capability_entries(version: str) -> dict[str, Json]:
    offers, entries = offered_in(version), dict[str, Json]()
    for name, offer in offers.items():
        entries[name] = {
            "version": version,
            "spec": f"https://ucp.dev/{version}/specification/{offer.page}",
            "schema": f"https://ucp.dev/{version}/schemas/shopping/{offer.schema}.json",
        }
        if parents := [parent for parent in offer.extends if parent in offers]:
            entries[name]["extends"] = parents if len(parents) > 1 else parents[0]
    return entries


def handler_schema(handler: Handler) -> Json:
    """What a handler's `spec` and `config_schema` links lead to in 2026-01-11."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": handler.name,
        "description": handler.description,
        "type": "object",
        "required": list(handler.config),
    }


def _services(terms: Terms) -> Json | list[Json]:
    folder = f"https://ucp.dev/{terms.version}/services/shopping"
    openapi = terms.dialect.openapi_file
    # REST comes first, since some platforms take the first entry.
    transports = {"rest": {"endpoint": terms.link(REST_PATH), "schema": f"{folder}/{openapi}"}}
    if terms.dialect.has_mcp:
        transports["mcp"] = {
            "endpoint": terms.link(MCP_PATH),
            "schema": f"{folder}/mcp.openrpc.json",
        }
    transports["a2a"] = {"endpoint": terms.link(AGENT_CARD_PATH)}
    about = {
        "version": terms.version,
        "spec": f"https://ucp.dev/{terms.version}/specification/overview",
    }
    if not terms.dialect.has_registries:
        return about | transports
    return [about | {"transport": name} | entry for name, entry in transports.items()]
