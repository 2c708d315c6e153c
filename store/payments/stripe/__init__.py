"""Payments through Stripe, which needs the `stripe` extra."""
