// The board's page. It starts empty and has no network: `gadget` is its one way to reach server.js.

const COLUMNS = [
  { id: "todo", title: "To do" },
  { id: "doing", title: "Doing" },
  { id: "done", title: "Done" },
];
const ANIMALS = ["Otter", "Heron", "Lynx", "Panda", "Koala", "Falcon", "Badger", "Gecko", "Moose"];
const COLOURS = { Red: 5, Amber: 32, Green: 140, Teal: 178, Blue: 215, Violet: 265, Pink: 325 };

// A gadget is not told who is looking, so each tab makes up a name.
const pick = (list) => list[Math.floor(Math.random() * list.length)];
const [colour, hue] = pick(Object.entries(COLOURS));
const me = { id: String(Math.random()), name: `${colour} ${pick(ANIMALS)}`, hue, editing: null };

let cards = [];
let people = [];
let dragged = null;

// ---- Talking to the server

// The server calls these methods whenever something changes, whoever changed it.
class Subscriber extends RpcTarget {
  showCards(latest) {
    cards = latest;
    drawCards();
  }

  showPeople(latest) {
    people = latest;
    drawPeople();
    drawCards();
  }

  // The connection was lost. `gadget` holds this call until there is a new one.
  [Symbol.dispose]() {
    gadget.subscribe(this, me);
  }
}

// Waits for a call, shows its error if it has one, and tells whether it worked.
async function attempt(call) {
  problem.textContent = "";
  undo.replaceChildren();
  try {
    await call;
    return true;
  } catch (error) {
    problem.textContent = error.message;
    return false;
  }
}

// The card that is `step` places below this one in its column.
function cardBelow(card, step) {
  const own = cards.filter(({ column }) => column === card.column);
  return own[own.findIndex(({ id }) => id === card.id) + step];
}

let undoTimer;

async function removeCard(card) {
  const below = cardBelow(card, 1);
  if (!(await attempt(gadget.removeCard(card.id)))) return;
  const onclick = () => attempt(gadget.addCard(card.column, card.text, below?.id));
  const button = h("button", { onclick }, "Undo");
  undo.replaceChildren("The card was deleted.", button);
  button.focus({ preventScroll: true });
  clearTimeout(undoTimer);
  undoTimer = setTimeout(() => undo.replaceChildren(), 15_000);
}

function setEditing(cardId) {
  me.editing = cardId;
  gadget.setEditing(me.id, cardId).catch(() => {});
}

// ---- Drawing

