// The two official MCP clients, as an agent would use them on /mcp.
import assert from "node:assert/strict";
import * as second from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const INFO = { name: "test", version: "1" };

/** Each `make` gives a client and its transport, which has these options. */
export const CLIENTS = [
  {
    name: "the 1.x client",
    revision: "2025-11-25",
    make: (url, options) => [
      new Client(INFO),
      new StreamableHTTPClientTransport(new URL(url), options),
    ],
  },
  {
    name: "the 2.x client",
    revision: "2026-07-28",
    make: (url, options) => [
      new second.Client(INFO, { versionNegotiation: { mode: "auto" } }),
      new second.StreamableHTTPClientTransport(new URL(url), options),
    ],
  },
];

/** Resolves to the connected client, with shorthands that resolve to a tool's text. */
export async function connectMcp(kind, url, options) {
  const [client, transport] = kind.make(url, options);
  await client.connect(transport);
  async function call(name, args, isError) {
    const result = await client.callTool({ name, arguments: args });
    const [{ text }] = result.content;
    assert.equal(result.isError, isError, text);
    return text;
  }
  const code = (body) => ({ code: `export default async function (self, env, ctx) {\n${body}\n}` });
  const self = {
    client,
    transport,
    use: (name, args) => call(name, args, false),
    fail: (name, args) => call(name, args, true),
    /** Runs a function with this body, which starts on line 2, and resolves to its result. */
    run: async (body) =>
      JSON.parse(/^Result: (.*)/ms.exec(await self.use("execute_code", code(body)))[1]),
    throws: (body) => self.fail("execute_code", code(body)),
  };
  return self;
}

/** The lines of a tool's text that are JSON objects. */
export const recordsIn = (text) =>
  text
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));

/** An authProvider that keeps all in memory. `asked` is where it would have sent the browser. */
export function memoryProvider(redirectUrl, more) {
  const self = {
    redirectUrl,
    clientMetadata: { client_name: "Desk", redirect_uris: [redirectUrl] },
    state: () => "a state & more",
    clientInformation: () => self.client,
    saveClientInformation: (client) => void (self.client = client),
    tokens: () => self.held,
    saveTokens: (tokens) => void (self.held = tokens),
    codeVerifier: () => self.verifier,
    saveCodeVerifier: (verifier) => void (self.verifier = verifier),
    discoveryState: () => self.discovered,
    saveDiscoveryState: (state) => void (self.discovered = state),
    redirectToAuthorization: (url) => void (self.asked = url),
    ...more,
  };
  return self;
}

/**
 * Gives a client only `url`. `consent(address)` plays the user, and resolves to the address that
 * their browser came back to. Resolves as connectMcp() does.
 */
export async function signInMcp(kind, url, authProvider, consent) {
  const [client, transport] = kind.make(url, { authProvider });
  await assert.rejects(client.connect(transport), /Unauthorized/);
  const { searchParams } = new URL(await consent(authProvider.asked));
  assert.equal(searchParams.get("state"), authProvider.state());
  await transport.finishAuth(searchParams.get("code"), searchParams.get("iss"));
  return await connectMcp(kind, url, { authProvider });
}
