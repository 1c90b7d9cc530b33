// The tracker's page. The server does the sums; this draws them.

const PERIODS = [
  { by: "day", title: "Days", bars: 14 },
  { by: "week", title: "Weeks", bars: 12 },
  { by: "month", title: "Months", bars: 12 },
];
const COLOURS = ["#2a9d8f", "#4c7fe0", "#e9a23b", "#d1609a", "#8a6fdf", "#7aa73c"];
const OTHER = "#8b939e";

let period = PERIODS[0];
let pagesBack = 0;
let editing = null;

// ---- Days and times. A day is text, and is reckoned in UTC so that no clock change moves it.

const today = () =>
  new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toJSON().slice(0, 10);
const dayText = (day, options) =>
  new Date(day).toLocaleDateString(undefined, { timeZone: "UTC", ...options });

// The first day of the bar that is `steps` after the one with `day`.
function step(day, by, steps) {
  const date = new Date(day);
  if (by === "month") date.setUTCMonth(date.getUTCMonth() + steps, 1);
  else if (by === "day") date.setUTCDate(date.getUTCDate() + steps);
  else date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7) + 7 * steps);
  return date.toJSON().slice(0, 10);
}

function timeText(minutes) {
  const [hours, rest] = [Math.floor(minutes / 60), minutes % 60];
  return [hours && `${hours}h`, rest && `${rest}m`].filter(Boolean).join(" ") || "0h";
}

// Reads "1.5", "1,5h", "1:30", "1h 30m" and "90m".
function parseTime(typed) {
  const text = typed.trim().toLowerCase().replace(",", ".");
  const [, hours, minutes] =
    /^(\d*\.?\d+)\s*h?$/.exec(text) ??
    /^(\d+)\s*[:h]\s*([0-5]?\d)\s*m?$/.exec(text) ??
    /^()(\d+)\s*m(?:in)?$/.exec(text) ??
    [];
  if (hours === undefined) throw new Error("Write the time as 1.5, 1:30 or 90m.");
  return Math.round(hours * 60) + Number(minutes ?? 0);
}

// ---- Talking to the server

let asked = 0;

async function refresh() {
  const { by, bars } = period;
  const from = step(today(), by, 1 - bars * (pagesBack + 1));
  const starts = Array.from({ length: bars }, (_, index) => step(from, by, index));
  const to = step(step(from, by, bars), "day", -1);
  const turn = ++asked;
  const report = await gadget.report({ from, to, by });
  if (turn === asked) draw(report, starts, to);
}

class Subscriber extends RpcTarget {
  #stale = false;
  #busy = false;

  // However many changes come during one refresh, one more covers them.
  async changed() {
    this.#stale = true;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#stale) {
      this.#stale = false;
      await refresh().catch(complain);
    }
    this.#busy = false;
  }

  // The connection was lost. `gadget` holds this call until there is a new one.
  [Symbol.dispose]() {
    gadget.subscribe(this);
  }
}

async function save(event) {
  event.preventDefault();
  if (submit.disabled) return;
  const { day, project, time, note } = Object.fromEntries(new FormData(form));
  submit.disabled = true;
  try {
    const entry = { day, project, note, minutes: parseTime(time) };
    await (editing ? gadget.editEntry(editing, entry) : gadget.addEntry(entry));
    say(`Saved ${timeText(entry.minutes)} on ${dayText(day, { dateStyle: "medium" })}.`);
    fill(null, { day, project, time: "", note: "" });
  } catch (error) {
    complain(error);
  }
  submit.disabled = false;
}

async function remove({ id, day, project, minutes, note }) {
  await gadget.removeEntry(id);
  const undo = () => gadget.addEntry({ day, project, minutes, note }).then(() => say(), complain);
  const button = h("button", { onclick: undo }, "Undo");
  say(`Deleted ${timeText(minutes)} of ${project}.`, button);
  button.focus({ preventScroll: true });
}

// ---- Drawing. Strings become text nodes, so nothing that people type is ever read as HTML.

function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return Object.assign(element, properties);
}

let hideTimer;

