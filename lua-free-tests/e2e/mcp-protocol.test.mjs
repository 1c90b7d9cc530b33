// /mcp as HTTP: who gets in, each revision's rules, and bad input.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { startCos, until } from "../support/cos.mjs";
import { COUNTER, person, withSso } from "../support/people.mjs";

const cos = await startCos({ nginx: withSso });
after(() => cos.stop());
const alice = person(cos, "alice");
const agent = await agentOf(cos, alice);

const MODERN = "2026-07-28";
const VERSION = "MCP-Protocol-Version";
const message = (method, params, id = 1) => ({ jsonrpc: "2.0", id, method, params });
const meta = (version) => ({
  "io.modelcontextprotocol/protocolVersion": version,
  "io.modelcontextprotocol/clientCapabilities": {},
});

async function post(body, headers = {}, { who = agent.headers, base = cos.origin, signal } = {}) {
  const reply = await fetch(`${base}/mcp`, {
    method: "POST",
    headers: { "content-type": "application/json", ...who, ...headers },
    body: typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    signal,
  });
  const text = await reply.text();
  const json = reply.headers.get("content-type") === "application/json" && JSON.parse(text);
  return { status: reply.status, headers: reply.headers, text, json };
}

const outcome = async (...args) => {
  const { status, json } = await post(...args);
  return [status, json.error?.code];
};

test("only an agent's token gets in", async () => {
  const ping = message("ping");
  assert.deepEqual((await post(ping)).json, { jsonrpc: "2.0", id: 1, result: {} });
  assert.equal((await post(ping, {}, { who: {} })).status, 401);
  assert.equal((await post(ping, {}, { who: alice.headers, base: alice.base })).status, 401);
  const wrong = await post(ping, { Authorization: `${agent.headers.Authorization}0` });
  assert.equal(wrong.status, 401);
  assert.match(wrong.headers.get("www-authenticate"), /^Bearer error="invalid_token"/);
  const users = await post(ping, cos.headers);
  assert.deepEqual([users.status, /--agent/.test(users.text)], [403, true]);
  assert.equal((await post(ping, { Origin: "https://other.test" })).status, 403);
  for (const method of ["GET", "DELETE"]) {
    const reply = await fetch(`${cos.origin}/mcp`, { method, headers: agent.headers });
    assert.deepEqual([reply.status, reply.headers.get("allow")], [405, "POST"]);
  }
});

test("the handshake takes each 2025 revision, and offers the last in place of any other", async () => {
  for (const [protocolVersion, expected = protocolVersion] of [
    ["2025-03-26"],
    ["2025-06-18"],
    ["2025-11-25"],
    ["2024-11-05", "2025-11-25"],
    [MODERN, "2025-11-25"],
    [7, "2025-11-25"],
  ]) {
    const { json, headers } = await post(message("initialize", { protocolVersion }));
    assert.equal(json.result.protocolVersion, expected);
    assert.equal(headers.get("mcp-session-id"), null);
    const listed = await post(message("tools/list"), { [VERSION]: expected });
    assert.deepEqual(Object.keys(listed.json.result), ["tools"]);
  }
  const told = await post({ jsonrpc: "2.0", method: "notifications/initialized" });
  assert.deepEqual([told.status, told.text], [202, ""]);
  assert.deepEqual(await outcome(message("ping"), { [VERSION]: "2025-01-01" }), [400, -32022]);
  assert.deepEqual(await outcome(message("server/discover")), [200, -32601]);
});

test("2026-07-28 wants its headers to match the body", async () => {
  const call = message("tools/call", { name: "list_gadgets", _meta: meta(MODERN) });
  const headers = { [VERSION]: MODERN, "Mcp-Method": "tools/call", "Mcp-Name": "list_gadgets" };
  assert.equal((await post(call, headers)).json.result.resultType, "complete");
  const encoded = (name) => ({ ...headers, "Mcp-Name": `=?base64?${btoa(name)}?=` });
  assert.deepEqual(await outcome(call, encoded("list_gadgets")), [200, undefined]);
  assert.deepEqual(await outcome(call, encoded("list_actions")), [400, -32020]);
  for (const name of Object.keys(headers)) {
    const { [name]: _, ...without } = headers;
    assert.deepEqual(await outcome(call, without), [400, -32020], name);
    assert.deepEqual(await outcome(call, { ...headers, [name]: "ping" }), [400, -32020], name);
  }
  const bare = message("tools/call", { name: "list_gadgets" });
  assert.deepEqual(await outcome(bare, headers), [400, -32602]);
  const ping = message("ping", { _meta: meta(MODERN) });
  assert.deepEqual(await outcome(ping, { ...headers, "Mcp-Method": "ping" }), [404, -32601]);
});

