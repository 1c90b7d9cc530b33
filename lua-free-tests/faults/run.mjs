// The long fault run, on the release programs. docs/nodes.md describes it.
//
// usage: node lua-free-tests/faults/run.mjs [--seed=TEXT] [--rounds=3] [--only=FAULT,...]
//                                           [--replicas=1] [--history=FILE]
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { check } from "./check.mjs";
import { FAULTS } from "./faults.mjs";
import { play } from "./play.mjs";

const text = (value) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: {
    seed: text(String(Date.now())),
    rounds: text("3"),
    only: text(Object.keys(FAULTS).join()),
    replicas: text("1"),
    history: text(""),
  },
});
const faults = values.only.split(",");
if (!faults.every((name) => Object.hasOwn(FAULTS, name)) || !/^[1-9]\d*$/.test(values.rounds)) {
  console.error(`--rounds is a number, and the faults are: ${Object.keys(FAULTS).join(" ")}`);
  process.exit(2);
}

console.log(`seed ${values.seed}`);
const outages = {};
const history = await play({
  ...values,
  faults,
  rounds: Number(values.rounds),
  sanitized: false,
  report({ name, victim, outageMs }) {
    outages[name] = [...(outages[name] ?? []), outageMs];
    console.log(`${name} (${victim}): every gadget answered again after ${outageMs} ms`);
  },
});
if (values.history) writeFileSync(values.history, JSON.stringify(history));

console.log();
for (const [name, times] of Object.entries(outages)) {
  console.log(`${name.padEnd(16)}${Math.min(...times)} to ${Math.max(...times)} ms`);
}
for (const kind of new Set(history.operations.map((op) => op.kind))) {
  const all = history.operations.filter((op) => op.kind === kind);
  console.log(`${kind.padEnd(16)}${all.filter((op) => op.ok).length} answered of ${all.length}`);
}
const states = Object.values(history.actions);
for (const state of new Set(states)) {
  console.log(`${state.padEnd(16)}${states.filter((each) => each === state).length} actions`);
}
const breaches = Object.entries(check(history));
for (const [rule, found] of breaches) {
  console.log(`FAIL ${rule}, ${found.length} times: ${found.slice(0, 3).join("; ")}`);
}
if (!breaches.length) console.log("The history is sound.");
process.exitCode = breaches.length ? 1 : 0;
