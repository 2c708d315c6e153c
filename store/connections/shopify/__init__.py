"""Shopify, through its Storefront and Admin GraphQL APIs."""
