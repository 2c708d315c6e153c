"""Language models, and the limits on calling them."""
