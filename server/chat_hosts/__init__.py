"""Chat hosts, such as ChatGPT and Claude: MCP callers that know nothing of UCP."""
