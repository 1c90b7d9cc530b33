// Runs each workload on ngx_cos, on workerd and, where it can, on bare Node, taking turns. Each
// figure is the median of ROUNDS runs, each on a fresh server. "lead" is how many times better than
// that peer ngx_cos is.
//
// usage: [ROUNDS=3] [SECONDS_EACH=2] make bench [ARGS="--only=NAME,... --json"]
import { parseArgs } from "node:util";
import { startCos } from "../support/cos.mjs";
import { startWorkerd } from "../support/workerd.mjs";
import { startBare } from "./bare.mjs";
import { chosen } from "./common.mjs";
import { median, WORKLOADS } from "./workloads.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 3);

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

async function measure({ bare, run }) {
  const sides = {
    workerd: startWorkerd,
    ...(bare && { bare: startBare }),
    cos: () => startCos({ sanitized: false }),
  };
  const runs = mapValues(sides, () => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, start] of Object.entries(sides)) {
      const server = await start();
      runs[side].push(await run(server).finally(server.stop));
    }
  }
  return mapValues(runs, median);
}

const { values: options } = parseArgs({
  options: { only: { type: "string" }, json: { type: "boolean" } },
});

for (const name of chosen(WORKLOADS, options.only?.split(","))) {
  const { unit, lowerWins } = WORKLOADS[name];
  const { cos, ...peers } = await measure(WORKLOADS[name]);
  const lead = mapValues(peers, (peer) => (lowerWins ? peer / cos : cos / peer));
  const columns = Object.entries(peers).map(
    ([side, peer]) => `${side} ${peer.toFixed(1)} (lead ${lead[side].toFixed(2)}x)`,
  );
  console.log(
    options.json
      ? JSON.stringify({ name, unit, cos, ...peers, lead })
      : `${name.padEnd(8)} cos ${cos.toFixed(1)}, ${columns.join(", ")}  [${unit}]`,
  );
}
