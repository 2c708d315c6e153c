"""Finding what must be on record in a model's words, before a shopper sees them."""
