"""Checkouts and carts, up to the moment that payment starts."""
