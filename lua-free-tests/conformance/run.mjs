// Runs each case in cases/ through the official client, on workerd and on ngx_cos. The right
// answer is whatever workerd gives.
//
// usage: node lua-free-tests/conformance/run.mjs [--only=PREFIX,...] [--oracle] [--release]
//   --oracle   print workerd's answers, and compare nothing
//   --release  use the programs in build/bin, not the sanitized ones
//
// A case is { body, top?, modules?, run?, sqlite? }: the body of `class Gadget`, code to put above it,
// more files, what a client does, given the stub and a function that connects again, and the least
// version of SQLite.
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect, isDeepStrictEqual, parseArgs } from "node:util";
import { startCos } from "../support/cos.mjs";
import { openSession } from "../support/rpc.mjs";
import { sqliteOf } from "../support/storage.mjs";
import { startWorkerd } from "../support/workerd.mjs";

const PATIENCE_S = 30;

async function loadCases(prefixes) {
  const folder = new URL("cases/", import.meta.url);
  const all = new Map();
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".mjs"))) {
    for (const [name, spec] of Object.entries((await import(new URL(file, folder))).cases)) {
      if (all.has(name)) throw new Error(`two cases are called ${name}`);
      all.set(name, spec);
    }
  }
  return [...all].filter(([name]) => prefixes.some((prefix) => name.startsWith(prefix)));
}

async function answer(server, id, { body, top = "", modules, run = (gadget) => gadget.test() }) {
  const url = await server.install(id, {
    ...modules,
    "server.js": `import { DurableObject, RpcTarget } from "cloudflare:workers";
      ${top}
      export class Gadget extends DurableObject { ${body} }`,
  });
  const sessions = [];
  const connect = () => {
    sessions.push(openSession(url, server.headers));
    return sessions.at(-1).stub;
  };
  const late = sleep(PATIENCE_S * 1000, null, { ref: false }).then(() => {
    throw new Error(`no answer in ${PATIENCE_S} s`);
  });
  try {
    return await Promise.race([run(connect(), connect), late]);
  } finally {
    for (const { socket } of sessions) socket.terminate();
  }
}

const show = (value) =>
  inspect(value, {
    depth: 8,
    breakLength: Infinity,
    maxArrayLength: Infinity,
    compact: true,
  });

/** Where two answers first differ, since a long list hides it. */
function firstDifference(expected, actual, path = "") {
  if ([expected, actual].every((value) => value && typeof value === "object")) {
    const key = Object.keys(expected).find((k) => !isDeepStrictEqual(expected[k], actual[k]));
    if (key) return firstDifference(expected[key], actual[key], `${path}[${key}]`);
  }
  return path && `\n  first at ${path}: ${show(expected)} became ${show(actual)}`;
}

/** Resolves to what went wrong, or to nothing. */
async function compare(oracle, cos, id, spec) {
  const [expected, actual] = await Promise.allSettled([
    answer(oracle, id, spec),
    answer(cos, id, spec),
  ]);
  if (expected.status === "rejected") {
    return `it proves nothing, as it throws on workerd: ${expected.reason}`;
  }
  const wanted = `workerd: ${show(expected.value)}\n  cos:     `;
  if (actual.status === "rejected") return `${wanted}threw ${actual.reason}`;
  if (!isDeepStrictEqual(actual.value, expected.value)) {
    return wanted + show(actual.value) + firstDifference(expected.value, actual.value);
  }
}

const { values: options } = parseArgs({
  options: { only: { type: "string" }, oracle: { type: "boolean" }, release: { type: "boolean" } },
});
const cases = await loadCases(options.only?.split(",") ?? [""]);
if (!cases.length) throw new Error("no case matches --only");

const oracle = await startWorkerd();
let cos;
let failed = 0;
let skipped = 0;
try {
  cos = options.oracle ? undefined : await startCos({ sanitized: !options.release });
  const sqlite = cos && (await sqliteOf(cos));
  for (const [index, [name, spec]] of cases.entries()) {
    if (!cos) {
      const expected = await answer(oracle, `c${index}`, spec).catch((error) => `threw ${error}`);
      console.log(`${name}: ${show(expected)}`);
      continue;
    }
    if (spec.sqlite > sqlite.release) {
      skipped++;
      console.log(`ok - ${name} # SKIP it needs SQLite ${spec.sqlite}, not ${sqlite.version}`);
      continue;
    }
    const problem = await compare(oracle, cos, `c${index}`, spec);
    if (!problem) continue;
    failed++;
    console.log(`FAIL ${name}\n  ${problem}`);
  }
} finally {
  await Promise.all([oracle.stop(), cos?.stop()]);
}
if (cos) console.log(`${cases.length - failed - skipped} passed, ${failed} failed`);
process.exit(failed ? 1 : 0);