test("2025-03-26 alone has batches", async () => {
  const batch = [
    message("tools/call", { name: "list_gadgets" }, "a"),
    { jsonrpc: "2.0", method: "notifications/cancelled" },
    7,
    message("ping", undefined, "b"),
  ];
  const { json } = await post(batch);
  assert.deepEqual(
    json.map(({ id, error }) => error?.code ?? id),
    ["a", -32600, "b"],
  );
  assert.deepEqual(await outcome(batch, { [VERSION]: "2025-06-18" }), [400, -32600]);
});

test("a bad body is refused with its cause", async () => {
  for (const [body, code, cause] of [
    ["", -32700, /not JSON/],
    ['{"id":1,"id":2}', -32700, /duplicate/],
    [Buffer.from([0x22, 0xff, 0x22]), -32700, /not JSON/],
    ["[".repeat(9000), -32700, /depth/],
    ["null", -32600, /not a JSON-RPC/],
    [{ ...message("ping"), jsonrpc: "1.0" }, -32600, /not a JSON-RPC/],
    [message("ping", undefined, null), -32600, /not a JSON-RPC/],
    [message("ping", [1]), -32600, /not a JSON-RPC/],
    [[], -32600, /from 1 to 16/],
    [Array(17).fill(message("ping")), -32600, /from 1 to 16/],
    [message("ping", { a: Array(10_000).fill(0) }), -32600, /10000 JSON values/],
  ]) {
    const { status, json } = await post(body);
    assert.deepEqual([status, json.error.code], [400, code], String(cause));
    assert.match(json.error.message, cause);
  }
  const padded = (size) => JSON.stringify(message("ping")).padEnd(size);
  assert.equal((await post(padded(4 << 20))).status, 200);
  assert.equal((await post(padded((4 << 20) + 1))).status, 413);

  const deep = JSON.parse(`${'{"a":'.repeat(2000)}1${"}".repeat(2000)}`);
  for (const args of [[], "text", { files: deep }]) {
    const { json } = await post(message("tools/call", { name: "create_gadget", arguments: args }));
    assert.equal(json.result.isError, true);
  }
});

/** A new agent of `user`, the call that hangs in its gadget, and how many have got there. */
async function hanging(user) {
  const own = await agentOf(cos, user);
  const id = await own.api.createGadget({ title: "Slow", files: COUNTER });
  const { stub } = await user.join(id);
  const code = "export default (self, env) => env.SLOW.hang()";
  const call = message("tools/call", { name: "execute_code", arguments: { code } });
  return { own, call, reached: (count) => until(async () => (await stub.hanging()) === count) };
}

test("revoking a token ends its calls, also one whose client has left", async () => {
  const { own, call, reached } = await hanging(alice);
  const leave = new AbortController();
  const left = assert.rejects(post(call, own.headers, { signal: leave.signal }));
  const waiting = post(call, own.headers);
  await reached(2);
  leave.abort();
  await left;
  await alice.api.revokeToken(own.token.id);
  assert.equal((await waiting).status, 401);
  assert.equal((await post(message("ping"), own.headers)).status, 401);
  await until(() => cos.pids().actors.length <= 1, "only the gadget to be left");
});

test("one user's agents cannot have more than 64 requests under way", async () => {
  const bob = person(cos, "bob");
  const own = await agentOf(cos, bob);
  const files = { "server.js": "await new Promise((done) => setTimeout(done, 1e6));" };
  const gadget = await own.api.createGadget({ files });
  const call = message("tools/call", { name: "describe", arguments: { gadget } });
  const calls = Array.from({ length: 65 }, () => post(call, own.headers));
  const first = await Promise.race(calls);
  assert.deepEqual([first.status, /limited to 64/.test(first.text)], [429, true], first.text);
  assert.equal((await post(message("ping"))).status, 200);
  await bob.api.openGadget(gadget).delete();
  const statuses = (await Promise.all(calls)).map(({ status }) => status);
  assert.equal(statuses.filter((status) => status === 200).length, 64);
  assert.equal((await post(message("ping"), own.headers)).status, 200);
});

test("an agent that keeps opening a gadget does not keep its owner from changing it", async () => {
  const carol = person(cos, "carol");
  const own = await agentOf(cos, carol);
  const gadget = await own.api.createGadget({ files: { "client.js": "" } });
  const call = message("tools/call", { name: "describe", arguments: { gadget } });
  let busy = true;
  const callers = Array.from({ length: 32 }, async () => {
    while (busy) await post(call, own.headers);
  });
  try {
    const opened = carol.api.openGadget(gadget);
    for (let i = 0; i < 100; i++) await opened.setTitle(`Title ${i}`);
    assert.equal((await opened.getMetadata()).title, "Title 99");
  } finally {
    busy = false;
    await Promise.all(callers);
  }
});
