// All that the browser keeps: the conversation's id, and when it was last used.
// A frame may not be allowed to store anything, so the page around it keeps a copy (embed.js).

import { newId } from "./network.js";
import { config } from "./shop.js";

const STORED_AS = `shopkeeper.chat:${config.name}`; // The demo and a real shop may share an address.
const KEPT_MS = 24 * 3600 * 1000;
const isEmbedded = self !== top && new URLSearchParams(location.search).has("embedded");

let hostOrigin, keptByHost, contextId;

function stored() {
  try {
    const { contextId, savedAt } = JSON.parse(keptByHost ?? localStorage.getItem(STORED_AS));
    return Date.now() - savedAt < KEPT_MS ? contextId : null;
  } catch {
    return null; // A first visit, or a browser that stores nothing.
  }
}

function keep(contextId) {
  const kept = JSON.stringify({ contextId, savedAt: Date.now() });
  if (isEmbedded) parent.postMessage({ keep: (keptByHost = kept) }, hostOrigin);
  try {
    localStorage.setItem(STORED_AS, kept);
  } catch {
    // The chat still works, until a reload.
  }
}

/** Whether another tab has started over. This one follows it, and never brings the old id back. */
function isReplaced() {
  const hasChanged = Boolean(contextId) && (stored() ?? contextId) !== contextId;
  if (hasChanged) location.reload();
  return hasChanged;
}

/** Resolves once `conversationId` can be called. */
export async function recall() {
  if (isEmbedded) {
    await new Promise((resolve) => {
      addEventListener("message", ({ source, origin, data }) => {
        if (source !== parent || data?.kept === undefined) return;
        [hostOrigin, keptByHost] = [origin, data.kept];
        isReplaced();
        resolve();
      });
      parent.postMessage({ recall: true }, "*"); // Only the shop's listed origins can frame it.
    });
  } else {
    addEventListener("storage", isReplaced);
  }
  keep((contextId = stored() ?? newId()));
}

/** Each use keeps the conversation for another day. */
export function conversationId() {
  if (!isReplaced()) keep(contextId);
  return contextId;
}

export function startOver() {
  keep(newId());
  location.reload();
}
