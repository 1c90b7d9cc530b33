// The board's server. The page can call every public method of `Gadget`, and no #private one.

import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
import { CSV, csvLines } from "./csv.js";

const TITLES = { todo: "To do", doing: "Doing", done: "Done" };
const COLUMNS = Object.keys(TITLES);
const MAX_CARDS = 300;
const MAX_TEXT = 500;

const FIRST_CARDS = [
  ["todo", "Open this page in a second tab, and watch both change together"],
  ["todo", "Drag a card to another column, or use its arrows"],
  ["todo", "With a card selected, Shift and an arrow key move it"],
  ["doing", "Click a card to edit it. Everyone sees who is typing."],
  ["doing", "Share the board, and plan something together"],
  ["done", "Run a first gadget"],
];

// Anything can arrive over RPC, so the server checks what it is given.
function checkText(text) {
  if (typeof text !== "string" || text.trim() === "") throw new Error("A card needs some text.");
  if (text.length > MAX_TEXT) throw new Error(`A card holds at most ${MAX_TEXT} characters.`);
  return text.trim();
}

function checkColumn(column) {
  if (!COLUMNS.includes(column)) throw new Error(`The columns are ${COLUMNS.join(", ")}.`);
  return column;
}

export class Gadget extends DurableObject {
  // Each open page's callback, and who is looking at it. Memory is lost when the server stops.
  #pages = new Map();

  constructor(ctx, env) {
    super(ctx, env);
    if (!this.#kv.get("seeded")) {
      for (const [column, text] of FIRST_CARDS) this.addCard(column, text);
      this.#kv.put("seeded", true);
    }
  }

  // Storage lasts. No reply leaves the server before the writes that came before it are saved.
  get #kv() {
    return this.ctx.storage.kv;
  }

  listCards() {
    const cards = Array.from(this.#kv.list({ prefix: "card:" }), ([, card]) => card);
    return cards.sort((a, b) => a.rank - b.rank);
  }

  addCard(column, text, beforeId) {
    const cards = this.listCards();
    if (cards.length >= MAX_CARDS) throw new Error(`A board holds at most ${MAX_CARDS} cards.`);
    const id = crypto.randomUUID();
    const rank = (cards.at(-1)?.rank ?? 0) + 1;
    this.#kv.put(`card:${id}`, { id, text: checkText(text), column: checkColumn(column), rank });
    if (beforeId) this.moveCard(id, column, beforeId);
    else this.#sendCards();
    return id;
  }

  editCard(id, text) {
    this.#kv.put(`card:${id}`, { ...this.#card(id), text: checkText(text) });
    this.#sendCards();
  }

  // Puts a card above the card `beforeId`, or else at the end of the column.
  moveCard(id, column, beforeId) {
    const moved = { ...this.#card(id), column: checkColumn(column) };
    const cards = this.listCards().filter((card) => card.column === column && card.id !== id);
    const index = cards.findIndex((card) => card.id === beforeId);
    cards.splice(index < 0 ? cards.length : index, 0, moved);
    // Writes with no `await` between them are saved together or not at all.
    for (const [rank, card] of cards.entries()) this.#kv.put(`card:${card.id}`, { ...card, rank });
    this.#sendCards();
  }

  removeCard(id) {
    this.#kv.delete(`card:${id}`);
    this.#sendCards();
  }

  subscribe(callback, { id, name, hue, editing }) {
    // An argument is disposed when the call returns. dup() makes a stub that lasts.
    const page = callback.dup();
    this.#pages.set(page, {
      id: String(id).slice(0, 40),
      name: String(name).slice(0, 40),
      hue: Number(hue) || 0,
      editing: editing ? String(editing).slice(0, 40) : null,
    });
    page.onRpcBroken(() => {
      this.#pages.delete(page);
      this.#sendPeople();
    });
    page.showCards(this.listCards()).catch(() => {});
    this.#sendPeople();
  }

  setEditing(personId, cardId) {
    for (const person of this.#pages.values()) {
      if (person.id === personId) person.editing = cardId ? String(cardId).slice(0, 40) : null;
    }
    this.#sendPeople();
  }

  #card(id) {
    const card = this.#kv.get(`card:${id}`);
    if (!card) throw new Error("That card has been deleted.");
    return card;
  }

  #sendCards() {
    this.#broadcast("showCards", this.listCards());
  }

  #sendPeople() {
    this.#broadcast("showPeople", [...this.#pages.values()]);
  }

  // Nothing is awaited, so a slow page delays nobody. onRpcBroken deals with a page that is gone.
  #broadcast(method, value) {
    for (const page of this.#pages.keys()) page[method](value).catch(() => {});
  }
}

export class ExportHandler extends WorkerEntrypoint {
  getExportFormats() {
    return [CSV];
  }

  async export(gadget) {
    const cards = await gadget.listCards();
    const rows = COLUMNS.flatMap((id) =>
      cards.filter(({ column }) => column === id).map(({ text }) => [TITLES[id], text]),
    );
    return new Blob([csvLines([["Column", "Card"], ...rows])]).stream();
  }
}
