"""A chat host: it speaks MCP, and sends no UCP profile, idempotency key or Accept header."""


class ChatHost:
    def __init__(self, http):
        self.http = http

    async def send(self, method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        request = self.http.build_request("POST", "/mcp", json=body)
        del request.headers["Accept"]
        return await self.http.send(request)

    async def ask(self, method, **params):
        return (await self.send(method, **params)).raise_for_status().json()["result"]

    async def call(self, name, **arguments):
        result = await self.ask("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return result["structuredContent"]

    async def is_told(self, name, **arguments):
        """The words of an error that its model reads."""
        result = await self.ask("tools/call", name=name, arguments=arguments)
        assert result["isError"]
        return result["content"][0]["text"]

    async def tools(self):
        return {tool["name"]: tool for tool in (await self.ask("tools/list"))["tools"]}
