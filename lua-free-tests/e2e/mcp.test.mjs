// /mcp's tools, through both official clients.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { root, startCos, until } from "../support/cos.mjs";
import { startGitHub, visible } from "../support/github.mjs";
import { CLIENTS, connectMcp, recordsIn } from "../support/mcp-clients.mjs";
import { COUNTER, person, withSso } from "../support/people.mjs";

const github = await startGitHub();
const cos = await startCos({
  env: { COS_FETCH_ALLOW: github.pair, COS_ADMINS: "root" },
  nginx: withSso,
});
after(async () => {
  await github.stop();
  await cos.stop();
});
await github.connect(cos);
const alice = person(cos, "alice");
const read = (path) => readFileSync(join(root, path), "utf8");

async function newAgent(kind = CLIENTS[1]) {
  const agent = await agentOf(cos, alice);
  const requestInit = { headers: agent.headers };
  const mcp = await connectMcp(kind, `${cos.origin}/mcp`, { requestInit });
  const create = async (args) => recordsIn(await mcp.use("create_gadget", args))[0];
  return { ...agent, ...mcp, create };
}

const TRIAGE = `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  /** @param {string} title What is wrong. */
  async note(title) {
    const titles = this.ctx.storage.kv.get("titles");
    titles.push(title);
    this.ctx.storage.kv.put("titles", titles);
    return titles;
  }
}`;

for (const kind of CLIENTS) {
  test(`${kind.name} does a whole job, which the user then approves in bulk`, async () => {
    const repo = await github.repo();
    const agent = await newAgent(kind);
    assert.equal(agent.transport.protocolVersion, kind.revision);
    const made = await agent.create({ title: "Triage", files: { "server.js": TRIAGE } });
    const gadget = made.id;
    assert.equal(made.url, `${cos.origin}/g/${gadget}`);

    const note = `return await env.${made.envName}.note("Broken link");`;
    assert.match(await agent.throws(note), /^TypeError at line 2: .*push/);
    const logged = await until(async () => {
      const log = await agent.use("read_logs", { gadget });
      return /server error: .*TypeError.*?server\.js:(\d+)/s.exec(log);
    });
    const file = await agent.use("read_files", { gadget, path: "server.js" });
    const lines = file.split("<==\n")[1].split("\n");
    assert.equal(lines[logged[1] - 1].trim(), "titles.push(title);");
    const edit = { path: "server.js", old_text: 'get("titles")', new_text: 'get("titles") ?? []' };
    assert.equal(await agent.use("edit_file", { gadget, ...edit }), "Saved as version 2.\n");
    assert.match(await agent.use("describe", { gadget }), /What is wrong.*note\(title: string\)/s);

    const wish = { reason: "To file what I noted.", url: repo.url, name: "REPO" };
    const [request] = recordsIn(await agent.use("request_connection", wish));
    assert.equal(request.state, "pending");
    assert.deepEqual(await agent.run("return Object.keys(env);"), [made.envName]);
    await agent.control.grantRequest(request.id);
    const [binding, answered] = recordsIn(await agent.use("list_connections"));
    assert.deepEqual([binding.name, binding.url, answered.state], ["REPO", repo.url, "granted"]);
    assert.match(await agent.use("describe", { binding: "REPO" }), /createIssue\(/);

    await agent.run(`
      const [title] = await env.${made.envName}.note("Broken link");
      const issue = await env.REPO.createIssue({ title });
      await issue.postComment("Filed as #" + (await issue.getDetails()).id + ".");
      await issue.close("completed");
      return null;`);
    const readBack = `
      const issue = await env.REPO.getIssue("~1");
      const { id, title, state } = await issue.getDetails();
      const comments = await (await issue.readDiscussion()).next();
      return [id, title, state, ...comments.map((each) => each.bodyMarkdown)];`;
    assert.deepEqual(await agent.run(readBack), ["~1", "Broken link", "closed", "Filed as #~1."]);
    const queued = recordsIn(await agent.use("list_actions"));
    assert.deepEqual(
      queued.map(({ state, dependsOn }) => [state, dependsOn.includes(queued[0].id)]),
      [false, true, true].map((dependent) => ["pending", dependent]),
    );
    assert.deepEqual([repo.writes(), await repo.get("/issues?state=all")], [[], []]);

    await cos.ctl("--as", "alice", "approve", agent.id, "--all");
    assert.deepEqual(repo.writes(), ["POST /issues", "POST /issues/1/comments", "PATCH /issues/1"]);
    const [issue, comments] = [await repo.get("/issues/1"), await repo.get("/issues/1/comments")];
    assert.deepEqual(
      [issue.title, issue.state, ...comments.map(({ body }) => visible(body))],
      ["Broken link", "closed", "Filed as #1."],
    );
    assert.deepEqual(await agent.run(readBack), ["1", "Broken link", "closed", "Filed as #1."]);
    assert.deepEqual(recordsIn(await agent.use("list_actions")), []);
    const finished = recordsIn(await agent.use("list_actions", { finished: true }));
    assert.equal(finished.filter(({ state }) => state === "applied").length, 3);
    const { versions } = await alice.api.openGadget(gadget).listVersions();
    assert.deepEqual(versions[0].author, { user: "alice", agent: agent.name });
  });

  test(`${kind.name} gets the instructions, with the admins' own`, async () => {
    const agentInstructions = `Use "metric" units, ${kind.revision} ✓`;
    await person(cos, "root").api.getAdminApi().updateConfig({ agentInstructions });
    const agent = await newAgent(kind);
    const instructions = agent.client.getInstructions();
    assert.ok(instructions.includes(agentInstructions));
    assert.match(instructions, /# Writing a gadget/);
    const described = await agent.use("describe");
    assert.ok(described.startsWith(instructions) && described.includes(read("docs/gadget.d.ts")));
  });
}

test("docs/agents.md has each tool with its arguments, and no other is taken", async () => {
  const agent = await newAgent();
  const { tools } = await agent.client.listTools();
  const rows = read("docs/agents.md").matchAll(/^\| `([a-z_]+)` \|(.*?)\|/gm);
  assert.deepEqual(
    [...rows].map(([, name, args]) => [name, args.match(/\w+/g) ?? []]),
    tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)]),
  );
  for (const { name } of tools) {
    assert.match(await agent.fail(name, { nonsense: 1 }), /There is no argument "nonsense"/);
  }
});

