// The mcp gatekeeper, against the official SDK's server.
import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { startMcp } from "../support/mcp.mjs";
import { scriptedGadget } from "../support/scripted.mjs";
import { assertStops, verdictOn } from "../support/vendor.mjs";

const mcp = await startMcp();
const cos = await startCos({ env: { COS_FETCH_ALLOW: mcp.pair } });
after(async () => {
  mcp.stop();
  await cos.stop();
});
beforeEach(() => (mcp.calls.length = 0));

const CALL = /tools\/call/;
const CHOICE = ["--tools", "add_note,count", "--read-only", "find_notes"];
const open = (path) => scriptedGadget(cos, mcp.url + path, "alice", ...CHOICE);
const call = (server, name, args) => server.callTool(name, args);
const add = (server, text) => server.addNote({ text });
const resultOf = (server, id) => server.getActionResult(id);

for (const path of ["/events", "/json"]) {
  test(`${path}: only an accepted hint makes a read, and approval sends the very call`, async () => {
    const gadget = await open(path);
    assert.deepEqual(
      (await gadget.run((server) => server.listTools())).map(({ name, mode }) => [name, mode]),
      [
        ["find_notes", "read"],
        ["count", "action"],
        ["add_note", "action"],
      ],
    );
    assert.deepEqual(await gadget.run((server) => server.findNotes({ text: "é😀" })), {
      status: "ok",
      content: [{ type: "text", text: "did é😀" }],
      text: "did é😀",
    });
    assert.deepEqual(await gadget.observed(), ["List the tools", 'Call "find_notes"']);
    assert.equal((await gadget.run(call, "count")).status, "pending");
    const { actionId } = await gadget.run(add, "milk");
    assert.equal((await gadget.run(resultOf, actionId)).status, "pending");
    await gadget.ctl("reject", 1);
    mcp.endSessions();
    await gadget.ctl("approve", "--all");
    assert.deepEqual(mcp.calls, ["find_notes é😀", "add_note milk"]);
    assert.equal((await gadget.run(resultOf, 1)).status, "rejected");
    assert.equal((await gadget.run(resultOf, actionId)).text, "did milk");
  });

  test(`${path}: only a refusal in a 200 is a failure; a retry sends it again`, async () => {
    const gadget = await open(path);
    await gadget.run(add, "eggs");
    mcp.refusals.push({ code: -32602, message: "Busy" }, { code: -32603, message: "Oops" });
    await assertStops(gadget, "failed", /refused: "Busy"/);
    assert.equal((await gadget.run(resultOf, 1)).status, "failed");
    await assertStops(gadget, "unknown", /reported an error: "Oops"/, "retry", 1);
    await gadget.ctl("retry", 1);
    assert.deepEqual([await gadget.states(), mcp.calls], [["applied"], ["add_note eggs"]]);
  });
}

test("a tool's own failure is its result, and a huge result is not kept", async () => {
  const gadget = await open("/events");
  await gadget.run(call, "add_note", { isError: true });
  await gadget.run(call, "add_note", { text: "x", times: 600_000 });
  await gadget.ctl("approve", "--all");
  assert.equal((await gadget.run(resultOf, 1)).isError, true);
  assert.match((await gadget.run(resultOf, 2)).text, /was made, but its result was not kept/);
});

test("with no answer, a call is unknown and is not sent again by itself", async () => {
  const gadget = await open("/events");
  await gadget.run(add, "crash");
  await mcp.crashAt(cos, gadget, CALL, true);
  assert.deepEqual(await gadget.states(), ["unknown"]);
  assert.match((await gadget.run(resultOf, 1)).message, /may or may not/);
  await gadget.ctl("reject", 1);

  const other = await open("/events");
  await other.run(add, "cut");
  mcp.once(CALL, async (next) => {
    const reply = await next();
    return new Response((await reply.text()).split("\n\n")[0], reply);
  });
  await assertStops(other, "unknown", /gave no MCP answer/);
  mcp.once(CALL, () => new Response(null, { status: 202 }));
  await assertStops(other, "unknown", /gave no MCP answer/, "retry", 1);
  assert.deepEqual(mcp.calls, ["add_note crash", "add_note cut"]);
});

test("a rate limit fails a call, which can be retried", async () => {
  const gadget = await open("/json");
  await gadget.run(add, "tea");
  mcp.once(CALL, () => new Response("Slow down", { status: 429 }));
  await assertStops(gadget, "failed", /429/);
  await gadget.ctl("retry", 1);
  assert.deepEqual(mcp.calls, ["add_note tea"]);
});

test("an unchosen tool cannot be called, nor one that writes be taken for a read", async (t) => {
  const gadget = await open("/json");
  await assert.rejects(gadget.run(call, "wipe"), /not one of this binding's tools/);
  await assert.rejects(gadget.run((server) => server.wipe()));
  await assert.rejects(gadget.run(call, "add_note", { at: new Date() }), /JSON values/);
  await assert.rejects(gadget.run(add, "x".repeat(300_000)), /256 KiB/);
  const bind = (...options) => gadget.ctl("bind", "C", `${mcp.url}/json`, ...options);
  await assert.rejects(bind("--vendor", "mcp"), /Choose the tools.*find_notes \(read-only\)/);
  await assert.rejects(bind("--tools", "nothing"), /no tool "nothing"/);
  await assert.rejects(bind("--read-only", "wipe"), /does not say that "wipe" is read-only/);

  mcp.readOnly.find_notes = false;
  t.after(() => (mcp.readOnly.find_notes = true));
  assert.equal((await gadget.run(call, "find_notes")).status, "pending");
  assert.deepEqual(mcp.calls, []);
});

test("a server that wants a token says so, and gets the account's", async () => {
  await assert.rejects(open("/private"), /401.*Connect an mcp account/);
  await mcp.connect(cos);
  assert.equal((await (await open("/private")).run(call, "find_notes")).status, "ok");
});

test("it is for the gadget's owner alone, even if another has a token for the server", async () => {
  const gadget = await open("/json");
  await gadget.run(call, "find_notes");
  await mcp.connect(cos, "bob");
  await gadget.ctl("share", "bob", "build");
  assert.equal(await verdictOn(cos, gadget, "bob"), "refused");

  const shared = await cos.push("shared", { "client.js": "" }, "alice");
  await cos.ctl("--as", "alice", "share", shared, "bob", "build");
  const bind = cos.ctl("--as", "bob", "bind", shared, "B", `${mcp.url}/json`, ...CHOICE);
  await assert.rejects(bind, /owner/);
});
