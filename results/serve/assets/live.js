"use strict";
const live = document.getElementById("live");
const offline = document.getElementById("offline");
let shown;

async function refresh() {
  if (!document.hidden) {
    const response = await fetch("/runs").catch(() => null);
    const markup = response?.ok && await response.text().catch(() => null);
    offline.hidden = Boolean(markup);
    // The server escapes this as it does the page. Leaving it alone keeps focus and selection.
    if (markup && markup !== shown) live.innerHTML = shown = markup;
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
