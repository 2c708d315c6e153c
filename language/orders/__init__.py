"""Orders in words, for their buyers."""