test("the gadget in the instructions loads and works", async () => {
  const agent = await newAgent();
  const blocks = agent.client.getInstructions().matchAll(/```js\n\/\/ (\S+)\n(.*?)```/gs);
  const files = Object.fromEntries([...blocks].map(([, name, text]) => [name, text]));
  assert.deepEqual(Object.keys(files), ["server.js", "client.js"]);
  assert.doesNotMatch(await agent.use("create_gadget", { title: "Notes", files }), /not load/);
  const body = 'await env.NOTES.addNote("one"); return await env.NOTES.listNotes();';
  assert.deepEqual(await agent.run(body), ["one"]);
});

test("a change that does not load is reported, and the running version goes on", async () => {
  const agent = await newAgent();
  const { id: gadget } = await agent.create({ files: COUNTER });
  const { stub } = await alice.join(gadget);
  assert.equal(await stub.add(), 1);
  const edit = { gadget, path: "server.js", old_text: "count = 0;", new_text: "count = = 0;" };
  assert.match(await agent.fail("edit_file", edit), /^Not saved: .*\nserver\.js:4: /);
  const files = { "server.js": 'import "./missing.js";' };
  assert.match(await agent.fail("write_files", { gadget, files }), /^Not saved: .*missing\.js/s);
  assert.equal(await stub.add(), 2);
  assert.match(await agent.use("read_files", { gadget }), /^Version 1\..*count = 0;/s);

  const broken = await agent.use("create_gadget", { files: { "server.js": "\n\nlet let;" } });
  assert.match(broken, /does not load.*\nserver\.js:3: /);
});

