// MCP's Streamable HTTP transport. cosd hands over a reply whole, so an event stream is read once
// it has ended, and the server can ask nothing of us.
import type { Fetch } from "ngx_cos:gatekeeper";
import { quoted } from "../shared/markdown.ts";

const VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26"];
const PAGES_MAX = 50;

/** The errors of JSON-RPC which say that a call was not run. */
const REFUSALS = [-32700, -32600, -32601, -32602];

export const HEADERS = {
  accept: "application/json, text/event-stream",
  "content-type": "application/json",
};

export interface Tool {
  name: string;
  title?: string;
  description?: string;
  inputSchema?: unknown;
  annotations?: { readOnlyHint?: boolean };
}

export interface ToolResult {
  content?: unknown;
  structuredContent?: unknown;
  isError?: boolean;
}

interface Message<T> {
  id?: unknown;
  result?: T;
  error?: { code?: number; message?: string };
}

interface Session {
  headers: Record<string, string>;
  title?: string;
}

export const requestOf = (method: string, params: object): string =>
  JSON.stringify({ jsonrpc: "2.0", id: crypto.randomUUID(), method, params });

/** The data of each event. */
function eventsIn(stream: string): string[] {
  return stream
    .replace(/\r\n?/g, "\n")
    .split("\n\n")
    .map((event) => event.split("\n").filter((line) => line.startsWith("data:")))
    .map((lines) => lines.map((line) => line.slice("data:".length)).join("\n"));
}

function messagesIn<T>(text: string): (Message<T> | null)[] {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return [];
  }
}

async function resultOf<T>(response: Response, request: string): Promise<T> {
  const { ok, status, headers } = response;
  const text = await response.text();
  const streamed = /^text\/event-stream/i.test(headers.get("content-type") ?? "");
  const { id } = JSON.parse(request);
  const answer = (streamed ? eventsIn(text) : [text])
    .flatMap(messagesIn<T>)
    .find((message) => (message?.id === id || !ok) && (message?.result || message?.error));
  if (ok && answer?.result) return answer.result;
  const reason = answer?.error ? `: ${quoted(String(answer.error.message))}` : "";
  const verb = REFUSALS.includes(Number(answer?.error?.code)) ? "refused" : "reported an error";
  if (ok) throw new Error(`The MCP server ${reason ? verb + reason : "gave no MCP answer"}.`);
  const advice =
    status === 401 ? " Connect an mcp account with a token for it, or reconnect it." : "";
  throw new Error(`The MCP server answered ${status}${reason}.${advice}`);
}

export class Client {
  readonly url: string;
  readonly #fetch: Fetch;
  #session?: Promise<Session>;

  constructor(fetch: Fetch, url: string) {
    this.#fetch = fetch;
    this.url = url;
  }

  #post(body: string, headers: Record<string, string>, fetch = this.#fetch): Promise<Response> {
    return fetch(this.url, { method: "POST", headers, body });
  }

  async #initialize(): Promise<Session> {
    const request = requestOf("initialize", {
      protocolVersion: VERSIONS[0],
      capabilities: {},
      clientInfo: { name: "ngx_cos", version: "1" },
    });
    const response = await this.#post(request, HEADERS);
    type Result = { protocolVersion: string; serverInfo?: { name?: string; title?: string } };
    const { protocolVersion, serverInfo } = await resultOf<Result>(response, request);
    if (!VERSIONS.includes(protocolVersion)) {
      throw new Error(
        `The MCP server speaks ${quoted(String(protocolVersion))}, and not one of ${VERSIONS.join(", ")}.`,
      );
    }
    const id = response.headers.get("mcp-session-id");
    const headers = {
      ...HEADERS,
      "mcp-protocol-version": protocolVersion,
      ...(id ? { "mcp-session-id": id } : {}),
    };
    await this.#post('{"jsonrpc":"2.0","method":"notifications/initialized"}', headers);
    return { headers, title: serverInfo?.title ?? serverInfo?.name };
  }

  session(): Promise<Session> {
    this.#session ??= this.#initialize().catch((error) => {
      this.forget();
      throw error;
    });
    return this.#session;
  }

  forget(): void {
    this.#session = undefined;
  }

  /** An ended session should give 404. Many servers give 400. */
  async read<T>(request: string, again = true): Promise<T> {
    const session = this.session();
    const { headers } = await session;
    const response = await this.#post(request, headers);
    if (!again || !headers["mcp-session-id"] || ![400, 404].includes(response.status)) {
      return resultOf<T>(response, request);
    }
    if (this.#session === session) this.forget();
    return this.read(request, false);
  }

  /** Once only. The result is undefined if cosd replays an answer that was too large to keep. */
  async write(fetch: Fetch, request: string): Promise<ToolResult | undefined> {
    const response = await this.#post(request, (await this.session()).headers, fetch);
    return response.ok && response.headers.has("x-cos-body")
      ? undefined
      : resultOf(response, request);
  }

  async listTools(): Promise<Tool[]> {
    const all: Tool[] = [];
    for (let count = 0, cursor: string | undefined; count < PAGES_MAX; count++) {
      const page: { tools?: Tool[]; nextCursor?: string } = await this.read(
        requestOf("tools/list", { cursor }),
      );
      all.push(...(page.tools ?? []));
      cursor = page.nextCursor;
      if (!cursor) return all;
    }
    throw new Error(`The MCP server's list of tools is longer than ${PAGES_MAX} pages.`);
  }
}
