"""UCP over REST and MCP: each operation is declared once and served on both."""
