// The kernel API's TypeScript and its reference are what `make api` writes from the method tables.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { root, tempFolder } from "../support/util.mjs";

const COMMON = "ngx_cos_module/browser/common";

const describe = (cwd, ...args) =>
  spawnSync(`${root}/build/asan/describe-api`, args, { cwd, encoding: "utf8" });
const read = (folder, path) => readFileSync(`${folder}/${path}`, "utf8");

/** A copy of all that it reads, with one edit. */
function copyWith(path, before, after) {
  const folder = tempFolder();
  for (const part of ["docs", COMMON]) {
    cpSync(`${root}/${part}`, `${folder}/${part}`, { recursive: true });
  }
  assert.ok(read(root, path).includes(before), before);
  writeFileSync(`${folder}/${path}`, read(root, path).replace(before, after));
  return folder;
}

test("nothing that is committed is stale", () => {
  const { status, stderr } = describe(root, "--check");
  assert.equal(status, 0, stderr);
});

test("what differs from the tables fails the check, and is put right", () => {
  for (const [path, before, after] of [
    [`${COMMON}/methods.ts`, "setTitle(title: string)", "setTitle(title: number)"],
    ["docs/api.md", "setTitle(title: string)", "setTitle(title: number)"],
    ["docs/api.md", "| `delete` | `owner` |", "| `delete` | `use` |"],
    ["docs/admin.md", "suspended: boolean", "suspended: string"],
    ["docs/agent-authority.md", "`whoami`, ", ""],
    ["docs/observers.md", "`appendLogs`", "`getLogs`"],
  ]) {
    const folder = copyWith(path, before, after);
    const { status, stderr } = describe(folder, "--check");
    assert.deepEqual([status, stderr], [1, `describe-api: ${path} is stale: run \`make api\`\n`]);
    assert.equal(describe(folder).status, 0);
    assert.equal(read(folder, path), read(root, path));
  }
});

test("a comment above a signature is kept, and one that would be lost stops it", () => {
  const line = "  setTitle(title: string): void;\n";
  const above = copyWith("docs/api.md", line, `  // Renames it.\n${line}`);
  assert.equal(describe(above, "--check").status, 0);

  const orphan = copyWith("docs/api.md", line, `  // Renames it.\n  rename(): void;\n${line}`);
  const { status, stderr } = describe(orphan);
  assert.equal(status, 2);
  assert.match(stderr, /move or remove it:\n\/\/ Renames it\./);
  assert.match(read(orphan, "docs/api.md"), /Renames it/);
});

test("an interface cannot be left out of the docs", () => {
  const folder = copyWith("docs/admin.md", "<!-- make api: interfaces AdminApi -->", "");
  assert.match(describe(folder).stderr, /no section of the docs has AdminApi/);
});
