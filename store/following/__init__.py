"""Following what happens to payments at the provider, without the shop."""
