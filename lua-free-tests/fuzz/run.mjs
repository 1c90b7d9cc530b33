// Runs each libFuzzer target from its seeds, and prints TAP. With --seconds, each goes on for that
// long, from what earlier such runs have found. An input that fails is kept in build/fuzz/failed.
//
// usage: node lua-free-tests/fuzz/run.mjs [--seconds=N] [TARGET ...]
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { root } from "../support/util.mjs";
import { SEEDS } from "./seeds.mjs";

const SHORT_RUNS = { archive: 200, jwt: 500 };

const { values, positionals } = parseArgs({
  options: { seconds: { type: "string" } },
  allowPositionals: true,
});
const all = readdirSync(`${root}/lua-free-tests/fuzz`).flatMap(
  (name) => /^(.*)_fuzz\.c$/.exec(name)?.[1] ?? [],
);
const targets = positionals.length ? positionals : all;
if (!targets.every((name) => all.includes(name))) throw new Error(`the targets are: ${all}`);

function fuzz(name) {
  const corpus = `${root}/build/fuzz/${values.seconds ? "corpus" : "short"}/${name}`;
  if (!values.seconds) rmSync(corpus, { recursive: true, force: true });
  for (const folder of [corpus, `${root}/build/fuzz/failed`])
    mkdirSync(folder, { recursive: true });
  for (const [i, seed] of SEEDS[name].entries()) writeFileSync(`${corpus}/seed-${i}`, seed);
  const length = values.seconds
    ? [`-max_total_time=${values.seconds}`]
    : ["-seed=1", `-runs=${SHORT_RUNS[name] ?? 3000}`];
  const options = ["-max_len=4096", "-timeout=60"];
  return spawnSync(
    `${root}/build/fuzz/${name}_fuzz`,
    [...length, ...options, `-artifact_prefix=${root}/build/fuzz/failed/${name}-`, corpus],
    { encoding: "utf8", maxBuffer: Infinity },
  );
}

console.log(`1..${targets.length}`);
for (const [i, name] of targets.entries()) {
  const { status, stderr, error } = fuzz(name);
  const [, runs, edges] = /^#(\d+)\s+DONE\s+cov: (\d+)/m.exec(stderr ?? "") ?? [];
  if (status === 0 && runs) {
    console.log(`ok ${i + 1} - ${name}: ${runs} inputs, ${edges} edges`);
  } else {
    console.log(`not ok ${i + 1} - ${name}`);
    console.error(error ?? stderr.replace(/^(#\d+\t|cosd|time=|\{).*\n/gm, ""));
    process.exitCode = 1;
  }
}
