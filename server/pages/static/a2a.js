// A small A2A 1.0 client, over JSON-RPC with the UCP extension. It knows nothing of the page.

import { Refused, newId, persistently, post } from "./network.js";

const SILENCE_MS = 75_000; // Longer than a turn, and the wait for the one before it, may take.
const INTERNAL_ERROR = -32603;

export const newMessage = (contextId, parts, messageId = newId()) => ({ role: "ROLE_USER", messageId, contextId, parts });

/**
 * Resolves to { text, data }. A lost reply is asked for again under the same messageId, which the
 * shop answers from its records, so nothing is done twice.
 */
export function send(shop, message, { onProgress, onDraft, onRetry }) {
  return persistently(() => exchange(shop, message, onProgress, onDraft), onRetry);
}

async function exchange(shop, message, onProgress, onDraft) {
  // Words are streamed. An action answers at once, even when its order goes on to wait for staff.
  const call = message.parts.some((part) => part.text)
    ? { method: "SendStreamingMessage", params: { message } }
    : { method: "SendMessage", params: { message, configuration: { returnImmediately: true } } };
  const response = await post("/", {
    headers: {
      "Content-Type": "application/json",
      "A2A-Version": "1.0",
      "A2A-Extensions": shop.extension,
      "UCP-Agent": `profile="${shop.profile}"`,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...call }),
    signal: AbortSignal.timeout(SILENCE_MS),
  });
  if (!response.ok) throw await Refused.from(response);

  let draft = "";
  for await (const { result, error } of events(response)) {
    if (error) throw new Refused(error.data && error.code !== INTERNAL_ERROR ? error.message : "");
    if (result.message) return read(result.message);
    if (result.artifactUpdate) {
      const { artifact, append } = result.artifactUpdate;
      onDraft((draft = (append ? draft : "") + read(artifact).text));
      continue;
    }
    const { state, message: said } = (result.task ?? result.statusUpdate).status;
    if (state === "TASK_STATE_FAILED") throw new Refused(read(said).text);
    if (state !== "TASK_STATE_WORKING" || call.method === "SendMessage") return read(said);
    if (said) onProgress(read(said));
  }
  throw new Error("The stream ended before the reply.");
}

async function* events(response) {
  if (!response.headers.get("Content-Type").startsWith("text/event-stream")) {
    yield await response.json();
    return;
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}

function read({ parts }) {
  return {
    text: parts.map((part) => part.text ?? "").join(""),
    data: Object.assign({}, ...parts.map((part) => part.data)),
  };
}
