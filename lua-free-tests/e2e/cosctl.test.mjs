import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cleanEnv, root, startCos, tempFolder, until } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";

const cos = await startCos();
after(() => cos.stop());

const HOSTILE = "a\x1b]0;x\x07\x9b2J\r\u202eb";
const SHOWN = String.raw`a\u001b]0;x\u0007\u009b2J\u000d\u202eb`;

const id = await cos.push("echo", {
  "server.js": serverOf(`
    echo(...args) { return args; }
    odd() { return { at: new Date(1e12), bytes: new Uint8Array([1, 2]), big: 5n, nan: NaN }; }
    nothing() {}
    inverse(number) { return 1 / number; }
    repeat(text, count) { return text.repeat(count); }
    log(text) { console.warn(text); }
    fail(text) { throw new Error(text); }`),
});

async function assertFails(args, status, message, options) {
  const result = await cos.tryCtl(args, options);
  assert.match(result.stderr, message);
  assert.deepEqual([result.status, result.stdout], [status, ""]);
}

test("help needs no daemon, and wrong usage ends with 2", async () => {
  const help = await cos.tryCtl(["--help"], { env: { ...cleanEnv, COS_DATA: tempFolder() } });
  assert.equal(help.status, 0);
  assert.match(help.stdout, /push +DIR\|FILE\.gadget \[--to ID\]/);
  await assertFails([], 2, /usage: cosctl/);
  await assertFails(["lsit"], 2, /no command 'lsit'/);
  await assertFails(["list", "--verbose"], 2, /no option --verbose/);
  await assertFails(["list", "--to", id], 2, /list does not take --to/);
  await assertFails(["call", id], 2, /usage: cosctl call ID METHOD/);
  await assertFails(["call", id, "echo", "1", "hello"], 2, /argument 2 is not JSON/);
});

test("each program gives the package's version, with no daemon", async () => {
  const [, version] = /\((.*?)\)/.exec(readFileSync(join(root, "deploy/debian/changelog"), "utf8"));
  const env = { ...cleanEnv, COS_DATA: tempFolder() };
  const said = (name, ...args) => execFileSync(join(cos.bin, name), args, { env }).toString();
  for (const name of ["cosctl", "cosd", "cos-actor"])
    assert.equal(said(name, "--version"), `${name} ${version}\n`);
  assert.deepEqual(JSON.parse(said("cosctl", "--version", "--json")), { version });
  await assertFails(["blueprint", "show", id, "--version"], 2, /--version needs a value/);
});

test("an empty or missing --as is not the operator", async () => {
  await assertFails(["--as", "", "list"], 2, /--as needs a value/);
  await assertFails(["--as", "--json", "list"], 2, /--as needs a value/);
  await assertFails(["list", "--as"], 2, /--as needs a value/);
  await assertFails(["--as", " ", "list"], 1, /name/);
  await assertFails(["--as", "bob", "token", "alice"], 1, /only the operator/);
});

test("with no daemon it says where it looked, and ends with 3", async () => {
  for (const folder of [tempFolder(), join(tempFolder(), "missing")]) {
    const env = { ...cleanEnv, COS_DATA: folder };
    await assertFails(["list"], 3, new RegExp(`no cosd is running in ${folder}`), { env });
  }
});

test("a token and a link stand for their user", async () => {
  const { token } = JSON.parse(await cos.ctl("--json", "token", " Bob "));
  const api = cos.api({ Authorization: `Bearer ${token}` }).authenticate();
  assert.equal((await api.whoami()).name, "bob");

  const [url, secret] = (await cos.ctl("login", "alice", "--open", id)).split("#");
  const reply = await fetch(url, { method: "POST", body: secret });
  assert.deepEqual(await reply.json(), { next: `/g/${id}` });
});

