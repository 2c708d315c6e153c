"""Every GraphQL document that is sent.

A query without a token, and any Admin query, may cost 1,000 points: about one for each object that
it could return. The page sizes stay under that.
"""

VERSION = "2026-10"
PRODUCTS_PER_PAGE = 13

_MORE = "pageInfo { hasNextPage endCursor }"
_MONEY = "{ amount currencyCode }"
_PAID = f"{{ presentmentMoney {_MONEY} }}"

# Storefront

SHOP = """
query Shop {
  shop { name }
  localization { country { isoCode currency { isoCode } } }
}"""


def _variants(has_token: bool) -> str:
    return f"""
    fragment Variants on ProductVariantConnection {{
      {_MORE}
      nodes {{
        id sku barcode requiresShipping availableForSale currentlyNotInStock
        {"quantityAvailable" if has_token else ""}
        price {_MONEY}
        compareAtPrice {_MONEY}
        image {{ url }}
        selectedOptions {{ name value }}
      }}
    }}"""


def _product(has_token: bool) -> str:
    return f"""
    fragment Listed on Product {{
      id title descriptionHtml vendor productType onlineStoreUrl requiresSellingPlan updatedAt
      {"tags" if has_token else ""}
      category {{ name ancestors {{ id name }} }}
      images(first: 10) {{ nodes {{ url }} }}
      variants(first: 10) {{ ...Variants }}
    }} {_variants(has_token)}"""


def products(has_token: bool) -> str:
    return f"""
    query Products($country: CountryCode!, $query: String, $after: String)
    @inContext(country: $country) {{
      products(first: {PRODUCTS_PER_PAGE}, after: $after, query: $query, sortKey: UPDATED_AT) {{
        {_MORE}
        nodes {{ ...Listed }}
      }}
    }} {_product(has_token)}"""


def products_by_id(has_token: bool) -> str:
    return f"""
    query ProductsById($country: CountryCode!, $ids: [ID!]!) @inContext(country: $country) {{
      nodes(ids: $ids) {{ ...Listed }}
    }} {_product(has_token)}"""


def more_variants(has_token: bool) -> str:
    return f"""
    query MoreVariants($country: CountryCode!, $id: ID!, $after: String)
    @inContext(country: $country) {{
      product(id: $id) {{ variants(first: 180, after: $after) {{ ...Variants }} }}
    }} {_variants(has_token)}"""


CART = f"""
mutation Cart($country: CountryCode!, $input: CartInput!) @inContext(country: $country) {{
  cartCreate(input: $input) {{
    userErrors {{ code field message }}
    warnings {{ code message }}
    cart {{
      checkoutUrl
      discountCodes {{ code applicable }}
      lines(first: 120) {{
        {_MORE}
        nodes {{
          quantity
          merchandise {{ ... on ProductVariant {{ id }} }}
          cost {{ subtotalAmount {_MONEY} }}
          discountAllocations(lineLevelOnly: false) {{
            targetType
            discountedAmount {_MONEY}
            ... on CartCodeDiscountAllocation {{ code }}
            ... on CartAutomaticDiscountAllocation {{ title }}
            ... on CartCustomDiscountAllocation {{ title }}
          }}
        }}
      }}
    }}
  }}
}}"""

# Admin

SCOPES = "query Scopes { currentAppInstallation { accessScopes { handle } } }"

CHANGED_ORDERS = f"""
query ChangedOrders($query: String!, $after: String) {{
  orders(first: 100, after: $after, query: $query, sortKey: UPDATED_AT) {{
    {_MORE}
    nodes {{ legacyResourceId customAttributes {{ key value }} }}
  }}
}}"""

ORDER = f"""
query Order($id: ID!) {{
  order(id: $id) {{
    name test cancelledAt displayFinancialStatus presentmentCurrencyCode taxesIncluded discountCodes
    customAttributes {{ key value }}
    totalPriceSet {_PAID}
    totalTaxSet {_PAID}
    shippingLine {{ title discountedPriceSet {_PAID} }}
    fulfillments(first: 100) {{ id status trackingInfo {{ company number url }} }}
    refunds(first: 100) {{ id totalRefundedSet {_PAID} }}
  }}
}}"""

# Apart from ORDER, since Shopify refuses personal data to some apps, and orders must still follow.
PAYER = "query Payer($id: ID!) { order(id: $id) { email } }"

ORDER_LINES = f"""
query OrderLines($id: ID!, $after: String) {{
  order(id: $id) {{
    lineItems(first: 50, after: $after) {{
      {_MORE}
      nodes {{
        id name sku quantity requiresShipping
        variant {{ id }}
        image {{ url }}
        originalTotalSet {_PAID}
        discountAllocations {{ allocatedAmountSet {_PAID} }}
      }}
    }}
  }}
}}"""

PARCEL_LINES = f"""
query ParcelLines($id: ID!, $after: String) {{
  fulfillment(id: $id) {{
    fulfillmentLineItems(first: 100, after: $after) {{
      {_MORE}
      nodes {{ quantity lineItem {{ id }} }}
    }}
  }}
}}"""
