"""Names that more than one package, or a client, depends on."""

# ADK session state. `temp:` keys last one turn and are never stored.
ADK_USER_CHECKOUT_ID = "user:checkout_id"
ADK_TURN_STATE = "temp:turn"
ADK_HISTORY_STATE = "history"
ADK_SEARCH_RESULTS_STATE = "search_results"
ADK_EARLIER_LISTS_STATE = "earlier_lists"
ADK_NEXT_PAGE_STATE = "next_page"
ADK_LANGUAGE_STATE = "language"
ADK_KEPT_STATE = "shopper"
ADK_PROPOSAL_STATE = "proposal"
ADK_FINGERPRINT_STATE = "fingerprint"  # Of the checkout in the last reply that had one.
ADK_ORDERS_STATE = "orders"
ADK_PERSON_STATE = "asked_for_person"

# Keys of A2A data parts.
PRODUCT_RESULTS_KEY = "a2a.product_results"
LIKELY_PRODUCTS_KEY = "a2a.likely_products"
BASKET_PROPOSAL_KEY = "a2a.basket_proposal"
REMEMBERED_KEY = "a2a.remembered"
SEARCH_SUGGESTIONS_KEY = "a2a.search_suggestions"
SOURCES_KEY = "a2a.sources"
ORDERS_KEY = "a2a.orders"
ORDER_CHANGES_KEY = "a2a.order_changes"
PERSON_KEY = "a2a.person"
UCP_CHECKOUT_KEY = "a2a.ucp.checkout"
UCP_ERROR_KEY = "a2a.ucp.error"
UCP_PAYMENT_KEY = "a2a.ucp.checkout.payment"
UCP_PAYMENT_DATA_KEY = "a2a.ucp.checkout.payment_data"  # Its name in UCP 2026-01-11.

# In the metadata of a reply's text part.
AUTHORS_KEY = "a2a.authors"

UCP_AGENT_HEADER = "UCP-Agent"
UCP_PROFILE_PATH = "/.well-known/ucp"
AGENT_CARD_PATH = "/.well-known/agent-card.json"
DEFAULT_PORT = 10999

# The A2A extension for each UCP version, newest first.
UCP_EXTENSION_URIS = {
    "2026-08-25": "https://ucp.dev/2026-08-25/specification/reference",
    "2026-04-08": "https://ucp.dev/2026-04-08/specification/reference",
    "2026-01-23": "https://ucp.dev/2026-01-23/specification/reference",
    "2026-01-11": "https://ucp.dev/specification/reference?v=2026-01-11",
}
