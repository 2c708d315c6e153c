"""Stand-ins for the model vendors' APIs, which refuse what the real ones are known to refuse."""

import json
from dataclasses import dataclass
from hashlib import sha256

from aiohttp import web

# What each protocol calls an answer that ended well, and one that ran out of tokens.
ENDINGS = {
    "gemini": ("STOP", "MAX_TOKENS"),
    "chat": ("stop", "length"),
    "responses": ("completed", "incomplete"),
    "messages": ("end_turn", "max_tokens"),
}
OLD_CLAUDE = "claude-haiku-4-5"


@dataclass
class CutOff:
    text: str


@dataclass
class BrokenOff:
    """A stream that ends before its last event."""

    text: str


class HungUp:
    """The connection closes before any answer, as an idle one may just when it is used."""


@dataclass
class Wait:
    """A 429 that says for how long."""

    seconds: float


class Refusal(Exception):
    pass


def refuse_if(is_wrong, why):
    if is_wrong:
        raise Refusal(why)


class Vendors:
    """Answers each request with the next step: text, a call, an HTTP status or a class above."""

    def __init__(self):
        self.steps, self.bodies, self.headers, self.refusals = [], [], [], []

    def app(self):
        app = web.Application()
        app.router.add_post("/{path:.*}", self._answer)
        return app

    async def _answer(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.headers.append(request.headers)
        protocol = next((name for name in ENDINGS if f"/{name}" in request.path), "gemini")
        check, write = PROTOCOLS[protocol]
        try:
            check(body, request.path)
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return _error(400)
        step = self.steps.pop(0)
        if isinstance(step, int):
            return _error(step)
        if isinstance(step, HungUp):
            request.transport.abort()
            return web.Response()
        if isinstance(step, Wait):
            if protocol != "gemini":
                return _error(429, {"Retry-After": str(step.seconds)})
            info = "type.googleapis.com/google.rpc.RetryInfo"
            return _error(429, details=[{"@type": info, "retryDelay": f"{step.seconds}s"}])
        made = getattr(step, "function_call", None)
        text = None if made else getattr(step, "text", step)
        whole, events = write(text, made, ENDINGS[protocol][isinstance(step, CutOff)], body)
        if not (body.get("stream") or "stream" in request.path):
            return web.json_response(whole)
        lines = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
            for event in (events[:-1] if isinstance(step, BrokenOff) else events)
        ]
        return web.Response(text="\n\n".join(lines) + "\n\n", content_type="text/event-stream")


def _error(status, headers=None, **more):
    error = {"code": status, "message": "No.", **more}
    return web.json_response({"error": error}, status=status, headers=headers)


def _check_gemini(body, path):
    config = body.get("generationConfig", {}).get("thinkingConfig", {})
    level = config.get("thinkingLevel") or config.get("thinking_level")
    refuse_if(level and "gemini-2" in path, "Thinking level is not supported for this model.")
    refuse_if(level == "MINIMAL", "Thinking level MINIMAL is not supported for this model.")
    for content in body["contents"]:
        calls = [part for part in content["parts"] if "functionCall" in part]
        refuse_if(calls and "thoughtSignature" not in calls[0], "Missing a thought_signature.")


def _gemini(text, made, ending, body):
    part = {"text": text}
    if made:
        part = {"functionCall": made.to_json_dict(), "thoughtSignature": "c2lnbmVk"}
    said = {"content": {"role": "model", "parts": [part]}}
    usage = {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10}}
    end = {"finishReason": ending}
    return {"candidates": [said | end], **usage}, [
        {"candidates": [said]},
        {"candidates": [end], **usage},
    ]


def _check_chat(body, path):
    is_current = body["model"].startswith("gpt-6")
    refuse_if(is_current and body.get("tools"), "To use function tools, use /v1/responses.")
    refuse_if(not is_current and "reasoning_effort" in body, "This model does not think.")
    _check_strict(body.get("response_format"))


