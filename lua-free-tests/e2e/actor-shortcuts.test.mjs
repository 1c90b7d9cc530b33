// The actor's quick ways with numbers, names, memory and code give what the general ones would.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { seededRandom } from "../support/storage.mjs";

// The release programs, since only they keep freed blocks at hand.
const cos = await startCos({ sanitized: false });
after(() => cos.stop());

const open = async (files) => cos.connect(await cos.push("subject", files));
const range = (length, make) => Array.from({ length }, (_, i) => make(i));
const random = seededRandom(7);

const mirror = await open({
  "server.js": serverOf(`
    texts(value) { return JSON.stringify(value); }
    values(text) { return JSON.parse(text); }`),
});

/** Each direction alone, so that two mistakes cannot cancel. */
async function checkBothWays(value) {
  const text = JSON.stringify(value);
  assert.deepEqual(JSON.parse(await mirror.texts(value)), value);
  assert.deepEqual(await mirror.values(text), value);
}

test("numbers of any length cross exactly", async () => {
  const digits = () => range(1 + random(17), () => random(10)).join("");
  const numbers = range(20_000, () => Number(`${random(2) ? "-" : ""}${digits()}e-${random(20)}`));
  const edges = [0.1 + 0.2, 1e-6, 1e-7, 0.05, -0.5, 1e15 - 1, 1e15, 1e21, 5e-324, 2 ** 53];
  await checkBothWays([...numbers.filter(Boolean), ...edges]);
});

test("names that look alike are kept apart", async () => {
  const letters = ["a", "b", "0", '"', "\\", "\n", "é", "Ã©", "😀", "\ud800"];
  const name = () => range(random(2) ? random(4) : random(32), () => letters[random(10)]).join("");
  await checkBothWays(range(2000, () => Object.fromEntries(range(6, (i) => [name(), i]))));
});

const FEATURES = `
  tag = (parts) => parts;
  where() { return new Error().stack.match(/server\\.js:\\d+/)[0]; }
  async all() {
    const local = 3;
    return [
      2n ** 70n, /(?<y>\\p{L}+)/u.exec("1é").groups.y, eval("local + 1"), String(this.tag),
      this.where(), early, data.n, (await import("./late.js")).default,
    ];
  }`;
const TOP = `import data from "./data.json"; const early = await Promise.resolve("top");`;

for (const [size, padding] of [
  ["small", ""],
  ["too costly to compile aside", `const many = [${"()=>0,".repeat(30_000)}];`],
  ["too long to compile aside", `/*${" ".repeat(300_000)}*/`],
]) {
  test(`a module that is ${size} runs the same`, async () => {
    const gadget = await open({
      "server.js": serverOf(FEATURES, TOP + padding),
      "data.json": '{"n": 5}',
      "late.js": 'export default "late";',
    });
    const expected = [2n ** 70n, "é", 4, "(parts) => parts", "server.js:4"];
    assert.deepEqual(await gadget.all(), [...expected, "top", 5, "late"]);
  });
}

test("a tagged template's strings are frozen", async () => {
  const gadget = await open({ "server.js": serverOf("frozen() { return Object.isFrozen`a`; }") });
  assert.equal(await gadget.frozen(), true);
});
