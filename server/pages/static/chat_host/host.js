// MCP Apps: JSON-RPC with the chat host, over postMessage.

const PROTOCOL_VERSION = "2026-01-26";

const awaited = new Map();
let lastRequestId = 0;

const sendToHost = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

export function askHost(method, params) {
  return new Promise((resolve, reject) => {
    awaited.set(++lastRequestId, { resolve, reject });
    sendToHost({ id: lastRequestId, method, params });
  });
}

/** `listeners` are by the notification's name, without its "ui/notifications/". */
export async function joinHost(listeners) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (!method) {
      if (error) awaited.get(id)?.reject(new Error(error.message));
      else awaited.get(id)?.resolve(result);
      awaited.delete(id);
    } else if (id === undefined) listeners[method.replace("ui/notifications/", "")]?.(params ?? {});
    else if (["ping", "ui/resource-teardown"].includes(method)) sendToHost({ id, result: {} });
    else sendToHost({ id, error: { code: -32601, message: "Method not found" } });
  });
  const { hostContext } = await askHost("ui/initialize", {
    appInfo: { name: "shopkeeper", version: "1" },
    appCapabilities: { availableDisplayModes: ["inline"] },
    protocolVersion: PROTOCOL_VERSION,
  });
  listeners["host-context-changed"](hostContext ?? {});
  sendToHost({ method: "ui/notifications/initialized", params: {} });
  new ResizeObserver(() => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    sendToHost({ method: "ui/notifications/size-changed", params: { height } });
  }).observe(document.body);
}