def _chat(text, made, ending, body):
    message = {"content": text}
    if made:
        function = {"name": made.name, "arguments": json.dumps(made.args)}
        message = {"tool_calls": [{"index": 0, "id": "c1", "function": function}]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    usage["completion_tokens_details"] = {"reasoning_tokens": 4}
    return {"choices": [{"message": message, "finish_reason": ending}], "usage": usage}, [
        {"choices": [{"delta": message}]},
        {"choices": [{"delta": {}, "finish_reason": ending}], "usage": usage},
    ]


def _check_responses(body, path):
    effort = body.get("reasoning", {}).get("effort")
    refuse_if(effort and body["model"].startswith("gpt-4"), "Unsupported: reasoning.effort.")
    refuse_if(effort == "minimal", "Unsupported value: minimal.")
    calls, outputs = (
        [item["call_id"] for item in body["input"] if item["type"] == kind]
        for kind in ("function_call", "function_call_output")
    )
    refuse_if(calls != outputs, "No tool output found for function call.")
    _check_strict(body.get("text"))


def _check_strict(node):
    if isinstance(node, dict):
        if node.get("type") == "object":
            refuse_if(node.get("additionalProperties") is not False, "additionalProperties")
            refuse_if(set(node.get("required", ())) != set(node["properties"]), "required")
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        _check_strict(child)


def _responses(text, made, ending, body):
    item = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    begun = {"type": "response.output_text.delta", "output_index": 0, "delta": text}
    if made:
        arguments = json.dumps(made.args)
        item = {"type": "function_call", "call_id": "c1", "name": made.name, "arguments": arguments}
        begun = {"type": "response.output_item.added", "output_index": 0, "item": item}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    whole = {"id": "resp_1", "status": ending, "output": [item], "usage": usage}
    if ending == "incomplete":
        whole["incomplete_details"] = {"reason": "max_output_tokens"}
    return whole, [begun, {"type": f"response.{ending}", "response": whole}]


def _signature(body, messages):
    """Claude binds a thought to all that came before it."""
    return sha256(
        json.dumps([body.get("system"), body.get("tools"), messages]).encode()
    ).hexdigest()


def _check_messages(body, path):
    if body["model"] == OLD_CLAUDE:
        refuse_if("output_config" in body, "This model does not support the effort parameter.")
        refuse_if("thinking" in body, "Adaptive thinking is not supported on this model.")
    else:
        is_forced = body.get("tool_choice", {}).get("type") in ("tool", "any")
        refuse_if(is_forced, 'tool_choice: "tool" and "any" are not supported for this model.')
        refuse_if(body.get("thinking", {}).get("type", "adaptive") != "adaptive", "thinking.type")
    for at, message in enumerate(body["messages"]):
        if (first := message["content"][0])["type"] == "thinking":
            is_bound = first["signature"] == _signature(body, body["messages"][:at])
            refuse_if(not is_bound, "Invalid signature in thinking block.")


def _messages(text, made, ending, body):
    block = {"type": "text", "text": text}
    begun, delta = block | {"text": ""}, {"type": "text_delta", "text": text}
    if made or text.startswith("{"):
        name, given = (
            (made.name, made.args) if made else (body["tools"][0]["name"], json.loads(text))
        )
        block = {"type": "tool_use", "id": "c1", "name": name, "input": given}
        begun = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    thought = {"type": "thinking", "thinking": "", "signature": _signature(body, body["messages"])}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"role": "assistant", "model": body["model"], "content": [], "usage": usage}
    return message | {"content": [thought, block], "stop_reason": ending}, [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": thought},
        {"type": "content_block_start", "index": 1, "content_block": begun},
        {"type": "content_block_delta", "index": 1, "delta": delta},
        {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage},
    ]


PROTOCOLS = {
    "gemini": (_check_gemini, _gemini),
    "chat": (_check_chat, _chat),
    "responses": (_check_responses, _responses),
    "messages": (_check_messages, _messages),
}
