// The triage tool's page. Anyone can open an issue, so all that comes from GitHub is shown as text.

const USUAL_LABELS = ["bug", "enhancement", "question", "documentation"];
const MAX_LABELS = 24;
const STATES = {
  pending: "Waiting for approval",
  failed: "Failed: retry it in Approvals",
  unknown: "Outcome unknown: see Approvals",
};
const FILTERS = [
  { title: "Unlabelled", keeps: (issue) => !issue.labels.length },
  { title: "All open", keeps: () => true },
];

let view = { repo: null, issues: [], more: false, changes: [], problem: null };
let filter = FILTERS[0];
let chosen = null; // an issue's id
let details = null; // of that issue, once they have come
let place = 0; // where in the list it was last seen
const drafts = new Map();
// Labels keep their places, and so their keys, for as long as the page is open.
const palette = new Set(USUAL_LABELS);

const changesOf = (id) => view.changes.filter(({ itemId }) => itemId === id);

// ---- Talking to the server

class Subscriber extends RpcTarget {
  show(latest) {
    if (JSON.stringify(latest) === JSON.stringify(view)) return;
    const facts = () =>
      JSON.stringify([changesOf(chosen), view.issues.find(({ id }) => id === chosen)]);
    const before = facts();
    view = latest;
    drawList();
    if (chosen && facts() !== before) load();
  }

  // The connection was lost. `gadget` holds this call until there is a new one.
  [Symbol.dispose]() {
    attempt(gadget.subscribe(this));
  }
}

async function attempt(call) {
  failure.textContent = "";
  return call.then(
    () => true,
    (error) => !(failure.textContent = error.message),
  );
}

let loads = 0;

function load() {
  const turn = ++loads;
  gadget.readIssue(chosen).then(
    (issue) => {
      if (turn !== loads) return;
      details = issue;
      drawIssue();
    },
    (error) => (failure.textContent = error.message),
  );
}

function choose(id) {
  const last = chosen;
  drafts.set(last, reply.value);
  [chosen, details, reply.value] = [id, null, drafts.get(id) ?? ""];
  loads++;
  document.body.classList.toggle("reading", Boolean(id));
  drawList();
  drawIssue();
  if (id) load();
  // On a phone the issue takes the list's place.
  const row = document.getElementById(`issue-${id ?? last}`);
  (row?.checkVisibility() ? row : id ? back : search).focus();
}

async function sendReply(event) {
  event.preventDefault();
  const [id, text] = [chosen, reply.value];
  reply.value = "";
  if (await attempt(gadget.comment(id, text))) return;
  if (id === chosen) reply.value ||= text;
  else drafts.set(id, text);
}

async function addLabel(event) {
  event.preventDefault();
  if (await attempt(gadget.setLabel(chosen, newLabel.value.trim(), true))) newLabel.value = "";
}

// ---- Drawing