test("files are added, removed, read by version, and not saved over a newer one", async () => {
  const agent = await newAgent();
  const { id: gadget } = await agent.create({ files: { "client.js": "", "a.txt": "old old" } });
  const edit = { gadget, path: "a.txt", old_text: "old", new_text: "new" };
  assert.match(await agent.fail("edit_file", edit), /is in a\.txt 2 times/);
  assert.match(await agent.fail("edit_file", { ...edit, old_text: "x" }), /is not in a\.txt/);
  assert.match(await agent.fail("edit_file", { ...edit, old_text: "" }), /cannot be empty/);
  assert.match(await agent.fail("edit_file", { ...edit, path: "b" }), /no file "b".*a\.txt/s);
  await agent.use("edit_file", { ...edit, replace_all: true });
  const change = { gadget, files: { "a.txt": null, "b.txt": "b" } };
  assert.match(await agent.fail("write_files", { ...change, expected_version: 1 }), /version/);
  await agent.use("write_files", { ...change, expected_version: 2 });
  assert.deepEqual(await alice.api.openGadget(gadget).getFiles(), {
    "client.js": "",
    "b.txt": "b",
  });
  assert.match(await agent.use("read_files", { gadget, version: 2 }), /\nnew new\n/);
});

test("edits that are sent at once all arrive", async () => {
  const agent = await newAgent();
  const { id: gadget } = await agent.create({ files: { "client.js": "// A B C D" } });
  const edit = (old_text) =>
    agent.use("edit_file", { gadget, path: "client.js", old_text, new_text: `${old_text}!` });
  await Promise.all([..."ABCD"].map(edit));
  assert.deepEqual(await alice.api.openGadget(gadget).getFiles(), {
    "client.js": "// A! B! C! D!",
  });
});

