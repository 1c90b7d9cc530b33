// Times every method of the API, every MCP tool and every cosctl command, once at the usual size and
// once at ten times that (world.mjs), and prints them with the longest stall first. A stall is the
// longest that a trivial call to cosd, or to Redis, had to wait meanwhile. With --cpu it is the CPU
// time that the server used during that wait, which means more on a busy machine.
//
// It fails if a case fails, or if anything is neither in cases.mjs nor excused there.
//
// usage: node lua-free-tests/bench/methods.mjs [--only=REGEX] [--sizes=1,10] [--cpu]
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../support/cos.mjs";
import { spentOn } from "../support/spending.mjs";
import { CASES, EXCUSED } from "./cases.mjs";
import { figure, tableHead, tableRow } from "./common.mjs";
import { startProbe } from "./probe.mjs";
import { startWorld } from "./world.mjs";

const { values: options } = parseArgs({
  options: { only: { type: "string" }, sizes: { type: "string" }, cpu: { type: "boolean" } },
});
const sizes = (options.sizes ?? "1,10").split(",").map(Number);
const cases = CASES.filter(([name]) => new RegExp(options.only ?? "").test(name));

function everything() {
  const read = (path) => readFileSync(join(root, path), "utf8");
  const interfaces = read("ngx_cos_module/browser/common/methods.ts")
    .split("export interface ")
    .slice(1);
  const help = execFileSync(join(root, "build/bin/cosctl"), ["--help"], { encoding: "utf8" });
  return [
    ...interfaces.flatMap((text) =>
      [...text.matchAll(/^ {2}(\w+)\(/gm)].map(([, name]) => `${/\w+/.exec(text)}.${name}`),
    ),
    ...JSON.parse(read("control/mcp/tools.json")).map(({ name }) => `MCP ${name}`),
    ...help.match(/(?<=^ {2})[a-z][a-z-]*( [a-z]+)?/gm).map((name) => `cosctl ${name}`),
  ];
}

function complain(message) {
  console.error(message);
  process.exitCode = 1;
}

async function measure(w, probe, cosd, steps) {
  const [prepare, call] = Array.isArray(steps) ? steps : [() => {}, steps];
  const prepared = await prepare(w);
  let ms, stalls;
  const work = async () => {
    await probe.take();
    const began = performance.now();
    await call(w, prepared);
    ms = performance.now() - began;
    stalls = (await probe.take()).map(({ times }) => times.at(-1) ?? 0);
  };
  const spent = await spentOn(w.cos, work, cosd);
  return { ...spent, ms, stalls };
}

/** Resolves to the figures by the name of each case. */
async function measureAll(size) {
  const w = await startWorld(size);
  const { cosd, redis } = w.cos.pids();
  const headers = await w.cos.bearer("neighbour");
  const url = `ws://127.0.0.1:${w.cos.port}/api`;
  const targets = [
    { url, headers, method: "getOperatorApi", pid: options.cpu && cosd },
    { socket: w.cos.redisSocket, pid: options.cpu && redis },
  ];
  const probe = await startProbe(targets, 2);
  const figures = new Map();
  try {
    // Asking Redis for its counts is itself answered with some kilobytes.
    const { read } = await spentOn(w.cos, () => {}, cosd);
    for (const [name, steps] of cases) {
      await measure(w, probe, cosd, steps).then(
        (found) => figures.set(name, { ...found, read: Math.max(0, found.read - read) }),
        (error) => complain(`${name} failed at size ${size}: ${error.message}`),
      );
    }
  } finally {
    probe.stop();
    await w.stop();
  }
  return figures;
}

const timed = new Set(CASES.map(([name]) => name.split(",")[0]));
for (const name of everything())
  if (!timed.has(name) && !EXCUSED[name]) complain(`${name} is neither timed nor excused`);

const runs = [];
for (const size of sizes) runs.push(await measureAll(size));

const COLUMNS = {
  ms: ({ ms }) => ms,
  "Redis commands": ({ commands }) => commands,
  "kB from Redis": ({ read }) => read / 1000,
  "cosd's CPU, ms": ({ cpu }) => cpu,
  "stall of cosd, ms": ({ stalls }) => stalls[0],
  "of Redis": ({ stalls }) => stalls[1],
};
const worst = (name) => Math.max(...runs.flatMap((run) => run.get(name).stalls));
const names = cases.map(([name]) => name).filter((name) => runs.every((run) => run.has(name)));
tableHead(`at sizes ${sizes.join(" and ")}`, ...Object.keys(COLUMNS));
for (const name of names.sort((a, b) => worst(b) - worst(a))) {
  const cell = (pick) => runs.map((run) => figure(pick(run.get(name)))).join(" → ");
  tableRow(name, ...Object.values(COLUMNS).map(cell));
}
