// What a gadget sees. cosd holds each call to the chosen tools again.
import { RpcTarget } from "cloudflare:workers";
import type { Context } from "ngx_cos:gatekeeper";
import { integer, isJson, optional, record, text } from "../shared/arguments.ts";
import { resourceOf } from "../shared/context.ts";
import { Gate } from "../shared/gate.ts";
import { block, code, paragraphs, quoted } from "../shared/markdown.ts";
import type { McpCallResult, McpContent, McpSession, McpToolInfo } from "./api.d.ts";
import { type Client, HEADERS, requestOf, type Tool, type ToolResult } from "./client.ts";

/** cosd reads no longer a call. */
const REQUEST_MAX = 256 * 1024;

/** How long the server's read-only hints are relied on. */
const HINTS_LIFETIME = 60_000;

/** A stub has these itself. */
const RESERVED = ["then", "catch", "finally", "dup", "map", "onRpcBroken"];

/** An action's data is its request, and its result is the tool's, as JSON text. */
export type McpContext = Context<string, string>;

const listOptions = record({ name: optional(text(128)), search: optional(text(200)) });

export const hintsReadOnly = (tool: Tool): boolean => tool.annotations?.readOnlyHint === true;

function succeeded({ content, structuredContent, isError }: ToolResult): McpCallResult {
  const blocks: McpContent[] = Array.isArray(content) ? content : [];
  const texts = blocks.flatMap((part) => (part?.type === "text" ? [part.text] : []));
  return {
    status: "ok",
    content: blocks,
    text: texts.join("\n"),
    ...(structuredContent === undefined ? {} : { structuredContent }),
    ...(isError ? { isError: true } : {}),
  };
}

const pending = (actionId: number): McpCallResult => ({
  status: "pending",
  actionId,
  message: "The call is waiting for approval.",
});

export class Session extends RpcTarget implements McpSession {
  readonly #ctx: McpContext;
  readonly #gate: Gate<string>;
  readonly #client: Client;
  readonly #chosen: Map<string, string>;
  #hints?: { tools: McpToolInfo[]; until: number };

  constructor(ctx: McpContext, client: Client) {
    super();
    this.#ctx = ctx;
    this.#gate = new Gate(ctx);
    this.#client = client;
    this.#chosen = new Map(Object.entries(resourceOf(ctx).tools ?? {}));
  }

  /** A tool whose hint has been withdrawn is an action again. */
  async #tools(): Promise<McpToolInfo[]> {
    const offered = await this.#client.listTools();
    const tools = offered
      .filter(({ name }) => this.#chosen.has(name))
      .map((tool): McpToolInfo => {
        const { name, title, description, inputSchema } = tool;
        const reads = this.#chosen.get(name) === "read" && hintsReadOnly(tool);
        const classifiedBy = reads ? "server-annotation" : "default";
        return {
          name,
          title,
          description,
          mode: reads ? "read" : "action",
          classifiedBy,
          inputSchema,
        };
      });
    this.#hints = { tools, until: Date.now() + HINTS_LIFETIME };
    return tools;
  }

  async #stillReads(name: string): Promise<boolean> {
    const tools =
      this.#hints && Date.now() < this.#hints.until ? this.#hints.tools : await this.#tools();
    return tools.some((tool) => tool.name === name && tool.mode === "read");
  }

  async listTools(options?: unknown): Promise<McpToolInfo[]> {
    const { name, search = "" } = listOptions(options, "options");
    const words = search.toLowerCase().split(/\s+/);
    const tools = await this.#gate.read({ title: "List the tools" }, () => this.#tools());
    return tools.filter((tool) => {
      const about = [tool.name, tool.title, tool.description].join(" ").toLowerCase();
      return (name ?? tool.name) === tool.name && words.every((word) => about.includes(word));
    });
  }

  async callTool(given: unknown, givenArgs?: unknown): Promise<McpCallResult> {
    const name = text(128)(given, "name");
    const args = givenArgs ?? {};
    if (!this.#chosen.has(name))
      throw new Error(`${quoted(name)} is not one of this binding's tools.`);
    if (typeof args !== "object" || Array.isArray(args) || !isJson(args)) {
      throw new TypeError("A tool's arguments must be a plain object of JSON values.");
    }
    const request = requestOf("tools/call", { name, arguments: args });
    if (new TextEncoder().encode(request).length > REQUEST_MAX) {
      throw new RangeError("A call is limited to 256 KiB of JSON.");
    }
    const { url } = this.#client;
    const about = {
      title: `Call ${quoted(name)}`,
      description: paragraphs(
        `Call the tool ${code(name)} of ${code(url)} with:`,
        block(JSON.stringify(args, null, 2)),
      ),
    };
    if (this.#chosen.get(name) === "read") {
      const result = await this.#gate.read(about, async () =>
        (await this.#stillReads(name)) ? this.#client.read<ToolResult>(request) : undefined,
      );
      if (result) return succeeded(result);
    }
    const requests = [{ method: "POST", url, headers: HEADERS, body: request }];
    return pending(await this.#gate.write(() => ({ ...about, data: request, requests })));
  }

  async getActionResult(given: unknown): Promise<McpCallResult> {
    const id = integer(1, Number.MAX_SAFE_INTEGER)(given, "actionId");
    return this.#gate.read({ title: `Read the result of action ${id}` }, async () => {
      const action = await this.#ctx.getAction(id);
      if (!action) throw new Error(`This binding has no action ${id}.`);
      if (action.state === "pending") return pending(id);
      if (action.state === "applied") return succeeded(JSON.parse(action.result ?? "{}"));
      if (action.state === "rejected")
        return { status: "rejected", message: "The call was rejected." };
      const what = action.state === "unknown" ? "may or may not have taken effect" : "failed";
      return { status: "failed", message: `The call ${what}. Its approver can retry it.` };
    });
  }
}

/** Each tool's method, if its name gives one that is no other's. */
export function methodsOf(names: string[]): [method: string, tool: string][] {
  const all = names.map((name): [string, string] => [
    name
      .replace(/[^a-z0-9]+(.?)/gi, (_, next: string) => next.toUpperCase())
      .replace(/^./, (first) => first.toLowerCase()),
    name,
  ]);
  return all.filter(
    ([method, name]) =>
      /^[a-z]/.test(method) &&
      !RESERVED.includes(method) &&
      !(method in Session.prototype) &&
      all.every(([other, its]) => other !== method || its === name),
  );
}

export function sessionFor(ctx: McpContext, client: Client): Session {
  class WithTools extends Session {}
  for (const [method, tool] of methodsOf(Object.keys(resourceOf(ctx).tools ?? {}))) {
    Object.defineProperty(WithTools.prototype, method, {
      value(this: Session, args?: unknown) {
        return this.callTool(tool, args);
      },
    });
  }
  return new WithTools(ctx, client);
}
