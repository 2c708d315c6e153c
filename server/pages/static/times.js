// The server writes times in UTC. This shows them in the reader's own zone.
const { lang } = document.documentElement;
const isReadersOwn = lang === "en" || navigator.language.startsWith(lang);
const format = new Intl.DateTimeFormat(isReadersOwn ? undefined : lang, { dateStyle: "medium", timeStyle: "short" });
for (const time of document.querySelectorAll("time")) {
  time.title = time.textContent;
  time.textContent = format.format(new Date(time.dateTime));
}
