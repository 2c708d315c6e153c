// What the page was told about the shop, and the few words that the scripts say by themselves.

export const config = JSON.parse(document.getElementById("config").textContent);
export const words = config.words;
