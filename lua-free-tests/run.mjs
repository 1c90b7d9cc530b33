// Runs every test, a few programs at a time, and counts the results. `make test` builds them first.
//
// usage: node lua-free-tests/run.mjs [lint|unit|t|conformance|e2e|browser|egress|fuzz|scale ...]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { processTree, signal } from "./support/processes.mjs";
import { skips, tally } from "./support/tally.mjs";
import { root } from "./support/util.mjs";

const TIMEOUT_MS = 15 * 60_000;
// A test that fails can leave a server running, and so keep its program from ending.
const AFTER_FAILURE_MS = 120_000;
const CORES = Math.min(availableParallelism(), 8);

const filesIn = (folder, ending) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);

// Debian 12 has Node.js 18, and set-up can replace that only through a conda client.
const needsNewNode =
  Number.parseInt(process.versions.node, 10) < 20 && `it needs Node.js 20, not ${process.version}`;

const nodeTests = (folder) =>
  filesIn(`lua-free-tests/${folder}`, ".test.mjs").map((file) => ({
    name: file,
    command: ["node", "--test-reporter=tap", file],
    skip: needsNewNode,
  }));

// The longest come first, so that the cores finish together.
const SUITES = {
  lint: () =>
    ["tidy", "types", "format", "biome", "shell", "layers"].map((linter) => ({
      name: `lint-${linter}`,
      command: ["make", "-s", "-k", `-j${CORES}`, `lint-${linter}`],
      single: true,
    })),
  egress: () => [{ name: "egress", command: ["lua-free-tests/egress/run"], skip: needsNewNode }],
  conformance: () => [
    { name: "conformance", command: ["node", "lua-free-tests/conformance/run.mjs"] },
  ],
  fuzz: () => [{ name: "fuzz", command: ["node", "lua-free-tests/fuzz/run.mjs"] }],
  scale: () => nodeTests("scale"),
  browser: () => nodeTests("browser"),
  e2e: () => nodeTests("e2e"),
  t: () => filesIn("t", ".t").map((file) => ({ name: file, command: ["prove", "-v", file] })),
  unit: () =>
    filesIn("lua-free-tests/unit", "_test.c").map((file) => ({
      name: file,
      command: [file.replace("lua-free-tests", "build/asan").replace(/\.c$/, "")],
    })),
};

async function run({ name, command: [program, ...args], single, skip }) {
  if (skip) return { name, passed: 0, failed: 0, skipped: 1, skips: [skip] };
  const started = Date.now();
  const seconds = () => Math.round((Date.now() - started) / 1000);
  const env = { ...process.env, CMOCKA_MESSAGE_OUTPUT: "TAP" };
  const child = spawn(program, args, { cwd: root, env, stdio: ["ignore", "pipe", "pipe"] });
  let stdout = "";
  let stderr = "";
  const stop = () => {
    stderr += `\nstopped after ${seconds()} s\n`;
    signal(processTree(child.pid), "SIGKILL");
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const timers = [setTimeout(stop, TIMEOUT_MS)];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    stdout += text;
    if (/^not ok /m.test(text)) timers.push(setTimeout(stop, AFTER_FAILURE_MS));
  });
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const [status] = await once(child, "close").catch((error) => {
    stderr += error.message;
    return [];
  });
  timers.forEach(clearTimeout);

  const counts = tally(single && status === 0 ? "ok" : stdout, status === 0);
  if (counts.failed) console.log(`\n${stdout}${stderr}`);
  const summary = Object.entries(counts)
    .filter(([, count]) => count)
    .map(([what, count]) => `${count} ${what}`);
  console.log(`${counts.failed ? "FAIL" : "ok  "} ${name} (${summary.join(", ")}; ${seconds()} s)`);
  return { name, ...counts, skips: skips(stdout) };
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
if (!chosen.every((suite) => Object.hasOwn(SUITES, suite))) {
  console.error(`the suites are: ${Object.keys(SUITES).join(" ")}`);
  process.exit(2);
}
const jobs = chosen.flatMap((suite) => SUITES[suite]());
const results = [];
await Promise.all(
  Array.from({ length: CORES }, async () => {
    while (jobs.length) results.push(await run(jobs.shift()));
  }),
);

const total = (what) => results.reduce((sum, result) => sum + result[what], 0);
console.log();
for (const result of results)
  for (const what of result.skips) console.log(`skipped: ${result.name}: ${what}`);
for (const { name } of results.filter((result) => result.failed)) console.log(`failed: ${name}`);
if (total("skipped")) console.log(`${total("skipped")} skipped`);
console.log(`${total("passed")} passed, ${total("failed")} failed`);
process.exitCode = total("failed") ? 1 : 0;