function say(...content) {
  notice.className = "";
  notice.replaceChildren(...content);
  clearTimeout(hideTimer);
  hideTimer = setTimeout(() => notice.replaceChildren(), content.length > 1 ? 15_000 : 6000);
}

function complain(error) {
  say(error.message);
  notice.className = "problem";
}

function fill(id, values) {
  editing = id;
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  submit.textContent = id ? "Save" : "Add";
  cancel.hidden = !id;
  form.elements.project.focus();
  form.elements.project.select();
}

function show(newPeriod, newPagesBack) {
  [period, pagesBack] = [newPeriod, newPagesBack];
  refresh().catch(complain);
}

const swatch = (colour) => h("i", { className: "swatch", style: `background: ${colour}` });

function draw({ minutes, days, count, projects, bars, entries }, starts, to) {
  // The largest projects get colours, in the order of their first entries so that they stay put.
  const coloured = projects.slice(0, COLOURS.length).sort((a, b) => a.first - b.first);
  const colourOf = (key) => COLOURS[coloured.findIndex((one) => one.key === key)] ?? OTHER;

  for (const [index, tab] of tabs.entries()) tab.ariaPressed = String(PERIODS[index] === period);
  range.textContent = new Intl.DateTimeFormat(undefined, {
    dateStyle: "medium",
    timeZone: "UTC",
  }).formatRange(new Date(starts[0]), new Date(to));
  const figure = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
  figures.replaceChildren(
    figure("Total", timeText(minutes)),
    figure("Days logged", days),
    figure("Per day logged", timeText(Math.round(minutes / (days || 1)))),
  );
  known.replaceChildren(...projects.map(({ project }) => h("option", { value: project })));
  legend.replaceChildren(
    ...projects.map(({ project, key, minutes: own }) =>
      h(
        "li",
        {},
        swatch(colourOf(key)),
        h("bdi", {}, project),
        h("b", {}, timeText(own)),
        h("small", {}, `${Math.round((100 * own) / minutes)}%`),
      ),
    ),
  );
  drawChart(bars, starts, projects, colourOf);
  drawEntries(entries, count, colourOf);
}

function drawChart(sums, starts, projects, colourOf) {
  const bars = starts.map((start) => {
    const own = new Map(sums.filter((sum) => sum.start === start).map((sum) => [sum.key, sum]));
    const parts = projects.flatMap((one) =>
      own.has(one.key) ? { ...one, ...own.get(one.key) } : [],
    );
    return { start, parts, total: parts.reduce((total, part) => total + part.minutes, 0) };
  });
  // Four lines, a whole number of hours apart.
  const gap = Math.ceil(Math.max(1, ...bars.map(({ total }) => total)) / 240);
  const lines = [4, 3, 2, 1, 0].map((line) => h("span", {}, `${line * gap}h`));
  const format = period.by === "month" ? { month: "short" } : { month: "short", day: "numeric" };
  const columns = bars.map(({ start, parts, total }) => {
    const label = dayText(start, format);
    const details = parts.map(({ project, minutes }) => `${project} ${timeText(minutes)}`);
    const title = [`${label}: ${timeText(total)}`, ...details].join("\n");
    const blocks = parts.map(({ key, minutes }) =>
      h("i", { style: `flex: ${minutes}; background: ${colourOf(key)}` }),
    );
    const stack = h(
      "div",
      { className: "stack", style: `height: ${total / gap / 2.4}%` },
      ...blocks,
    );
    const onclick = () => say(title);
    return h("div", { className: "bar", role: "img", title, onclick }, stack, h("span", {}, label));
  });
  chart.replaceChildren(
    h("div", { className: "axis", ariaHidden: "true" }, ...lines),
    h("div", { className: "bars" }, ...columns),
  );
}