test("a large file goes in whole, and comes back in parts that split no character", async () => {
  const agent = await newAgent();
  const files = { "client.js": "", "big.txt": "é".repeat(500_000), "odd.txt": "€".repeat(50_000) };
  const { id: gadget } = await agent.create({ files });
  assert.deepEqual(await alice.api.openGadget(gadget).getFiles(), files);
  assert.match(await agent.use("read_files", { gadget }), /big\.txt \(1000000 bytes; left out/);
  const parts = [];
  for (let offset = 0; offset >= 0; ) {
    const text = await agent.use("read_files", { gadget, path: "odd.txt", offset });
    parts.push(/<==\n(.*)/.exec(text)[1]);
    offset = Number(/with offset (\d+)/.exec(text)?.[1] ?? -1);
  }
  assert.deepEqual([parts.length, parts.join("")], [3, files["odd.txt"]]);
});

test("it makes a gadget from a blueprint", async () => {
  const { gadget } = await person(cos, "root").create();
  const { id: blueprint } = await gadget.publishBlueprint({ title: "Tally" });
  await person(cos, "root").api.getAdminApi().setFeatured(blueprint, true);
  const agent = await newAgent();
  assert.equal(recordsIn(await agent.use("list_blueprints"))[0].id, blueprint);
  const made = await agent.create({ blueprint });
  assert.equal(await agent.run("return await env.TALLY.add();"), 1);
  assert.deepEqual(recordsIn(await agent.use("list_gadgets")), [made]);
});

test("no tool reaches a gadget beyond what the user has granted", async () => {
  const agent = await newAgent();
  const { id: gadget } = await alice.create();
  const builders = [
    ["read_files", {}],
    ["read_files", { version: 1 }],
    ["write_files", { files: { a: "" } }],
    ["edit_file", { path: "server.js", old_text: "count = 0", new_text: "count = 5" }],
    ["read_logs", {}],
    ["list_connections", {}],
    ["list_actions", {}],
  ];
  assert.equal(await agent.use("list_gadgets"), "Your gadgets: none.\n");
  for (const [name, args] of [...builders, ["describe", {}]]) {
    assert.match(await agent.fail(name, { gadget, ...args }), /no such gadget/, name);
  }
  const wish = { reason: "To count.", gadget, role: "use" };
  await agent.control.grantRequest(recordsIn(await agent.use("request_connection", wish))[0].id);
  assert.match(await agent.use("describe", { gadget }), /add\(/);
  for (const [name, args] of builders) {
    assert.match(await agent.fail(name, { gadget, ...args }), /"use" does not allow/, name);
  }
});

test("what it has read keeps it out of a gadget that is shared, and it is told why", async () => {
  const agent = await newAgent();
  const { id: gadget } = await agent.create({ title: "Board", files: COUNTER });
  await alice.api.openGadget(gadget).share({ user: "bob", role: "use" });
  await agent.give("REPO", (await github.repo()).url);
  await agent.run("return await env.REPO.getMetadata();");
  const reason = /bob, who has access to "Board", may not see/;
  assert.match(await agent.fail("write_files", { gadget, files: { a: "" } }), reason);
  assert.match(await agent.fail("read_logs", { gadget }), reason);
  assert.match(await agent.throws("await env.BOARD.add();"), reason);
});

test("execute_code gives the console, the result, and an error's line", async () => {
  const agent = await newAgent();
  const code = 'export default () => { console.warn("a", 1); return { b: "\\0é" }; }';
  assert.equal(
    await agent.use("execute_code", { code }),
    'console.warn: a 1\nResult: {"b":"\\u0000é"}',
  );
  assert.match(
    await agent.throws('console.log("before");\nthrow new RangeError("no");'),
    /^console\.log: before\nRangeError at line 3: no\n/,
  );
  assert.match(await agent.throws("\nlet let;"), /^SyntaxError at line 3: /);
  assert.match(await agent.fail("execute_code", { code: "1" }), /default/);
  assert.match(await agent.use("execute_code", { code: "export default () => {}" }), /undefined$/);
});

test("a wrong argument is the tool's error, and names the cause", async () => {
  const agent = await newAgent();
  const { id: gadget } = await agent.create({ files: COUNTER });
  for (const [name, args, expected] of [
    ["execute_code", undefined, /"code" is required/],
    ["execute_code", { code: null }, /"code" is required/],
    ["execute_code", { code: ["a"] }, /"code" must be of type string/],
    ["execute_code", { code: " ".repeat(1_100_000) }, /1 MiB/],
    ["create_gadget", undefined, /either "files" or "blueprint"/],
    ["create_gadget", { files: COUNTER, blueprint: "a" }, /either/],
    ["create_gadget", { blueprint: "a" }, /no such blueprint/],
    ["create_gadget", { files: { "client.js": 1 } }, /files/],
    ["create_gadget", { files: { "client.js": ["date", 1] } }, /files/],
    ["create_gadget", { files: { "client.js": "", "../a": "" } }, /\.\.\/a/],
    ["read_files", { gadget: "\0" }, /gadget/],
    ["read_files", { gadget, path: "server.js\0" }, /no file/],
    ["read_files", { gadget, offset: 1 }, /needs a "path"/],
    ["read_files", { gadget, version: 2 ** 53 }, /version/],
    ["read_logs", { gadget, limit: 0 }, /at least 1/],
    ["read_logs", { gadget, limit: 1.5 }, /type integer/],
    ["describe", { binding: "NONE" }, /binding/],
    ["request_connection", { reason: "a", role: "owner" }, /role/],
    ["request_connection", { reason: "a", url: "https://a.test/" }, /name/],
    ["list_actions", { cursor: "?" }, /cursor/],
  ]) {
    assert.match(await agent.fail(name, args), expected, `${name}: ${expected}`);
  }
  await assert.rejects(agent.client.callTool({ name: "approve" }), /There is no tool "approve"/);
});
