"""The agent card."""

from importlib.metadata import version

from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentExtension,
    AgentInterface,
    AgentSkill,
    APIKeySecurityScheme,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)

from constants import UCP_EXTENSION_URIS
from protocol.settings import ProtocolSettings
from protocol.ucp.capabilities import BUYER_CONSENT, CHECKOUT, DISCOUNT, FULFILLMENT
from protocol.ucp.documents.envelope import registry

REST_PREFIX = "/a2a"


def agent_card(shop_name: str, base_url: str, callers: ProtocolSettings) -> AgentCard:
    modes = ["text/plain", "application/json"]
    card = AgentCard(
        name=shop_name,
        description=f"Search the catalog of {shop_name}, fill a basket and check out.",
        version=version("shopkeeper"),
        supported_interfaces=[
            AgentInterface(url=base_url + path, protocol_binding=binding, protocol_version=number)
            for number in ("1.0", "0.3")
            for binding, path in (("JSONRPC", "/"), ("HTTP+JSON", REST_PREFIX))
        ],
        capabilities=AgentCapabilities(
            streaming=True,
            push_notifications=False,
            extensions=[_ucp_extension(*entry) for entry in UCP_EXTENSION_URIS.items()],
        ),
        default_input_modes=modes,
        default_output_modes=modes,
        skills=[
            AgentSkill(
                id="product_search",
                name="Product search",
                description="Find products by words, price and category.",
                tags=["shopping", "search"],
                examples=["show me gifts under 30"],
            ),
            AgentSkill(
                id="checkout",
                name="Checkout",
                description="Fill a basket, give delivery details, get a quote and pay.",
                tags=["shopping", "checkout", "ucp"],
                examples=["add two of the first one", '{"action": "start_payment"}'],
            ),
        ],
    )
    if callers.platforms or not callers.guests:
        key = APIKeySecurityScheme(location="header", name="X-API-Key")
        card.security_schemes["api_key"].CopyFrom(SecurityScheme(api_key_security_scheme=key))
        bearer = HTTPAuthSecurityScheme(scheme="bearer", description="The same API key.")
        card.security_schemes["bearer"].CopyFrom(SecurityScheme(http_auth_security_scheme=bearer))
    if not callers.guests:
        card.security_requirements.extend(
            SecurityRequirement(schemes={name: StringList()}) for name in ("api_key", "bearer")
        )
    return card


def _ucp_extension(ucp_version: str, uri: str) -> AgentExtension:
    names = (CHECKOUT, FULFILLMENT, DISCOUNT, BUYER_CONSENT)
    capabilities = registry({name: {"version": ucp_version} for name in names}, ucp_version)
    description = f"Checkouts and products as data parts, in UCP {ucp_version}."
    return AgentExtension(uri=uri, description=description, params={"capabilities": capabilities})
