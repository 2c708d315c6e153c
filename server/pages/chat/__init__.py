"""The storefront: its conversation, product cards and help with orders."""
