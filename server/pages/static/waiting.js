const EVERY_MS = 2000;

/**
 * Ask a checkout for its status until the returned function is called. `onChange` is called
 * while the status is not `expected`, so a change that it fails to act on comes again.
 */
export function watch(statusUrl, expected, onChange) {
  let isStopped = false;
  async function ask() {
    if (isStopped) return;
    try {
      const response = document.hidden ? null : await fetch(statusUrl);
      const { status } = response?.ok ? await response.json() : {};
      if (status && status !== expected && !isStopped) await onChange();
    } catch {
      // Offline, or the shop is restarting. The next try will tell.
    }
    setTimeout(ask, EVERY_MS);
  }
  setTimeout(ask, EVERY_MS);
  return () => (isStopped = true);
}