// Strings become text nodes, so nothing that people type is ever read as HTML.
function h(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function drawPeople() {
  const avatars = people.slice(0, 5).map(({ id, name, hue }) => {
    const title = id === me.id ? `${name} (you)` : name;
    const initials = name.replace(/(\S)\S*\s*/g, "$1").slice(0, 2);
    return h("span", { className: "avatar", title, style: `--hue: ${hue}` }, initials);
  });
  const count = people.length > 1 ? `${people.length} here` : "Only you";
  presence.replaceChildren(h("span", { className: "count" }, count), ...avatars);
}

// A card keeps its element from one drawing to the next, so others' changes don't disturb typing.
const cardViews = new Map();
// Moving an element takes the focus from it, which is not the end of an edit.
let drawing = false;

function drawCards() {
  drawing = true;
  for (const [id, view] of cardViews) {
    if (cards.some((card) => card.id === id)) continue;
    cardViews.delete(id);
    view.node.remove();
  }
  const focused = document.activeElement;
  for (const { id, list, total } of columnViews) {
    const own = cards.filter((card) => card.column === id);
    total.textContent = own.length;
    own.forEach((card, index) => {
      if (!cardViews.has(card.id)) cardViews.set(card.id, cardView(card));
      const { node, update } = cardViews.get(card.id);
      update(card);
      if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
    });
  }
  if (focused !== document.activeElement) focused?.focus();
  drawing = false;
}

function cardView(card) {
  const text = h("div", {
    className: "text",
    dir: "auto",
    role: "textbox",
    ariaLabel: "Card",
    tabIndex: 0,
  });
  // The text as it was when editing began, or null while the card is not being edited.
  let original = null;
  function setEditable(editable) {
    original = editable ? text.textContent : null;
    text.contentEditable = editable ? "plaintext-only" : "false";
    node.draggable = !editable;
    setEditing(editable ? card.id : null);
  }
  text.onclick = () => {
    if (original !== null) return;
    setEditable(true);
    getSelection().collapse(text, text.childNodes.length);
  };
  // Arrows go from card to card, and with Shift they take the card along.
  function onArrow({ key, shiftKey }) {
    const across = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const column = across && neighbour(across)?.id;
    const next = across
      ? cards.find((other) => other.column === column)
      : cardBelow(card, key === "ArrowUp" ? -1 : 1);
    if (!shiftKey) cardViews.get(next?.id)?.text.focus();
    else if (column) attempt(gadget.moveCard(card.id, column));
    else if (next) {
      const before = key === "ArrowUp" ? next : cardBelow(card, 2);
      attempt(gadget.moveCard(card.id, card.column, before?.id));
    }
  }
  text.onkeydown = (event) => {
    if (original === null && event.key === "Delete") removeCard(card);
    if (original === null && event.key.startsWith("Arrow")) {
      event.preventDefault();
      onArrow(event);
    }
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    if (original === null) {
      if (event.key === "Enter") text.click();
      return;
    }
    if (event.key === "Escape") text.textContent = original;
    text.blur();
    text.focus();
  };
  // Text that is refused stays in the card, to be put right.
  async function save(typed) {
    if (await attempt(gadget.editCard(card.id, typed))) return;
    text.textContent = card.text;
    setEditable(true);
    text.textContent = typed;
  }
  text.onblur = () => {
    if (original === null || drawing) return;
    const [typed, before] = [text.textContent, original];
    setEditable(false);
    if (typed !== before) save(typed);
  };

  const neighbour = (step) => COLUMNS[COLUMNS.findIndex(({ id }) => id === card.column) + step];
  const tool = (sign, title, onclick) => h("button", { title, ariaLabel: title, onclick }, sign);
  const shift = (key) => () => onArrow({ key, shiftKey: true });
  const up = tool("↑", "Move up", shift("ArrowUp"));
  const back = tool("←", "Move back", shift("ArrowLeft"));
  const forward = tool("→", "Move forward", shift("ArrowRight"));
  const remove = tool("×", "Delete", () => removeCard(card));
  const editor = h("span", { className: "editor" });

  const node = h("li", { className: "card", id: card.id, draggable: true }, text);
  node.append(h("footer", {}, editor, up, back, forward, remove));
  node.ondragstart = (event) => {
    dragged = card.id;
    event.dataTransfer.setData("application/x-card", card.id);
  };
  node.ondragend = () => (dragged = null);

  function update(latest) {
    card = latest;
    if (original === null) text.textContent = card.text;
    up.hidden = !cardBelow(card, -1);
    back.hidden = !neighbour(-1);
    forward.hidden = !neighbour(1);
    const other = people.find(({ id, editing }) => editing === card.id && id !== me.id);
    editor.textContent = other ? `${other.name} is editing` : "";
    node.classList.toggle("busy", Boolean(other));
    node.style.setProperty("--hue", other?.hue ?? 0);
  }
  return { node, text, update };
}

function columnView({ id, title }) {
  const total = h("span", { className: "total" });
  const list = h("ul", {});
  const input = h("input", { placeholder: "+ Add a card", ariaLabel: `Add a card to ${title}` });
  const form = h("form", {}, input);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value;
    input.value = "";
    if (!(await attempt(gadget.addCard(id, text)))) input.value ||= text;
  };

  const node = h("section", { id }, h("h2", {}, title, total), list, form);
  node.ondragover = (event) => {
    if (!dragged) return;
    event.preventDefault();
    node.classList.add("target");
  };
  node.ondragleave = () => node.classList.remove("target");
  node.ondrop = (event) => {
    node.classList.remove("target");
    if (!dragged) return;
    event.preventDefault();
    const below = [...list.children].find((child) => {
      const { top, height } = child.getBoundingClientRect();
      return child.id !== dragged && event.clientY < top + height / 2;
    });
    attempt(gadget.moveCard(dragged, id, below?.id));
  };
  return { id, node, list, total };
}

