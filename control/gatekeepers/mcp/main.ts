import type { Action, Description, Driver, Grant, Outcome } from "ngx_cos:gatekeeper";
import types from "api-text";
import { resourceOf } from "../shared/context.ts";
import { quoted } from "../shared/markdown.ts";
import { Client } from "./client.ts";
import { hintsReadOnly, type McpContext, methodsOf, type Session, sessionFor } from "./session.ts";

const RESULT_MAX = 512 * 1024;
const TOO_LARGE = JSON.stringify({
  content: [{ type: "text", text: "The call was made, but its result was not kept." }],
});

export class Gatekeeper implements Driver<string, string> {
  readonly #ctx: McpContext;
  #own?: Client;

  constructor(ctx: McpContext) {
    this.#ctx = ctx;
  }

  get #client(): Client {
    this.#own ??= new Client(this.#ctx.fetch, resourceOf(this.#ctx).params.prefix);
    return this.#own;
  }

  get #chosen(): [string, string][] {
    return Object.entries(resourceOf(this.#ctx).tools ?? {});
  }

  async describe(): Promise<Description> {
    const tools = await this.#client.listTools();
    const offered = tools.map((tool) => tool.name + (hintsReadOnly(tool) ? " (read-only)" : ""));
    const offer = `The server has: ${offered.join(", ") || "none"}.`;
    if (!this.#chosen.length) throw new Error(`Choose the tools to bind. ${offer}`);
    for (const [name, mode] of this.#chosen) {
      const tool = tools.find((candidate) => candidate.name === name);
      if (!tool) throw new Error(`There is no tool ${quoted(name)}. ${offer}`);
      if (mode === "read" && !hintsReadOnly(tool)) {
        throw new Error(`The server does not say that ${quoted(name)} is read-only.`);
      }
    }
    return {
      title: String((await this.#client.session()).title || this.#client.url),
      snippet: this.#chosen.map(([name, mode]) => `${name} (${mode})`).join(", "),
      suggestedBindingName: "MCP",
      tsType: "McpSession",
    };
  }

  /** Nothing here is the server's text, which only an observation may give: see listTools(). */
  getTypeScriptTypes(): string {
    const methods = methodsOf(this.#chosen.map(([name]) => name)).map(
      ([method]) => `  ${method}(args?: Record<string, unknown>): Promise<McpCallResult>;\n`,
    );
    return `${types}\nexport interface McpSession {\n${methods.join("")}}\n`;
  }

  startSession(): Session {
    return sessionFor(this.#ctx, this.#client);
  }

  async applyAction({ data }: Action<string>, grant: Grant): Promise<Outcome<string>> {
    // A request's id may be used once in a session.
    if (grant.resumed) this.#client.forget();
    // The call can be sent only once, so a read finds out first whether the session has ended.
    await this.#client.listTools();
    const result = JSON.stringify(await this.#client.write(grant.fetch, data));
    return { result: result && result.length <= RESULT_MAX ? result : TOO_LARGE };
  }
}
