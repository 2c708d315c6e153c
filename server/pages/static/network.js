// Every request carries a key, so the answer to a lost reply is always to send it again.

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 8000;
const GATEWAY_FAULTS = [502, 503, 504];

/** The shop answered, and asking again at once would not help. The message may be empty. */
export class Refused extends Error {
  static async from(response) {
    const { content } = response.status < 500 ? await response.json().catch(() => ({})) : {};
    return new Refused(content);
  }
}

/** 128 random bits. crypto.randomUUID is missing from pages served over plain HTTP. */
export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function post(url, options) {
  const response = await fetch(url, { method: "POST", ...options });
  if (GATEWAY_FAULTS.includes(response.status)) throw new Error(`HTTP ${response.status}`);
  return response;
}

/** Try until the shop answers. Giving up would leave it unknown whether the request took effect. */
export async function persistently(attempt, onRetry) {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refused) throw error;
      onRetry();
      const waiting = new AbortController();
      await new Promise((resolve) => {
        setTimeout(resolve, pause);
        addEventListener("online", resolve, { signal: waiting.signal });
      });
      waiting.abort();
    }
  }
}

/** A function that runs tasks one at a time, in the order given. */
export function newQueue() {
  let last = Promise.resolve();
  return (task) => {
    const done = last.then(task);
    last = done.catch(() => {}); // Its caller hears of a failure.
    return done;
  };
}