function h(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// Redraws part of the page, and leaves the keyboard where it was.
function redraw(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children.filter(Boolean));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

const dateText = (date) => date.toLocaleDateString(undefined, { dateStyle: "medium" });
const mark = (state, text = STATES[state]) => h("span", { className: `mark ${state}` }, text);
const same = (a, b) => a.toLowerCase() === b.toLowerCase();

function chip({ name, color }) {
  const style = /^[0-9a-f]{6}$/i.test(color) ? `--label: #${color}` : "";
  return h("bdi", { className: "chip", style }, name);
}

function shownIssues() {
  const words = search.value.toLowerCase().split(/\s+/);
  // The chosen issue stays while it is being labelled.
  return view.issues.filter((issue) => {
    const { id, title, author, labels } = issue;
    const text = [`#${id}`, title, author, ...labels.map(({ name }) => name)]
      .join(" ")
      .toLowerCase();
    return (id === chosen || filter.keeps(issue)) && words.every((word) => text.includes(word));
  });
}

function issueRow({ id, title, author, labels, createdAt }) {
  const waiting = changesOf(id).length;
  const button = h(
    "button",
    { id: `issue-${id}`, ariaCurrent: String(id === chosen), onclick: () => choose(id) },
    h("b", { dir: "auto" }, title),
    h("small", {}, `#${id} · ${author} · ${dateText(createdAt)}`),
    ...labels.map(chip),
    waiting && mark("pending", `${waiting} waiting`),
  );
  return h("li", {}, button);
}

function changeRow({ id, itemId, title, labels, state }) {
  const button = h("button", { id: `change-${id}`, onclick: () => choose(itemId) }, title);
  const chips = (labels ?? []).map((name) => chip({ name }));
  return h("li", {}, button, ...chips, state !== "pending" && mark(state));
}

// It is always there, so that nothing moves under the pointer when a change is made.
function drawQueue() {
  const count = view.changes.length;
  const stuck = view.changes.some(({ state }) => state !== "pending");
  const waiting = `${count} ${count === 1 ? "change is" : "changes are"} not on GitHub yet`;
  queue.classList.toggle("waiting", count > 0);
  redraw(
    queueTitle,
    count ? waiting : "Nothing is waiting for approval",
    stuck && mark("failed", "One needs attention"),
  );
  redraw(queueList, ...view.changes.map(changeRow));
}

function drawList() {
  const { repo, issues, more, problem } = view;
  for (const { name } of issues.flatMap(({ labels }) => labels)) {
    if (palette.size < MAX_LABELS && ![...palette].some((known) => same(known, name)))
      palette.add(name);
  }
  redraw(source, repo && h("a", { id: "repo", href: repo.url }, repo.fullName));
  trouble.textContent = problem ?? "";
  for (const [index, tab] of tabs.entries()) {
    tab.textContent = `${FILTERS[index].title} (${issues.filter(FILTERS[index].keeps).length})`;
    tab.ariaPressed = String(FILTERS[index] === filter);
  }
  drawQueue();

  const shown = shownIssues();
  if (shown.some(({ id }) => id === chosen)) place = shown.findIndex(({ id }) => id === chosen);
  redraw(list, ...shown.map(issueRow));
  if (!repo) remark.textContent = problem ? "" : "Loading…";
  else if (shown.length)
    remark.textContent = more ? `Only the newest ${issues.length} are read.` : "";
  else if (search.value) remark.textContent = "No issue matches.";
  else
    remark.textContent = issues.length
      ? "Every open issue has a label."
      : "There are no open issues.";
}

function post({ id, author, createdAt, body }) {
  // What has yet to be created has an id such as "~3", where 3 is the change's.
  const change = view.changes.find((one) => `~${one.id}` === id);
  return h(
    "article",
    {},
    h("small", {}, h("b", {}, author), ` · ${dateText(createdAt)}`),
    change && mark(change.state),
    h("p", { dir: "auto" }, body.trim() || "No description."),
  );
}

function labelButton(name, index) {
  const on = details.labels.some((label) => same(label.name, name));
  const waits = changesOf(chosen).some(({ labels }) => labels?.some((one) => same(one, name)));
  const onclick = () => attempt(gadget.setLabel(chosen, name, !on));
  return h(
    "button",
    { id: `label-${index + 1}`, ariaPressed: String(on), onclick },
    index < 9 && h("kbd", { ariaHidden: "true" }, String(index + 1)),
    h("bdi", {}, name),
    waits && mark("pending", "waiting"),
  );
}

function drawIssue() {
  tools.hidden = replyForm.hidden = !details;
  if (!details) {
    redraw(
      heading,
      h("p", { className: "hint" }, chosen ? "Loading…" : "Choose an issue, or press J."),
    );
    redraw(thread);
    return;
  }
  const { id, url, title, state, labels, comments, more } = details;
  const closing = changesOf(id).findLast(({ kind }) => kind === "state");
  redraw(
    heading,
    h("h2", { dir: "auto" }, title),
    h("a", { id: "link", href: url }, `#${id} on GitHub`),
    h("span", { className: "chip" }, state === "open" ? "Open" : "Closed"),
    closing && mark(closing.state),
  );
  const others = labels.filter(({ name }) => ![...palette].some((known) => same(known, name)));
  redraw(labelButtons, ...[...palette, ...others.map(({ name }) => name)].map(labelButton));
  const action = (key, text, call) =>
    h("button", { id: key, type: "button", onclick: () => attempt(call()) }, text);
  redraw(
    stateButtons,
    state === "open" && action("state", "Close as done", () => gadget.close(id, "completed")),
    state === "open" &&
      action("drop", "Close as not planned", () => gadget.close(id, "notPlanned")),
    state !== "open" && action("state", "Reopen", () => gadget.reopen(id)),
  );
  redraw(
    thread,
    ...[details, ...comments].map(post),
    more && h("p", { className: "hint" }, "The rest is on GitHub."),
  );
}

function onKey(event) {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (key === "Enter" && (ctrlKey || metaKey) && target === reply) return replyForm.requestSubmit();
  if (target.matches("input, textarea")) return key === "Escape" ? target.blur() : undefined;
  if (ctrlKey || metaKey || altKey) return;
  const move = { j: 1, k: -1 }[key.toLowerCase()];
  if (move) {
    const shown = shownIssues();
    const index = shown.findIndex(({ id }) => id === chosen);
    // After an issue that has just been closed comes the one that took its place.
    const next = shown[index >= 0 ? index + move : place + Math.min(move, 0)];
    if (next) choose(next.id);
  } else if (key === "/") search.focus();
  else if (key === "Escape") choose(null);
  else if (details && key.toLowerCase() === "c") reply.focus();
  else if (details && /^[1-9]$/.test(key) && !event.repeat)
    document.getElementById(`label-${key}`)?.click();
  else return;
  event.preventDefault();
}

const STYLE = `
  :root {
    color-scheme: light dark;
    --text: light-dark(#1f2328, #e8eaed); --muted: light-dark(#5d646d, #a0a7b1);
    --accent: light-dark(#0b6e5f, #5fd0bb); --page: light-dark(#f7f7f5, #15171a);
    --panel: light-dark(#ffffff, #1f2227); --line: light-dark(#e2e2dd, #33383f);
    --wait: light-dark(#fdf0cf, #3d3115); --wait-text: light-dark(#6b4700, #f3d27f);
    --bad: light-dark(#fde7e5, #44201d); --bad-text: light-dark(#a3231a, #ffb0a8);
  }
  * { box-sizing: border-box; }
  [hidden] { display: none !important; }
  body {
    max-width: 76rem; margin: 0 auto; padding: 1.5rem 1rem; background: var(--page);
    color: var(--text); font: 1rem/1.45 system-ui, sans-serif; overflow-wrap: anywhere;
  }
  a { color: var(--accent); }
  h1, h2, p, ul { margin: 0; padding: 0; list-style: none; }
  h1 { font-size: 1.375rem; font-weight: 600; }
  b, h2 { font-weight: 600; }
  small, .hint { color: var(--muted); font-size: 0.875rem; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: -1px; }
  button, input, textarea {
    padding: 0.4rem 0.75rem; border: 1px solid light-dark(#b5b9bf, #555c66); border-radius: 0.5rem;
    background: var(--panel); color: inherit; font: inherit;
  }
  button { font-size: 0.9375rem; cursor: pointer; }
  button:hover { background: var(--line); }
  button[aria-pressed=true], button.primary { border-color: var(--accent); background: var(--accent); color: var(--page); }
  kbd { margin-right: 0.4rem; font: 0.75rem ui-monospace, monospace; }
  .row { display: flex; flex-wrap: wrap; align-items: center; gap: 0.5rem; }
  .contents { display: contents; }
  header #source { flex: 1; margin-left: 0.25rem; }
  .chip, .mark { display: inline-block; padding: 0 0.5rem; border-radius: 1rem; font-size: 0.8125rem; }
  .chip {
    border: 1px solid color-mix(in srgb, var(--label, #8b939e) 65%, transparent);
    background: color-mix(in srgb, var(--label, #8b939e) 18%, transparent);
  }
  .mark { background: var(--bad); color: var(--bad-text); font-weight: 500; }
  .mark.pending { background: var(--wait); color: var(--wait-text); }
  #labels .mark, article .mark, #queue .mark { margin-left: 0.5rem; }

  #trouble:not(:empty), #failure:not(:empty), #queue { margin-top: 1rem; padding: 0.625rem 1rem; border-radius: 0.75rem; }
  #trouble, #failure { background: var(--bad); color: var(--bad-text); }
  #failure:not(:empty) { position: fixed; inset: auto 1rem 1rem; width: fit-content; margin: auto; }
  #queue { background: #8882; color: var(--muted); font-size: 0.9375rem; }
  #queue.waiting { background: var(--wait); color: var(--wait-text); }
  #queue summary { font-weight: 600; cursor: pointer; }
  #queue ul { max-height: 9rem; margin-top: 0.25rem; overflow: auto; }
  #queue button { margin-right: 0.5rem; padding: 0.125rem 0; border: 0; background: none; text-align: left; text-decoration: underline; }

  main { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); align-items: start; gap: 1rem; margin-top: 1rem; }
  main > section { border: 1px solid var(--line); border-radius: 0.875rem; background: var(--panel); overflow: hidden; }
  #filters, #remark:not(:empty) { padding: 0.75rem; }
  #filters input { flex: 1 1 6rem; min-width: 0; }
  #issues { max-height: 70vh; overflow: auto; }
  #issues button { width: 100%; padding: 0.625rem 0.875rem; border: 0; border-top: 1px solid var(--line); border-radius: 0; text-align: left; }
  #issues b, #issues small { display: block; }
  #issues .chip, #issues .mark { margin: 0.25rem 0.25rem 0 0; }
  #issues [aria-current=true] { background: color-mix(in srgb, var(--accent) 10%, transparent); box-shadow: inset 3px 0 var(--accent); }
  #issue { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; padding: 1rem; }
  #issue h2 { width: 100%; font-size: 1.1875rem; }
  #thread:empty, #back { display: none; }
  #new-label { width: 8.5rem; font-size: 0.9375rem; }
  article { padding: 0.75rem 0; border-top: 1px solid var(--line); }
  article p { margin-top: 0.25rem; white-space: pre-wrap; }
  textarea { width: 100%; resize: vertical; }
  footer { margin-top: 0.75rem; }
  @media (max-width: 48rem) {
    main { display: block; }
    .reading #browse, body:not(.reading) #issue, footer, kbd { display: none; }
    #back { display: block; justify-self: start; }
    #issues { max-height: none; }
    header #source { flex-basis: 100%; order: 1; margin: 0; }
    h1 { flex: 1; }
  }
`;

// ---- Start

const source = h("span", { id: "source" });
const trouble = h("p", { id: "trouble", role: "alert" });
const failure = h("p", { id: "failure", role: "alert" });
const queueTitle = h("summary", { ariaLive: "polite" });
const queueList = h("ul", {});
const queue = h(
  "details",
  { id: "queue" },
  queueTitle,
  h("p", {}, "Each change waits in Approvals for whoever connected the repository."),
  queueList,
);

const tabs = FILTERS.map((one) =>
  h("button", {
    onclick() {
      filter = one;
      drawList();
    },
  }),
);
const search = h("input", {
  type: "search",
  placeholder: "Search",
  ariaLabel: "Search",
  oninput: drawList,
});
const list = h("ul", { id: "issues" });
const remark = h("p", { id: "remark", className: "hint" });

const back = h("button", { id: "back", onclick: () => choose(null) }, "← Issues");
const heading = h("div", { id: "heading", className: "row" });
const labelButtons = h("div", { id: "labels", className: "contents" });
const newLabel = h("input", {
  id: "new-label",
  placeholder: "Other label…",
  ariaLabel: "Other label",
  required: true,
});
const tools = h(
  "div",
  { className: "row" },
  labelButtons,
  h("form", { onsubmit: addLabel }, newLabel),
);
const thread = h("div", { id: "thread" });
const reply = h("textarea", {
  rows: 3,
  placeholder: "Write a comment",
  ariaLabel: "Comment",
  required: true,
});
const stateButtons = h("div", { className: "contents" });
const replyForm = h(
  "form",
  { className: "row", onsubmit: sendReply },
  reply,
  h("button", { className: "primary" }, "Comment"),
  stateButtons,
);

function refresh() {
  attempt(gadget.refresh());
  if (chosen) load();
}

document.title = "GitHub triage";
document.documentElement.lang = "en";
document.head.append(h("style", {}, STYLE));
document.body.append(
  h(
    "header",
    { className: "row" },
    h("h1", {}, "GitHub triage"),
    source,
    h("button", { id: "refresh", onclick: refresh }, "Refresh"),
  ),
  trouble,
  queue,
  h(
    "main",
    {},
    h(
      "section",
      { id: "browse" },
      h("div", { id: "filters", className: "row" }, ...tabs, search),
      list,
      remark,
    ),
    h("section", { id: "issue" }, back, heading, tools, thread, replyForm),
  ),
  h(
    "footer",
    { className: "hint" },
    "J, K: next, previous · 1–9: label · C: comment · Ctrl+Enter: send · /: search",
  ),
  failure,
);
drawList();
drawIssue();

addEventListener("keydown", onKey);
// Someone who comes back to this page may have been approving.
const check = () =>
  view.changes.length && !document.hidden && gadget.checkChanges().catch(() => {});
addEventListener("focus", check);
document.addEventListener("visibilitychange", check);
attempt(gadget.subscribe(new Subscriber()));
