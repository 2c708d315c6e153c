"""From a basket to a quote: discounts, shipping and tax."""
