// docs/gadget.d.ts against what a gadget really has.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import ts from "typescript";
import { root, startCos, writeFolder } from "../support/cos.mjs";

const FILE = join(root, "docs/gadget.d.ts");
const [, example] = /```js\n(\/\/ server\.js.*?)```/s.exec(
  readFileSync(join(root, "docs/gadgets.md")),
);
const program = ts.createProgram(
  [FILE, join(writeFolder("example", { "server.js": example }), "server.js")],
  {
    lib: ["lib.esnext.d.ts"],
    target: ts.ScriptTarget.ESNext,
    module: ts.ModuleKind.Preserve,
    types: [],
    strict: true,
    checkJs: true,
    noEmit: true,
    skipDefaultLibCheck: true,
  },
);
const checker = program.getTypeChecker();
const source = program.getSourceFile(FILE);
const ours = (symbol) => symbol.declarations?.some((node) => node.getSourceFile() === source);
const values = checker.getSymbolsInScope(
  source,
  ts.SymbolFlags.Value & ~ts.SymbolFlags.ValueModule,
);
const namesOf = (type) =>
  type
    .getProperties()
    .filter(ours)
    .map(({ name }) => name)
    .filter((name) => !name.startsWith("__"));

const cos = await startCos();
after(() => cos.stop());
const gadget = cos.connect(
  await cos.push("probe", {
    "server.js": `import * as workers from "cloudflare:workers";
    export class Gadget extends workers.DurableObject {
      globals() { return Object.getOwnPropertyNames(globalThis); }
      exported() { return Object.keys(workers); }
      async missing(expression, names) {
        const object = await new Function("ctx", "return " + expression)(this.ctx);
        return names.filter((name) => !(name in object));
      }
    }`,
  }),
);

test("the declarations compile, and so does the documented example", () => {
  const problems = ts.getPreEmitDiagnostics(program);
  assert.deepEqual(
    problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText)),
    [],
  );
});

test("every declared global exists, and every working one is declared", async () => {
  const real = await gadget.globals();
  const declared = values.map(({ name }) => name);
  assert.deepEqual(
    values
      .filter(ours)
      .map(({ name }) => name)
      .filter((name) => !real.includes(name)),
    [],
  );
  const refusals = readFileSync(join(root, "control/actor/js/lib/globals.ts"), "utf8");
  const [, failing] = /unavailable:(.*?),\n/s.exec(refusals);
  const unlisted = ["Intl", "WebAssembly", "Reflect", "globalThis", ...failing.match(/\w+/g)];
  assert.deepEqual(
    real.filter((name) => !declared.includes(name) && !unlisted.includes(name)),
    [],
  );
});

test("cloudflare:workers exports what is declared", async () => {
  const [module] = checker.getAmbientModules();
  const declared = checker
    .getExportsOfModule(module)
    .filter(({ flags }) => flags & ts.SymbolFlags.Value);
  assert.deepEqual([...(await gadget.exported())].sort(), declared.map(({ name }) => name).sort());
});

test("every declared member exists", async () => {
  const typeNamed = (name) =>
    checker.getDeclaredTypeOfSymbol(checker.resolveName(name, source, ts.SymbolFlags.Type));
  const checks = Object.entries({
    DurableObjectState: "ctx",
    DurableObjectStorage: "ctx.storage",
    SqlCursor: "ctx.storage.sql.exec('SELECT 1')",
    MessageChannel: "new MessageChannel()",
    DOMException: "new DOMException()",
    Navigator: "navigator",
    CryptoKey: "crypto.subtle.generateKey({ name: 'AES-GCM', length: 128 }, true, ['encrypt'])",
  }).map(([name, expression]) => [expression, namesOf(typeNamed(name)), name]);
  for (const symbol of values.filter(ours)) {
    checks.push([symbol.name, namesOf(checker.getTypeOfSymbol(symbol))]);
    if (symbol.flags & ts.SymbolFlags.Type && !checks.some((check) => check[2] === symbol.name)) {
      checks.push([`${symbol.name}.prototype`, namesOf(typeNamed(symbol.name))]);
    }
  }
  const missing = [];
  for (const [expression, names] of checks.filter((check) => check[1].length)) {
    missing.push(
      ...(await gadget.missing(expression, names)).map((name) => `${expression}.${name}`),
    );
  }
  assert.ok(checks.flatMap((check) => check[1]).length > 150);
  assert.deepEqual(missing, []);
});
