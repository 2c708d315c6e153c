"""The Universal Commerce Protocol: negotiation, requests and documents."""
