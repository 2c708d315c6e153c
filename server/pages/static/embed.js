// Puts the chat on a merchant's page: <script src="https://SHOP/static/embed.js" defer></script>
// The chat runs in a frame on the shop's origin. This page keeps its conversation's id, since
// browsers may not let a frame from another site store anything.
(() => {
  const script = document.currentScript;
  const shop = new URL(script.src).origin;
  const label = script.dataset.label || "Shop by chat";
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const styles = ["theme.css", "embed.css"].map((file) =>
    make("link", { rel: "stylesheet", href: new URL(file, script.src) }),
  );
  const frame = make("iframe", { title: label, hidden: true });
  const launcher = make("button", { textContent: label, ariaExpanded: "false", hidden: true });
  styles[1].onload = () => (launcher.hidden = false);

  launcher.onclick = () => {
    frame.src ||= `${shop}/?embedded`;
    frame.hidden = !frame.hidden;
    launcher.ariaExpanded = String(!frame.hidden);
    launcher.textContent = frame.hidden ? label : script.dataset.close || "Close";
  };

  const storedAs = `shopkeeper.chat:${shop}`;
  let kept = null; // Until the next page, if this site may store nothing either.
  function tell() {
    try {
      kept = localStorage.getItem(storedAs);
    } catch {}
    if (frame.src) frame.contentWindow.postMessage({ kept }, shop);
  }
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== shop) return;
    if (data.recall) return tell();
    kept = data.keep;
    try {
      localStorage.setItem(storedAs, kept);
    } catch {}
  });
  addEventListener("storage", ({ key }) => key === storedAs && tell());
  addEventListener("pageshow", tell);

  const host = make("div");
  host.attachShadow({ mode: "open" }).append(...styles, launcher, frame);
  const attach = () => document.body.append(host);
  if (document.body) attach();
  else addEventListener("DOMContentLoaded", attach);
})();
