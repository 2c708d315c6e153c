"""The server's background work: email, webhooks and the feed."""
