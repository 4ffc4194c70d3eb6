"use strict";
// Keeps the overview fresh. It changes only the nodes that differ, so focus and selection stay.

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  let unmatched = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    // A node with an id is found wherever it is, and any other only in its place.
    const at = unmatched.findIndex((node, i) => (child.id || i === 0) && node.id === child.id && node.nodeName === child.nodeName);
    if (at < 0) {
      old.insertBefore(child, unmatched[0] ?? null);
      continue;
    }
    for (const gone of unmatched.slice(0, at)) gone.remove();
    patch(unmatched[at], child);
    unmatched = unmatched.slice(at + 1);
  }
  for (const gone of unmatched) gone.remove();
}

async function refresh() {
  if (!document.hidden) {
    const response = await fetch("/").catch(() => null);
    const markup = response?.ok && await response.text().catch(() => null);
    const page = markup && new DOMParser().parseFromString(markup, "text/html");
    const answered = Boolean(page && page.getElementById("live"));
    document.getElementById("offline").hidden = answered;
    if (answered) for (const id of ["banner", "live"]) patch(document.getElementById(id), page.getElementById(id));
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
