"""The store's records as UCP documents."""
