// What a gadget sees: the document, with its own open edits laid over it.
import { RpcTarget } from "cloudflare:workers";
import type { Context } from "ngx_cos:gatekeeper";
import { text } from "../shared/arguments.ts";
import { Gate } from "../shared/gate.ts";
import { quoted } from "../shared/markdown.ts";
import type { DocMetadata, GoogleDocSession } from "./api.d.ts";
import type { Block } from "./blocks.ts";
import type { Docs } from "./docs.ts";
import { bodyOf } from "./document.ts";
import { describe, type Edit, isApplied, newMarker, simulate } from "./edits.ts";
import { render } from "./render.ts";
import { Replay } from "./replay.ts";

const markdown = text(250_000);

export class Session extends RpcTarget implements GoogleDocSession {
  readonly #ctx: Context<Edit>;
  readonly #gate: Gate<Edit>;
  readonly #docs: Docs;
  readonly #replay = new Replay();

  constructor(ctx: Context<Edit>, docs: Docs) {
    super();
    this.#ctx = ctx;
    this.#gate = new Gate(ctx);
    this.#docs = docs;
  }

  /** The edits are listed first, so that one applied meanwhile is seen twice rather than missed. */
  async #simulated(): Promise<Block[]> {
    const actions = await this.#ctx.viewOpenActions();
    const document = await this.#docs.get();
    const applied = actions.findLastIndex(({ data }) => isApplied(data, document));
    const edits = actions.slice(applied + 1).map(({ data }) => data);
    return this.#replay.run(bodyOf(document).shown, edits);
  }

  getMetadata(): Promise<DocMetadata> {
    return this.#gate.read({ title: "Read the document's title" }, async () => ({
      title: await this.#docs.title(),
      lastModified: (await this.#ctx.viewOpenActions()).at(-1)?.created ?? new Date(),
    }));
  }

  getContent(): Promise<string> {
    return this.#gate.read({ title: "Read the document" }, async () =>
      render(await this.#simulated()),
    );
  }

  #submission(title: string, data: Edit) {
    const requests = [{ method: "POST", url: this.#docs.updateUrl }];
    return { title, description: describe(data), data, requests };
  }

  async replaceText(oldMarkdown: unknown, newMarkdown: unknown): Promise<void> {
    const old = markdown(oldMarkdown, "oldMarkdown");
    const edit = { old, text: markdown(newMarkdown, "newMarkdown"), marker: newMarker() };
    if (!old) throw new TypeError("oldMarkdown cannot be empty; use appendText().");
    await this.#gate.write(async () => {
      await this.#ctx.authorizeObservation({ title: `Find ${quoted(old)} in the document` });
      simulate(await this.#simulated(), edit);
      return this.#submission(`Replace ${quoted(old)} in the document`, edit);
    });
  }

  async appendText(given: unknown): Promise<void> {
    const edit = { text: markdown(given, "markdown"), marker: newMarker() };
    if (!edit.text.trim()) return;
    await this.#gate.write(() => ({
      ...this.#submission(`Append ${quoted(edit.text)} to the document`, edit),
      actionKind: "append",
      autoApprovable: true,
    }));
  }
}
