"""What the merchant sets for the store, and how settings are loaded."""