function drawEntries(entries, count, colourOf) {
  const focused = document.activeElement?.id;
  const rows = entries.map((entry) => {
    const { id, day, project, key, minutes, note } = entry;
    const tool = (name, onclick) =>
      h("button", { id: `${name}-${id}`, ariaLabel: `${name} ${project}, ${day}`, onclick }, name);
    return h(
      "li",
      {},
      h("time", {}, dayText(day, { weekday: "short", month: "short", day: "numeric" })),
      h("div", {}, swatch(colourOf(key)), h("bdi", {}, project), h("small", { dir: "auto" }, note)),
      h("b", {}, timeText(minutes)),
      h(
        "span",
        { className: "tools" },
        tool("Edit", () => fill(id, { day, project, note, time: timeText(minutes) })),
        tool("Delete", () => remove(entry).catch(complain)),
      ),
    );
  });
  list.replaceChildren(...rows);
  if (!count) remark.textContent = "Nothing is logged for these days. Add your time above.";
  else if (count > rows.length)
    remark.textContent = `The latest ${rows.length} of ${count}. The export has all.`;
  else remark.textContent = "";
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

const STYLE = `
  :root {
    color-scheme: light dark;
    --page: light-dark(#f7f7f5, #15171a); --panel: light-dark(#ffffff, #1f2227);
    --line: light-dark(#e2e2dd, #33383f); --edge: light-dark(#8b939e, #6c747f);
    --text: light-dark(#1f2328, #e8eaed); --muted: light-dark(#5d646d, #a0a7b1);
    --accent: light-dark(#0b6e5f, #5fd0bb);
    background: var(--page); color: var(--text); font: 1rem/1.45 system-ui, sans-serif;
  }
  * { box-sizing: border-box; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
  body { max-width: 60rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; }
  h1 { margin: 0 0 1rem; font-size: 1.375rem; font-weight: 600; }
  h2 { margin: 0; font-size: 1rem; font-weight: 600; }
  ul { margin: 0; padding: 0; list-style: none; }
  b, dd { font-weight: 600; font-variant-numeric: tabular-nums; white-space: nowrap; }
  small, time, dt, label, #remark { color: var(--muted); font-size: 0.875rem; }
  bdi, small { overflow-wrap: anywhere; }
  form, section {
    margin-bottom: 1rem; padding: 1rem; border: 1px solid var(--line); border-radius: 0.875rem;
    background: var(--panel);
  }
  input, button {
    height: 2.5rem; padding: 0 0.75rem; border: 1px solid transparent; border-radius: 0.5rem;
    background: none; color: var(--text); font: 1rem system-ui, sans-serif;
  }
  input { width: 100%; margin-top: 0.125rem; border-color: var(--edge); }
  button { cursor: pointer; }
  button:hover, [aria-pressed=true] { background: var(--line); }
  form { display: flex; flex-wrap: wrap; align-items: end; gap: 0.75rem; }
  label { flex: 1 1 7rem; min-width: 0; }
  label:has([name=note]) { flex: 3 1 8rem; }
  label:has([type=date]) { flex: 1 1 9.5rem; }
  button[type=submit] { padding: 0 1.25rem; background: var(--accent); color: var(--page); font-weight: 600; }

  header { display: flex; flex-wrap: wrap; align-items: center; gap: 0.25rem 0.5rem; }
  header h2 { flex: 1 1 12rem; }
  dl { display: flex; flex-wrap: wrap; gap: 0.5rem 2rem; margin: 0.75rem 0 1.5rem; }
  dd { margin: 0; font-size: 1.375rem; }
  #chart { display: flex; gap: 0.5rem; height: 13rem; margin-bottom: 2.5rem; color: var(--muted); font-size: 0.75rem; }
  .axis { display: flex; flex-direction: column; justify-content: space-between; line-height: 0; text-align: right; }
  .bars {
    display: flex; flex: 1; min-width: 0; border-bottom: 1px solid var(--edge);
    background: linear-gradient(var(--line) 1px, transparent 0) 0 0 / 100% 25%;
  }
  .bar { position: relative; display: flex; flex: 1; align-items: end; justify-content: center; }
  .bar:hover { background: #8882; }
  .bar span { position: absolute; top: calc(100% + 0.375rem); white-space: nowrap; }
  .stack { display: flex; flex-direction: column-reverse; gap: 1px; width: 62%; border-radius: 4px 4px 0 0; overflow: hidden; }
  .swatch { display: inline-block; flex: none; width: 0.625rem; height: 0.625rem; margin-right: 0.5rem; border-radius: 3px; }
  #legend { display: flex; flex-wrap: wrap; gap: 0.25rem 1.5rem; }
  #legend b, #legend small { margin-left: 0.5rem; white-space: nowrap; }

  #entries li {
    display: grid; grid-template-columns: 6.5rem minmax(0, 1fr) auto auto; align-items: center;
    gap: 0 0.75rem; padding: 0.375rem 0; border-top: 1px solid var(--line);
  }
  #entries li:first-child { margin-top: 0.5rem; }
  #entries small { margin-left: 0.75rem; }
  .tools button { height: 2rem; padding: 0 0.5rem; color: var(--muted); font-size: 0.875rem; }
  #remark { margin: 0.5rem 0 0; }
  #notice:not(:empty) {
    position: fixed; inset: auto 1rem 1rem; display: flex; align-items: center; gap: 0.75rem;
    width: fit-content; margin: auto; padding: 0.625rem 1rem; border-radius: 0.5rem;
    background: var(--text); color: var(--page); white-space: pre-line; overflow-wrap: anywhere;
  }
  #notice.problem { background: #9f2a1f; color: white; }
  #notice button { flex: none; height: 2rem; border-color: currentColor; background: none; color: inherit; }
  @media (max-width: 50rem) { .bar:nth-child(odd) span { display: none; } }
  @media (max-width: 34rem) {
    .bar:not(:nth-child(3n + 2)) span { display: none; }
    .bar:nth-child(3n + 2) span { display: block; }
    dl { column-gap: 1.25rem; }
    #entries li { grid-template-columns: minmax(0, 1fr) auto; }
    #entries time, .tools { order: 1; }
    #entries b { text-align: right; }
    .tools { margin-right: -0.5rem; }
  }
  @media print { form, button { display: none; } i { print-color-adjust: exact; } }
`;

// ---- Start

const field = (label, properties) =>
  h("label", {}, label, h("input", { autocomplete: "off", ...properties }));
const known = h("datalist", { id: "projects" });
const submit = h("button", { type: "submit" }, "Add");
const stopEditing = () => fill(null, { day: today(), project: "", time: "", note: "" });
const cancel = h("button", { type: "button", hidden: true, onclick: stopEditing }, "Cancel");
const form = h(
  "form",
  { onsubmit: save, onkeydown: ({ key }) => void (key === "Escape" && editing && stopEditing()) },
  field("Project", { name: "project", required: true, maxLength: 60 }),
  field("Time", { name: "time", required: true, placeholder: "1:30" }),
  field("Day", { name: "day", required: true, type: "date", value: today() }),
  field("Note", { name: "note", maxLength: 200 }),
  submit,
  cancel,
  known,
);
form.elements.project.setAttribute("list", known.id);

const tabs = PERIODS.map((one) => h("button", { onclick: () => show(one, 0) }, one.title));
const pager = (sign, title, pages) =>
  h("button", { title, ariaLabel: title, onclick: () => show(period, pagesBack + pages) }, sign);
const range = h("h2", { id: "range" }, "Loading…");
const figures = h("dl", {});
const chart = h("div", { id: "chart", role: "group", ariaLabel: "Hours logged" });
const legend = h("ul", { id: "legend" });
const list = h("ul", { id: "entries" });
const remark = h("p", { id: "remark" });
const notice = h("p", { id: "notice", role: "status" });
const controls = [
  h("div", {}, ...tabs),
  h("div", {}, pager("‹", "Earlier", 1), pager("›", "Later", -1)),
];

document.title = "Time tracker";
document.documentElement.lang = "en";
document.head.append(h("style", {}, STYLE));
document.body.append(
  h(
    "main",
    {},
    h("h1", {}, "Time tracker"),
    form,
    h("section", {}, h("header", {}, range, ...controls), figures, chart, legend),
    h("section", {}, h("h2", {}, "Entries"), list, remark),
  ),
  notice,
);

gadget.subscribe(new Subscriber());
