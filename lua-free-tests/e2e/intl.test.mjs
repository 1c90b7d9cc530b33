// The parts of Intl that cannot be compared with workerd's.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";

const cos = await startCos({ env: { COS_ACTOR_MEMORY: "32m" } });
after(() => cos.stop());

async function run(work) {
  const files = { "server.js": serverOf(`run() { return (${work})(); }`) };
  return cos.connect(await cos.push("g", files)).run();
}

test("Maltese, which workerd lacks, sorts capitals first", async () => {
  const sorted = await run(() => ["a", "b", "A"].sort((a, b) => a.localeCompare(b, "mt")));
  assert.deepEqual(sorted, ["A", "a", "b"]);
});

test("equal formatters take the memory of one", async () => {
  const count = await run(() => {
    const make = () => new Intl.DateTimeFormat("en", { month: "long" });
    return Array.from({ length: 10000 }, make).filter((f) => f.format(0) === "January").length;
  });
  assert.equal(count, 10000);
});

for (const [what, work] of Object.entries({
  "all differ": (i) => new Intl.DateTimeFormat("en", { month: "long", i }).format(0),
  "cannot be shared": () => new Date(0).toLocaleString(new Intl.Locale("en"), { month: "long" }),
})) {
  test(`formatters that ${what} are collected within a call`, async () => {
    const names = await run(`() => Array.from({ length: 4000 }, (_, i) => (${work})(i))`);
    assert.deepEqual(new Set(names), new Set(["January"]));
  });
}
