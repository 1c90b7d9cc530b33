// `cosctl push` of folders as people save them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startCos, writeFolder } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";

const cos = await startCos();
after(() => cos.stop());
const api = cos.api().authenticate();

const PNG = Buffer.from("89504e470d0a1a0a0000000d", "hex");
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const push = (folder, ...args) => cos.tryCtl(["--as", "alice", "push", folder, ...args]);

async function pushed(folder) {
  const { status, stdout, stderr } = await push(folder);
  assert.equal(status, 0, stderr);
  const id = stdout.trim();
  const gadget = api.openGadget(id);
  return { id, stderr, files: await gadget.getFiles(), title: await gadget.getMetadata().title };
}

async function assertRefused(folder, message) {
  const before = await cos.ctl("list");
  const { status, stdout, stderr } = await push(folder);
  assert.match(stderr, message);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.equal(await cos.ctl("list"), before);
}

test("byte-order marks, UTF-16, CRLF, spaces and accents", async () => {
  const server = serverOf(
    "test() { return [a, b, `x\r\ny`]; }",
    `\r\nimport a from "./mes données/été 1.js";\r\nimport b from "./b.js";\r\n`,
  );
  const { id, title, files, stderr } = await pushed(
    writeFolder("folder", {
      "server.js": `\ufeff${server}`,
      "mes données/été 1.js": utf16('export default "é😀";\r\n'),
      "b.js": utf16('export default "ž";').swap16(),
      "gadget.json": utf16('{\r\n"title": "Café"\r\n}\r\n'),
      "empty.js": "",
    }),
  );
  assert.deepEqual(await cos.connect(id).test(), ["é😀", "ž", "x\ny"]);
  assert.deepEqual(
    [title, stderr, files["server.js"], files["empty.js"]],
    ["Café", "", server, ""],
  );
});

test("the title is the folder's name, however the folder is named", async () => {
  const cwd = writeFolder("Liste d'été", { "client.js": "", "sub/a.js": "" });
  for (const path of [".", "./", `${cwd}/`, "sub/..", "../Liste d'été"]) {
    const { stdout } = await cos.tryCtl(["--json", "--as", "alice", "push", path], { cwd });
    assert.equal(await api.openGadget(JSON.parse(stdout).id).getMetadata().title, "Liste d'été");
  }
});

test("litter is left out quietly, and anything else with a word", async () => {
  const litter = [
    ".git/config",
    "node_modules/x/i.js",
    "lib/node_modules/y.js",
    ".DS_Store",
    "._client.js",
    "__MACOSX/a",
    "Thumbs.db",
    "Desktop.ini",
    "client.js~",
    ".client.js.swp",
  ];
  const folder = writeFolder("untidy", {
    ...Object.fromEntries(litter.map((name) => [name, PNG])),
    "client.js": "1",
    "README.md": "2",
    "Server.js": "3",
    ".env": "KEY=secret",
    "film.mov": PNG,
    "notes.txt": Buffer.from("a\ncafé", "latin1"),
  });
  truncateSync(join(folder, "film.mov"), 2 ** 32);
  execFileSync("mkfifo", [join(folder, "pipe")]);
  const { files, stderr } = await pushed(folder);
  assert.deepEqual(files, { "client.js": "1", "README.md": "2", "Server.js": "3" });
  assert.deepEqual(stderr.replaceAll("cosctl: ", "").trim().split("\n"), [
    "left out .env: it is hidden",
    "Server.js is not used as server.js unless it is named exactly so",
    "left out film.mov: it is not UTF-8 text, which is all that a gadget holds",
    "left out notes.txt: line 2 is not UTF-8 text; save it as UTF-8",
    "left out pipe: it is not a regular file",
  ]);
});

test("a symbolic link is followed only to a file inside the folder", async () => {
  const folder = writeFolder("links", { "src/main.js": "1", "../links-private/key": "secret" });
  symlinkSync("src/main.js", join(folder, "client.js"));
  symlinkSync("../links-private/key", join(folder, "key.txt"));
  symlinkSync("..", join(folder, "src/loop"));
  const { files, stderr } = await pushed(folder);
  assert.deepEqual(files, { "client.js": "1", "src/main.js": "1" });
  assert.match(stderr, /left out key\.txt: it is a symbolic link that leaves the folder/);

  symlinkSync("nowhere.js", join(folder, "server.js"));
  await assertRefused(folder, /cannot push server\.js: it is a broken symbolic link/);
});

test("code that cannot be read stops the push", async () => {
  const cases = [
    [Buffer.from('//\n\nexport default "café";', "latin1"), /server\.js: line 3 is not UTF-8/],
    [Buffer.from("export {};", "utf16le"), /server\.js: it is not UTF-8/],
    [utf16("export {};").subarray(0, 5), /server\.js: it starts as UTF-16 but is damaged/],
  ];
  for (const [bytes, message] of cases) {
    await assertRefused(writeFolder("bad", { "client.js": "", "server.js": bytes }), message);
  }
  await assertRefused(
    writeFolder("bad", { "client.js": "", "gadget.json": "{title" }),
    /gadget\.json/,
  );
});

test("what is not a gadget, or is too large, is refused", async () => {
  const outer = writeFolder("outer", { "app/client.js": "" });
  await assertRefused(outer, /neither client\.js nor server\.js/);
  await assertRefused(join(outer, "missing"), /missing: No such file/);

  const huge = writeFolder("huge", { "client.js": "", "data.js": "//" });
  truncateSync(join(huge, "data.js"), 2 ** 36);
  await assertRefused(huge, /too large: with data\.js/);

  const many = Object.fromEntries(Array.from({ length: 1000 }, (_, i) => [`${i}.txt`, ""]));
  await assertRefused(writeFolder("many", { ...many, "client.js": "" }), /too large.*1000 files/);
});

test("--to replaces the code, and keeps the id, the title and the data", async () => {
  const versionOf = (n) => ({
    "server.js": serverOf(`async test() {
      const seen = [...((await this.ctx.storage.get("seen")) ?? []), ${n}];
      await this.ctx.storage.put("seen", seen);
      return seen;
    }`),
  });
  const { id } = await pushed(writeFolder("first", { ...versionOf(1), "old.js": "" }));
  assert.equal(await cos.ctl("call", id, "test"), "[1]");

  const second = writeFolder("second", versionOf(2));
  assert.equal((await cos.tryCtl(["--as", "bob", "push", second, "--to", id])).status, 1);
  assert.equal((await push(second, "--to", id)).stdout, `${id}\n`);
  assert.equal(await cos.ctl("call", id, "test"), "[1,2]");
  assert.deepEqual(await api.openGadget(id).getFiles(), versionOf(2));
  assert.equal(await api.openGadget(id).getMetadata().title, "first");
});
