"""How much there is to sell."""