test("call takes JSON and prints JSON", async () => {
  const args = [
    "-1",
    "0.1",
    "1e+21",
    '"é\\u0000\\n\\"\\\\"',
    "[[],[1]]",
    '["date",1]',
    '{"a":null}',
  ];
  for (const flags of [[], ["--json"]]) {
    assert.deepEqual(await cos.tryCtl([...flags, "call", id, "echo", ...args]), {
      status: 0,
      stdout: `[${args}]\n`,
      stderr: "",
    });
  }
  assert.equal(await cos.ctl("call", id, "nothing"), "null");
  assert.deepEqual(JSON.parse(await cos.ctl("call", id, "odd")), {
    at: "2001-09-09T01:46:40.000Z",
    bytes: "AQI=",
    big: "5",
    nan: "NaN",
  });
});

test("call keeps each number, and refuses what is nearly JSON", async () => {
  const exact = ["1.7976931348623157e+308", "5e-324", "0.30000000000000004", "-9007199254740991"];
  assert.equal(await cos.ctl("call", id, "echo", ...exact), `[${exact}]`);
  const rounded = ["9007199254740993", " [ 1E2 , 0.50 ] "];
  assert.equal(await cos.ctl("call", id, "echo", ...rounded), "[9007199254740992,[100,0.5]]");
  assert.equal(await cos.ctl("call", id, "inverse", "-0"), '"-Infinity"');
  for (const text of ["01", "1.", "1e999", "[1,]", "1 2", '"\\ud800"', '"\\x"', '"\n"', ""])
    await assertFails(["call", id, "echo", text], 2, /argument 1 is not JSON/);
});

test("a result larger than the channel's window arrives whole", async () => {
  const text = JSON.parse(await cos.ctl("call", id, "repeat", '"é"', "1000000"));
  assert.equal(text, "é".repeat(1e6));
});

test("a refusal ends with 1, and another's gadget looks like a missing one", async () => {
  await assertFails(["call", id, "fail", '"out of stock"'], 1, /out of stock/);
  await assertFails(["call", id, "missing"], 1, /missing/);
  for (const [command, ...rest] of [["call", "nothing"], ["logs"]]) {
    const denied = await cos.tryCtl(["--as", "bob", command, id, ...rest]);
    assert.deepEqual([denied.status, denied.stdout], [1, ""]);
    assert.deepEqual(
      await cos.tryCtl(["--as", "bob", command, "0".repeat(id.length), ...rest]),
      denied,
    );
  }
});

test("list shows a user's own gadgets, all of them, and the operator everyone's", async () => {
  const api = cos.api(await cos.bearer("collector")).authenticate();
  const ids = await Promise.all(
    Array.from({ length: 120 }, () => api.createGadget({ files: { "client.js": "" } })),
  );
  const listed = JSON.parse(await cos.ctl("--as=collector", "list", "--json"));
  assert.deepEqual(listed.map((gadget) => gadget.id).sort(), ids.sort());
  assert.match(await cos.ctl("list"), new RegExp(`^${id}\talice\t\\d{4}-\\S+Z\techo$`, "m"));
  assert.equal(await cos.ctl("--as", "bob", "list"), "");
  assert.equal(await cos.ctl("--as", "bob", "--json", "list"), "[]");
});

test("a gadget's text cannot drive the terminal or forge a log entry", async () => {
  const quoted = JSON.stringify(HOSTILE);
  assert.equal(await cos.ctl("call", id, "echo", quoted), `["${SHOWN}"]`);
  assert.equal((await cos.tryCtl(["call", id, "fail", quoted])).stderr, `cosctl: ${SHOWN}\n`);

  const text = `${HOSTILE}\n2026-01-01T00:00:00.000Z server log forged`;
  await cos.ctl("call", id, "log", JSON.stringify(text));
  const logs = await until(async () => (await cos.ctl("logs", id)).match(/^.*forged$/s)?.[0]);
  assert.ok(
    logs.endsWith(`Z server warn ${SHOWN}\n    2026-01-01T00:00:00.000Z server log forged`),
    logs,
  );
  assert.equal(JSON.parse(await cos.ctl("--json", "logs", id)).at(-1).text, text);

  await cos.push("x\u202ey", { "client.js": "" }, "titles");
  assert.match(await cos.ctl("--as", "titles", "list"), /\tx\\u202ey$/);
});
