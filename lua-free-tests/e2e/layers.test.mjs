// The linter of dependencies between folders, on small trees.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { root, writeFolder } from "../support/util.mjs";

const include = (path) => `#include "${path}"\n`;

/** What it prints for `files` in control/, with a Source table of `rows`. */
function lint(files, rows = ["`control/a/`, `b/`, `c/`"]) {
  const table = ["folder", "---", ...rows].map((row) => `| ${row} | job |\n`).join("");
  const tree = writeFolder("tree", {
    "docs/architecture.md": `# A\n\n## Source\n\n${table}\n## Next\n\n| \`control/z/\` | no |\n`,
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`control/${name}/x.h`, ""])),
    ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`control/${path}`, text])),
  });
  const { status, stderr } = spawnSync(
    process.execPath,
    [`${root}/lua-free-tests/layers.mjs`, tree],
    { encoding: "utf8" },
  );
  assert.equal(status, stderr ? 1 : 0);
  return stderr;
}

test("folders that depend one way pass", () => {
  const files = {
    "b/y.c": include("b/x.h") + include("a/x.h") + include("generated/table.h"),
    "c/y.c": include("a/x.h") + include("b/x.h"),
    "a/y.c": `/* ${include("c/x.h")} */`,
  };
  assert.equal(lint(files), "");
});

test("a cycle is printed once, with an include for each step", () => {
  const files = {
    "a/y.c": `\n${include("b/x.h")}`,
    "b/y.c": include("c/x.h"),
    "c/y.c": include("../a/x.h"),
  };
  assert.deepEqual(lint(files).split("\n"), [
    "a cycle: control/a -> control/b -> control/c -> control/a",
    '    control/a/y.c:2: "b/x.h"',
    '    control/b/y.c:1: "c/x.h"',
    '    control/c/y.c:1: "../a/x.h"',
    "",
  ]);
});

test("a folder and its parent are two folders", () => {
  const files = { "a/y.c": include("a/inner/x.h"), "a/inner/x.h": include("a/x.h") };
  assert.match(lint(files), /^a cycle: control\/a -> control\/a\/inner -> control\/a\n/);
});

test("every form of relative import counts", () => {
  for (const line of [
    'import {\n  x,\n} from "../a/x.ts";',
    'import type { X } from "../a/x.ts";',
    'export * from "../a/x";',
    'import "../a";',
    'await import("../a/x.ts");',
  ]) {
    const files = { "a/x.ts": 'import { y } from "../b/y.tsx";', "b/y.tsx": line };
    assert.match(lint(files), /^a cycle: control\/a -> control\/b -> control\/a\n/, line);
  }
});

test("the kernel and the store hold only folders", () => {
  const files = { "kernel/x.c": "", "kernel/core/x.c": "", "store/x.h": "" };
  assert.match(
    lint(files, ["`control/a/`, `b/`, `c/`, `kernel/`, `store/`"]),
    /^control\/kernel\/x\.c belongs in .*\ncontrol\/store\/x\.h belongs in .*\n$/,
  );
});

test("a folder uses none from a later row, and without a row it has its parent's", () => {
  const rows = ["`control/a/`", "`control/b/`, `c/`", "`control/a/top/`"];
  const files = { "a/top/x.c": include("b/x.h"), "b/y.c": include("c/x.h") };
  assert.equal(lint(files, rows), "");
  assert.equal(
    lint({ ...files, "a/inner/x.c": include("b/x.h") }, rows),
    'control/a/inner/x.c:1: "b/x.h": control/b/ comes after control/a/inner/ in docs/architecture.md\n',
  );
});

test("the table has a row for each folder, and none for any that is gone", () => {
  assert.match(
    lint({}, ["`control/a/`, `b/`, `gone/`"]),
    /^.* lists control\/gone\/, which does not exist\ncontrol\/c\/ has no row .*\n$/,
  );
});
