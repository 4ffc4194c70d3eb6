"use strict";
// The directory of publishers. Text from a site enters the page only as text nodes.

const PAGE_SIZE = 50;
const OTHERS_SHOWN = 20;
const OTHERS_ABOVE_PUBLISHERS = 3;
// A longer table takes a browser minutes to lay out on paper, so beyond this only the names are printed.
const PRINTED_ROWS = 5000;
const ORIGINS = { own: "its own", redirect: "another site’s, by redirect", template: "a shared template", copy: "a copy of another site’s" };
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
for (const column of ["domains", "ranks", "entries", "routes", "origins"]) data[column] ??= [];
const number = new Intl.NumberFormat("en").format;

// Characters that are invisible, or reorder their neighbours, are spelled out.
const visible = (text) => text.replace(/[^\P{C}\n]/gu, (c) => `\\u${c.codePointAt(0).toString(16).padStart(4, "0")}`);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

const unicode = new Map(Object.entries(data.unicode));
const routeWords = (i) => data.routes[i].split(" ").map((route) => data.routeWords[route]);
const view = { order: data.domains.map((_, i) => i), sort: "", matches: [], start: 0, site: null };
let haystack, otherSites;

async function unpack(chunk) {
  const bytes = Uint8Array.from(atob(chunk.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function unpackPublisher(chunks, i) {
  const chunk = chunks?.[Math.floor(i / data.chunkSize)];
  return chunk && (await unpack(chunk))[i % data.chunkSize];
}

// Sorting, searching and paging.

// A sort is a column's name, with "-" before it for descending order.
function sortBy(sort) {
  const sign = sort.startsWith("-") ? -1 : 1;
  const column = sort.replace("-", "");
  const buttons = [...document.querySelectorAll("[data-sort]")];
  if (!buttons.some((button) => button.dataset.sort === column)) return sortBy("-entries");
  if (sort === view.sort) return;
  for (const { dataset, parentElement: heading } of buttons) {
    if (dataset.sort === column) heading.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    else heading.removeAttribute("aria-sort");
  }
  const values = column === "ranks" ? data.ranks.map((rank) => rank || Infinity) : data[column];
  view.order.sort((a, b) => (values[a] < values[b] ? -sign : values[a] > values[b] ? sign : a - b));
  view.sort = sort;
}

// nameIn takes the site's name out of a URL, an e-mail address or a name with www before it.
function nameIn(word) {
  let name = word.replace(/^[<("“'‘]+|[>)"”'’,;]+$/g, "").replace(/^([a-z]+:)?\/\//, "").replace(/[/?#\\].*/, "").replace(/.*@/, "").replace(/:\d*$/, "");
  try {
    name = decodeURIComponent(name).toLowerCase();
  } catch {
    // A stray % is searched for as it stands.
  }
  return name.replace(/^www\.(?=.)/, "").replace(/(?<=\..+)\.$/, "") || word;
}

const searchWords = () => byId("search").value.normalize("NFKC").replaceAll("。", ".").toLowerCase().split(/\s+/).filter(Boolean).map(nameIn);
// parentsOf gives b.test for a.b.test, where a.b.test itself may not be listed.
const parentsOf = (name) => name.split(".").map((_, i, labels) => labels.slice(i).join(".")).slice(1, -1);
const isOneOf = (names, ...forms) => forms.some((form) => form && names.includes(form.replace(/^www\./, "")));

function search(start = 0) {
  const words = searchWords();
  view.matches = view.order;
  if (words.length) {
    haystack ??= data.domains.map((domain, i) => `${domain} ${unicode.get(domain) ?? ""} ${data.routes[i]} ${routeWords(i).join(" ").toLowerCase()} ${data.origins[i]}`);
    const named = (names) => view.order.filter((i) => isOneOf(names, data.domains[i], unicode.get(data.domains[i])));
    const exact = words.length === 1 ? named(words) : [];
    const partial = view.order.filter((i) => words.every((word) => haystack[i].includes(word)));
    view.matches = [...new Set([...exact, ...partial, ...(words.length === 1 && !exact.length ? named(parentsOf(words[0])) : [])])];
  }
  showPage(start < view.matches.length ? start : 0);
  showOthers(words);
}

// showOthers says what was found at the matching sites that are not among the list's publishers.
async function showOthers(words) {
  const box = byId("others");
  const query = byId("search").value;
  box.replaceChildren();
  box.ariaBusy = String(words.length > 0);
  if (!words.length) return;
  otherSites ??= Promise.all((data.others.chunks ?? []).map(unpack)).then((chunks) =>
    chunks.flat().map(({ verdict, lines }) => ({ verdict, lines: lines.trimEnd().split("\n") })));
  const groups = await otherSites;
  if (query !== byId("search").value) return;
  const [exact, partial, parents] = [[], [], []];
  const above = words.length === 1 ? parentsOf(words[0]) : [];
  for (const { verdict, lines } of groups) {
    for (const line of lines) {
      if (words.every((word) => line.includes(word))) (isOneOf(words, ...line.split(" ")) ? exact : partial).push({ line, verdict });
      else if (above.some((name) => line.includes(name)) && isOneOf(above, ...line.split(" "))) parents.push({ line, verdict });
    }
  }
  const first = data.domains[view.matches[0]];
  const publishes = isOneOf(words, first, unicode.get(first));
  const found = publishes ? exact : [...exact, ...(exact.length ? [] : parents), ...partial];
  const room = first ? OTHERS_ABOVE_PUBLISHERS : OTHERS_SHOWN;
  const lines = found.slice(0, room).map(({ line, verdict }) =>
    element("p", {}, element("b", {}, line.replace(/ (.*)/, " ($1)")), ` — ${verdict}.`));
  const note = (text) => lines.push(element("p", { className: "note" }, text));
  if (found.length > room) note(`And ${number(found.length - room)} more. Type more of the name.`);
  if (!publishes && !exact.length) {
    if (data.others.gap) note(data.others.gap);
    else if (!found.length && !first) note(data.others.noMatch);
    else if (above.length) note(`${words[0]} itself is not on the list.`);
  }
  box.replaceChildren(...lines);
  box.ariaBusy = "false";
}

function showPage(start) {
  const total = view.matches.length;
  const end = Math.min(start + PAGE_SIZE, total);
  view.start = start;
  byId("directory").hidden = !total;
  byId("directory").tBodies[0].replaceChildren(...view.matches.slice(start, end).map(publisherRow));
  byId("matches").textContent = total ? `${number(start + 1)} to ${number(end)} of ${number(total)}` : "";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === total;
}

// The button that was pressed goes out of view, and may be disabled, so the focus moves to the first new row.
function turnPage(pages) {
  showPage(view.start + pages * PAGE_SIZE);
  remember();
  byId("matches").scrollIntoView();
  byId("directory").querySelector("tbody button").focus();
}

function publisherRow(i) {
  const domain = data.domains[i];
  return element("tr", {},
    element("th", { scope: "row" }, element("button", { onclick: () => openSite(domain) }, domain),
      ...(unicode.has(domain) ? [element("small", {}, unicode.get(domain))] : [])),
    element("td", { className: "number rank" }, data.ranks[i] ? number(data.ranks[i]) : ""),
    element("td", { className: "number" }, number(data.entries[i])),
    element("td", {}, ...routeWords(i).map((route) => element("span", { className: "tag" }, route))),
    element("td", { className: "origin" }, ORIGINS[data.origins[i]]));
}

// The address holds the view, so that a link shows the same, and Back closes the evidence.

function address(site) {
  const fields = { site, q: byId("search").value, sort: view.sort !== "-entries" && view.sort, page: view.start && view.start / PAGE_SIZE + 1 };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString() || "publishers"}`;
}

const remember = () => history.replaceState(null, "", address());

function openSite(domain) {
  if (view.site) return;
  remember();
  history.pushState("opened here", "", address(domain));
  showEvidence(domain);
}

function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const site = fields.get("site");
  const publishes = data.domains.includes(site);
  const holdsView = ["site", "q", "sort", "page"].some((name) => fields.has(name));
  const closed = view.site;
  view.site = null;
  byId("evidence").close();
  if (holdsView || !view.sort) {
    byId("search").value = (site && !publishes ? site : fields.get("q")) ?? "";
    sortBy(fields.get("sort") ?? "");
    search(Math.max(0, (parseInt(fields.get("page"), 10) || 1) - 1) * PAGE_SIZE);
    if (holdsView && !closed) byId("publishers").scrollIntoView();
  }
  if (publishes && history.state) showEvidence(site);
  else if (publishes) openSite(site);
  else if (closed) {
    const opener = [...byId("directory").querySelectorAll("tbody button")].find((button) => button.textContent === closed);
    // The browser restores its own scroll position and focus after this event.
    setTimeout(() => (opener ?? byId("search")).focus());
  }
}

// One publisher's evidence.

const link = (url) => (/^https?:\/\//i.test(url) ? element("a", { href: url, rel: "noopener nofollow", target: "_blank" }, url) : url);
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const row = (label, ...lines) =>
  element("tr", {}, element("td", {}, label), element("td", {}, ...lines.map((line) => element("div", {}, line))));
const titled = (title, rows) => [element("h3", {}, title), element("table", {}, element("tbody", {}, ...rows))];

function sourceRow(source) {
  return row(data.routeWords[source.route], link(source.url),
    joined(
      source.registry ? "a registry" : `${number(source.entries)} ${source.entries === 1 ? "entry" : "entries"}`,
      source.via && `found through: ${source.via}`, source.relation && `rel="${source.relation}"`,
      source.forwarded ? "redirected to another site" : source.off_site && "on another site", source.plain_http && "over plain HTTP"),
    `Checksum (SHA-256) ${source.sha256}`);
}

const stepsRow = ({ label, steps }) => row(label, element("ol", {}, ...steps.map((step) => element("li", {}, step.text))));

function faultLists(findings) {
  return [["Errors", true], ["Warnings and notes, which leave a manifest valid", false]].flatMap(([title, errors]) => {
    const items = findings.filter(({ code }) => (data.faults[code]?.severity === "error") === errors).map(({ code, count }) =>
      element("li", {}, `${data.faults[code]?.words ?? "Another fault"}${count > 1 ? `, ${number(count)} times` : ""} `, element("code", {}, `(${code})`)));
    return items.length ? [element("h3", {}, title), element("ul", {}, ...items)] : [];
  });
}

// The record calls a body "unread" if it was not classified, though robots.txt was read for its rules.
const markRead = (key, value) =>
  (value?.body?.kind === "unread" && !value.failure ? { ...value, body: { ...value.body, kind: key === "robots" ? "read" : "read in part" } } : value);

async function showEvidence(domain) {
  view.site = domain;
  const i = data.domains.indexOf(domain);
  const [detail, observation] = await Promise.all([unpackPublisher(data.details, i), unpackPublisher(data.observations, i)]);
  if (view.site !== domain) return;
  const validity = { passed: "Valid", failed: "Not valid: see the errors below" }[detail.valid] ?? "Validity not measured";
  const parts = [
    element("p", { className: "note" }, joined(
      unicode.get(domain), validity, detail.rank && `Rank ${number(detail.rank)}`, `Probed ${detail.probed_at.replace("T", " ").replace("Z", " UTC")}`,
      detail.origin !== "own" && `Its manifest is ${ORIGINS[detail.origin]}: among independent publishers it counts as ${detail.owner}`,
      detail.unknown_routes && `Seen only in part, without: ${detail.unknown_routes.map((route) => data.routeWords[route]).join(", ")}`)),
    ...faultLists(observation?.findings ?? []),
    ...titled("Manifests found", detail.sources.map(sourceRow)),
  ];
  if (detail.identifiers.length) {
    const some = detail.identifiers.length < detail.entries;
    parts.push(element("h3", {}, some ? `${detail.identifiers.length} of ${number(detail.entries)} entries` : "Entries"),
      element("ul", {}, ...detail.identifiers.map((name) => element("li", {}, element("code", {}, name)))));
  }
  if (observation) {
    parts.push(...observation.tries.flatMap(({ title, rows = [] }) => titled(title, rows.map(stepsRow))),
      element("details", {}, element("summary", {}, "The whole record, as JSON"), element("pre", {}, JSON.stringify(observation.record, markRead, 2))));
  }
  byId("evidence-title").textContent = visible(detail.domain);
  byId("history")?.setAttribute("href", byId("history").dataset.base + encodeURIComponent(detail.domain));
  byId("evidence-body").replaceChildren(...parts);
  byId("evidence").showModal();
  byId("evidence").scrollTop = 0;
}

// Paper has every publisher and every fold. A dialog would be repeated on each sheet, so its evidence is copied into the page.

let unfolded;

function beforePrint() {
  if (unfolded) return;
  unfolded = [...document.querySelectorAll(".fold:not([open])")];
  for (const fold of unfolded) fold.open = true;
  const table = view.order.length <= PRINTED_ROWS;
  byId("directory").hidden = !table || !view.order.length;
  if (table) byId("directory").tBodies[0].replaceChildren(...view.order.map(publisherRow));
  else byId("printed").append(element("p", {}, view.order.map((i) => data.domains[i]).join(", ")));
  if (byId("evidence").open) {
    byId("printed").append(element("h3", {}, `Evidence for ${view.site}`), ...byId("evidence-body").cloneNode(true).childNodes);
  }
}

function afterPrint() {
  for (const fold of unfolded ?? []) fold.open = false;
  unfolded = undefined;
  byId("printed").replaceChildren();
  showPage(view.start);
}

// Where the clipboard is out of reach, the text is left selected.
async function copy(button) {
  const text = byId(button.dataset.copy);
  getSelection().selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

for (const button of document.querySelectorAll("[data-sort]")) {
  const first = button.dataset.sort === "entries" ? "-entries" : button.dataset.sort;
  const reversed = first.startsWith("-") ? button.dataset.sort : `-${first}`;
  button.onclick = () => {
    sortBy(view.sort === first ? reversed : first);
    search();
    remember();
  };
}
for (const button of document.querySelectorAll("[data-copy]")) button.onclick = () => copy(button);
byId("search").oninput = () => search();
byId("search").onchange = () => view.site || remember();
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("close").onclick = byId("evidence").oncancel = () => {
  byId("evidence").close();
  history.back();
};
byId("directory").classList.toggle("unranked", !data.ranks.some(Boolean));
addEventListener("popstate", followAddress);
// Chromium switches media back and forth as it counts the sheets, so within a print job only its own events count.
let printing = false;
addEventListener("beforeprint", () => {
  printing = true;
  beforePrint();
});
addEventListener("afterprint", () => {
  printing = false;
  afterPrint();
});
matchMedia("print").onchange = ({ matches }) => printing || (matches ? beforePrint() : afterPrint());
followAddress();
