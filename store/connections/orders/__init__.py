"""Orders that live in a connected shop."""
