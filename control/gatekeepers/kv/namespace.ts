// What a gadget sees: the store, with its own open writes laid over it.
import { RpcTarget } from "cloudflare:workers";
import type { Action, Context } from "ngx_cos:gatekeeper";
import { integer, isJson, optional, record } from "../shared/arguments.ts";
import { Gate } from "../shared/gate.ts";
import { block, code, paragraphs, quoted } from "../shared/markdown.ts";
import { Grouping } from "../shared/overlay.ts";
import type { KvNamespace } from "./api.d.ts";
import { compareKeys, load, loadKeys, PAGE_MAX, requestFor, type Write } from "./store.ts";

const KEY_MAX = 1024;
const VALUE_MAX = 1024 * 1024;

const byKey = new Grouping(({ data }: Action<Write>) => data.key);

const sizeOf = (text: string): number => new TextEncoder().encode(text).length;

function keyStart(value: unknown, name: string): string {
  if (typeof value === "string" && value.isWellFormed() && sizeOf(value) <= KEY_MAX) return value;
  throw new TypeError(`${name} must be a string of at most ${KEY_MAX} bytes of UTF-8.`);
}

function checkKey(value: unknown): string {
  if (value === "") throw new TypeError("A key cannot be empty.");
  return keyStart(value, "A key");
}

const listOptions = record({
  prefix: optional(keyStart),
  after: optional(keyStart),
  limit: optional(integer(1, PAGE_MAX)),
});

function toJson(value: unknown): string {
  if (!isJson(value)) {
    throw new TypeError(
      "A value must be JSON: null, booleans, finite numbers, strings, arrays and plain objects.",
    );
  }
  const json = JSON.stringify(value);
  if (sizeOf(json) > VALUE_MAX) throw new RangeError("A value is limited to 1 MiB of JSON.");
  return json;
}

export class Namespace extends RpcTarget implements KvNamespace {
  readonly #ctx: Context<Write>;
  readonly #gate: Gate<Write>;
  readonly #name: string;

  constructor(ctx: Context<Write>, name: string) {
    super();
    this.#ctx = ctx;
    this.#gate = new Gate(ctx);
    this.#name = name;
  }

  /** Taken before the store is read, so that a write applied meanwhile is in one or both. */
  async #openWrites(): Promise<ReadonlyMap<string, Action<Write>[]>> {
    return byKey.of(await this.#ctx.viewOpenActions());
  }

  async #write(write: Write): Promise<void> {
    const verb = write.json === null ? "Delete" : "Set";
    await this.#gate.write(() => ({
      title: `${verb} ${quoted(write.key)} in ${this.#name}`,
      description: paragraphs(
        `${verb} the key ${code(write.key)} in the namespace ${code(this.#name)}.`,
        write.json !== null && block(write.json),
      ),
      data: write,
      requests: [requestFor(write)],
      actionKind: "write",
      autoApprovable: true,
    }));
  }

  async get(given: unknown): Promise<unknown> {
    const key = checkKey(given);
    const title = `Read ${quoted(key)} in ${this.#name}`;
    return this.#gate.read({ title, description: `Read the key ${code(key)}.` }, async () => {
      const latest = (await this.#openWrites()).get(key)?.at(-1);
      const json = latest ? latest.data.json : await load(this.#ctx.fetch, key);
      return json == null ? undefined : JSON.parse(json);
    });
  }

  async put(key: unknown, value: unknown): Promise<void> {
    await this.#write({ key: checkKey(key), json: toJson(value) });
  }

  async delete(key: unknown): Promise<void> {
    await this.#write({ key: checkKey(key), json: null });
  }

  async list(options?: unknown): Promise<string[]> {
    const { prefix = "", after = "", limit = PAGE_MAX } = listOptions(options, "options");
    const description = prefix
      ? `List the keys that start with ${code(prefix)}.`
      : "List all keys.";
    return this.#gate.read({ title: `List keys in ${this.#name}`, description }, async () => {
      const open: [string, string | null][] = [];
      (await this.#openWrites()).forEach((writes, key) => {
        if (!key.startsWith(prefix) || compareKeys(key, after) <= 0) return;
        open.push([key, writes[writes.length - 1].data.json]);
      });
      const deletions = open.filter(([, json]) => json === null).length;
      const keys = new Set(await loadKeys(this.#ctx.fetch, prefix, after, limit + deletions));
      for (const [key, json] of open) {
        if (json === null) keys.delete(key);
        else keys.add(key);
      }
      return [...keys].sort(compareKeys).slice(0, limit);
    });
  }
}