const STYLE = `
  :root {
    color-scheme: light dark;
    --page: light-dark(#f7f7f5, #15171a);
    --column: light-dark(#ecece8, #1c1f23);
    --card: light-dark(#ffffff, #292d33);
    --text: light-dark(#1f2328, #e8eaed);
    --muted: light-dark(#5d646d, #a0a7b1);
    --accent: light-dark(#0b6e5f, #5fd0bb);
  }
  * { box-sizing: border-box; }
  body {
    max-width: 70rem; margin: 0 auto; padding: 1.5rem 1.25rem;
    background: var(--page); color: var(--text); font: 1rem/1.45 system-ui, sans-serif;
  }
  :focus-visible { outline: 2px solid var(--accent); }

  header { display: flex; align-items: center; justify-content: space-between; gap: 1rem; }
  h1 { margin: 0; font-size: 1.375rem; font-weight: 600; }
  #presence { display: flex; align-items: center; }
  .count { margin-right: 0.875rem; color: var(--muted); font-size: 0.875rem; }
  .avatar {
    display: grid; place-items: center; width: 2.25rem; height: 2.25rem; margin-left: -0.375rem;
    border: 2px solid var(--page); border-radius: 50%;
    background: hsl(var(--hue) 60% 28%); color: white; font-size: 0.75rem; font-weight: 600;
  }
  #problem, #undo { margin: 0; }
  #problem:not(:empty), #undo:not(:empty) {
    position: fixed; inset: auto 1rem 1rem; width: fit-content; margin: auto;
    padding: 0.625rem 1rem; border-radius: 0.5rem; background: #9f2a1f; color: white;
  }
  #undo:not(:empty) { background: var(--text); color: var(--page); }
  #undo button {
    width: auto; margin-left: 0.75rem; padding: 0 0.75rem; border: 1px solid;
    background: none; color: inherit;
  }
  #keys { color: var(--muted); font-size: 0.875rem; }
  @media (max-width: 44rem), print { #keys { display: none; } }

  main { display: grid; gap: 1rem; align-items: start; margin-top: 1.25rem; }
  @media (min-width: 44rem) { main { grid-template-columns: repeat(3, minmax(0, 1fr)); } }
  section { padding: 0.625rem; border-radius: 0.875rem; background: var(--column); }
  section.target { box-shadow: 0 0 0 2px var(--accent); }
  h2 {
    display: flex; align-items: center; gap: 0.5rem; margin: 0.25rem 0.5rem 0.75rem;
    font-size: 0.9375rem; font-weight: 600;
  }
  h2::before { content: ""; width: 0.5rem; height: 0.5rem; border-radius: 50%; background: #8b939e; }
  #doing h2::before { background: #e0a020; }
  #done h2::before { background: #2aa876; }
  .total { color: var(--muted); font-weight: 400; }
  ul { margin: 0; padding: 0; list-style: none; }
  input {
    width: 100%; padding: 0.5rem 0.75rem; border: 0; border-radius: 0.625rem;
    background: none; color: inherit; font: inherit;
  }
  input::placeholder { color: var(--muted); }
  input:hover, input:focus { background: var(--card); }

  .card {
    margin-bottom: 0.5rem; padding: 0.75rem 0.75rem 0.25rem; border-radius: 0.625rem;
    background: var(--card); box-shadow: 0 1px 2px #0002; cursor: grab;
  }
  .card.busy { box-shadow: 0 0 0 2px hsl(var(--hue) 60% 50%); }
  .card:has(.text:focus) { box-shadow: 0 0 0 2px var(--accent); }
  .text { outline: none; overflow-wrap: anywhere; white-space: pre-wrap; }
  footer { display: flex; align-items: center; margin-right: -0.5rem; }
  .editor { flex: 1; color: hsl(var(--hue) 60% 28%); font-size: 0.8125rem; font-weight: 500; }
  @media (prefers-color-scheme: dark) { .editor { color: hsl(var(--hue) 70% 72%); } }
  button {
    width: 2rem; height: 2rem; padding: 0; border: 0; border-radius: 0.375rem;
    background: none; color: var(--muted); font: inherit; cursor: pointer;
  }
  button:hover { background: var(--column); color: var(--text); }
  @media print { button, form, #presence { display: none; } }
`;

// ---- Start

const presence = h("div", { id: "presence" });
const problem = h("p", { id: "problem", role: "alert" });
const undo = h("p", { id: "undo", role: "status" });
const columnViews = COLUMNS.map(columnView);

document.title = "Team board";
document.documentElement.lang = "en";
document.head.append(h("style", {}, STYLE));
document.body.append(
  h("header", {}, h("h1", {}, "Team board"), presence),
  h("main", {}, ...columnViews.map(({ node }) => node)),
  h("p", { id: "keys" }, "Arrows: select · Shift+arrows: move · Enter: edit · Delete: delete"),
  problem,
  undo,
);

gadget.subscribe(new Subscriber(), me);
