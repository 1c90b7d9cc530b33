// A server made with the official MCP SDK, which records the calls that reach its tools.
import { randomUUID } from "node:crypto";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { startVendor } from "./vendor.mjs";

/** At /events it has sessions and answers with event streams; at /json, neither. */
export async function startMcp() {
  const sessions = new Map();
  async function newTransport(stateful) {
    const server = new Server({ name: "Notes", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const at = Number(params?.cursor ?? 0);
      const tools = Object.entries(mcp.readOnly).map(([name, readOnlyHint]) => ({
        name,
        description: `It does ${name}.`,
        inputSchema: { type: "object" },
        annotations: { readOnlyHint },
      }));
      const nextCursor = at + 2 < tools.length ? String(at + 2) : undefined;
      return { tools: tools.slice(at, at + 2), nextCursor };
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification }) => {
      if (mcp.refusals.length) throw Object.assign(new Error(), mcp.refusals.shift());
      const { text = "", times = 1, isError } = params.arguments;
      mcp.calls.push(`${params.name} ${text}`);
      const progress = { progressToken: 1, progress: 1 };
      await sendNotification({ method: "notifications/progress", params: progress });
      return { content: [{ type: "text", text: `did ${text.repeat(times)}` }], isError };
    });
    const transport = new Transport({
      sessionIdGenerator: stateful ? randomUUID : undefined,
      enableJsonResponse: !stateful,
      onsessioninitialized: (id) => sessions.set(id, transport),
    });
    await server.connect(transport);
    return transport;
  }
  const mcp = await startVendor("mcp", async ({ url, method, headers, body, user }) => {
    if (url === "/private" && !user) return new Response(null, { status: 401 });
    const id = headers["mcp-session-id"];
    const transport = id ? sessions.get(id) : await newTransport(url === "/events");
    if (!transport) return new Response(null, { status: 404 });
    const reply = await transport.handleRequest(
      new Request(mcp.url + url, { method, headers, body }),
    );
    // An event stream's tool has run only once the stream has ended.
    return new Response(await reply.text(), reply);
  });
  return Object.assign(mcp, {
    readOnly: { find_notes: true, count: true, add_note: false, wipe: false },
    calls: [],
    /** The next calls get these JSON-RPC errors, each {code, message}, and do nothing. */
    refusals: [],
    endSessions: () => sessions.clear(),
  });
}
