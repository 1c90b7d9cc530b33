import { DurableObject } from "cloudflare:workers";

const MAX_EXPENSES = 1000;
const MAX_TEXT = 80;
const MAX_CENTS = 100_000_000;

function checkText(value, name) {
  const text = typeof value === "string" ? value.trim() : "";
  if (!text || text.length > MAX_TEXT)
    throw new Error(`${name} needs 1 to ${MAX_TEXT} characters.`);
  return text;
}

export class Gadget extends DurableObject {
  #subscribers = new Set();

  async list() {
    const stored = await this.ctx.storage.list({ prefix: "expense:" });
    return [...stored.values()].sort((a, b) => b.time - a.time);
  }

  async add({ who, what, cents }) {
    if (!Number.isInteger(cents) || cents < 0 || cents > MAX_CENTS) {
      throw new Error(`The amount must be from 0 to ${MAX_CENTS / 100}.`);
    }
    const id = crypto.randomUUID();
    const expense = {
      id,
      who: checkText(who, "Who"),
      what: checkText(what, "What"),
      cents,
      time: Date.now(),
    };
    if ((await this.list()).length >= MAX_EXPENSES) {
      throw new Error(`There is room for ${MAX_EXPENSES} expenses.`);
    }
    await this.ctx.storage.put(`expense:${id}`, expense);
    await this.#publish();
  }

  async remove(id) {
    await this.ctx.storage.delete(`expense:${id}`);
    await this.#publish();
  }

  async subscribe(subscriber) {
    this.#subscribers.add(subscriber.dup());
    await this.#publish();
  }

  async #publish() {
    const expenses = await this.list();
    for (const subscriber of this.#subscribers) {
      subscriber.update(expenses).catch(() => {
        if (this.#subscribers.delete(subscriber)) subscriber[Symbol.dispose]();
      });
    }
  }
}
