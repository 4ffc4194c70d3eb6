"use strict";
// The directory of publishers. Text from a site enters the page only as text nodes.

const PAGE_SIZE = 50;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const number = new Intl.NumberFormat("en").format;

// Characters that are invisible, or reorder their neighbours, are spelled out.
const visible = (text) => text.replace(/[^\P{C}\n]/gu, (c) => `\\u${c.codePointAt(0).toString(16).padStart(4, "0")}`);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

const view = { order: data.domains.map((_, i) => i), matches: [], start: 0 };
let haystack;

function sortBy(button) {
  const heading = button.parentElement;
  const column = button.dataset.sort;
  const current = heading.getAttribute("aria-sort");
  const descending = current ? current === "ascending" : column === "entries";
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const values = column === "ranks" ? data.ranks.map((rank) => rank || Infinity) : data[column];
  const sign = descending ? -1 : 1;
  view.order.sort((a, b) => (values[a] < values[b] ? -sign : values[a] > values[b] ? sign : a - b));
  search();
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) haystack ??= data.domains.map((domain, i) => `${domain} ${data.routes[i]} ${data.origins[i]}`);
  view.matches = view.order.filter((i) => words.every((word) => haystack[i].includes(word)));
  showPage(0);
}

function showPage(start) {
  const total = view.matches.length;
  const end = Math.min(start + PAGE_SIZE, total);
  view.start = start;
  byId("directory").tBodies[0].replaceChildren(...view.matches.slice(start, end).map(publisherRow));
  byId("matches").textContent = total ? `${number(start + 1)} to ${number(end)} of ${number(total)}` : "No publisher matches.";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === total;
}

function turnPage(pages) {
  showPage(view.start + pages * PAGE_SIZE);
  byId("publishers").scrollIntoView();
}

function publisherRow(i) {
  return element("tr", {},
    element("th", { scope: "row" }, element("button", { onclick: () => showEvidence(i) }, data.domains[i])),
    element("td", { className: "number rank" }, data.ranks[i] ? number(data.ranks[i]) : ""),
    element("td", { className: "number" }, number(data.entries[i])),
    element("td", {}, ...data.routes[i].split(" ").map((route) => element("span", { className: "tag" }, route))),
    element("td", { className: "origin" }, data.origins[i]));
}

async function unpack(chunks, i) {
  const chunk = chunks?.[Math.floor(i / data.chunkSize)];
  if (!chunk) return undefined;
  const bytes = Uint8Array.from(atob(chunk.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  const values = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  return values[i % data.chunkSize];
}

const link = (url) => (/^https?:\/\//i.test(url) ? element("a", { href: url, rel: "noopener nofollow", target: "_blank" }, url) : url);
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const row = (label, ...lines) =>
  element("tr", {}, element("td", {}, label), element("td", {}, ...lines.map((line) => element("div", {}, line))));
const titled = (title, rows) => [element("h3", {}, title), element("table", {}, element("tbody", {}, ...rows))];

function sourceRow(source) {
  return row(source.route, link(source.url),
    joined(
      source.registry ? "a registry" : `${number(source.entries)} ${source.entries === 1 ? "entry" : "entries"}`,
      source.via && `by ${source.via}`, source.relation && `rel="${source.relation}"`,
      source.forwarded ? "redirected to another site" : source.off_site && "on another site", source.plain_http && "over plain HTTP"),
    `SHA-256 ${source.sha256}`);
}

const stepsRow = ({ label, steps }) => row(label, element("ol", {}, ...steps.map((step) => element("li", {}, step.text))));

async function showEvidence(i) {
  const [detail, observation] = await Promise.all([unpack(data.details, i), unpack(data.observations, i)]);
  const validity = { passed: "valid", failed: "not valid" }[detail.valid] ?? "validity not measured";
  const parts = [
    element("p", { className: "note" }, joined(
      `Probed ${detail.probed_at}`, validity, detail.origin !== "own" && `${detail.origin}: counted under ${detail.owner}`,
      detail.unknown_routes && `not seen: ${detail.unknown_routes.join(", ")}`)),
    ...titled("Documents found", detail.sources.map(sourceRow)),
  ];
  if (detail.identifiers.length) {
    const some = detail.identifiers.length < detail.entries;
    parts.push(element("h3", {}, some ? `${detail.identifiers.length} of ${number(detail.entries)} entries` : "Entries"),
      element("ul", {}, ...detail.identifiers.map((name) => element("li", {}, element("code", {}, name)))));
  }
  if (observation) {
    parts.push(...observation.tries.flatMap(({ title, rows = [] }) => titled(title, rows.map(stepsRow))),
      element("details", {}, element("summary", {}, "The whole record, as JSON"), element("pre", {}, JSON.stringify(observation.record, null, 2))));
  }
  byId("evidence-title").textContent = visible(detail.domain);
  byId("history")?.setAttribute("href", byId("history").dataset.base + encodeURIComponent(detail.domain));
  byId("evidence-body").replaceChildren(...parts);
  byId("evidence").showModal();
  byId("evidence").scrollTop = 0;
}

for (const button of document.querySelectorAll("[data-sort]")) button.onclick = () => sortBy(button);
byId("search").oninput = search;
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("close").onclick = () => byId("evidence").close();
byId("directory").classList.toggle("unranked", !data.ranks.some(Boolean));
sortBy(document.querySelector('[data-sort="entries"]'));
