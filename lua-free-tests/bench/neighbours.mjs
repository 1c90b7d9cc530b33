// Times calls to a quiet gadget, one each millisecond or so: alone, beside a gadget that loops, beside
// one that floods its client, and beside a client that floods its gadget.
//
// usage: node lua-free-tests/bench/neighbours.mjs
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { connect } from "./client.mjs";
import { check } from "./workloads.mjs";

const CALLS = 3000;
const SERVER = serverOf(`
  echo(value) { return value; }
  loop() { for (;;); }
  async flood(hear) {
    for (;;) await Promise.all(Array.from({ length: 500 }, () => hear("x".repeat(1000))));
  }`);

const NOISES = {
  loop: (call) => call("loop"),
  "flood out": (call) => call("flood", '["export",-1]'),
  "flood in": (call) =>
    Array.from({ length: 500 }, async () => {
      for (;;) await call("echo", `"${"x".repeat(1000)}"`);
    }),
};

async function measure(cos, quiet, noises) {
  // Each has a process of its own, so that its client does not delay the quiet one.
  const noisy = [];
  for (const noise of noises) {
    const url = await cos.install("noisy", { "server.js": SERVER });
    noisy.push(fork(process.argv[1], [noise, url, JSON.stringify(cos.headers)]));
    await once(noisy.at(-1), "message");
  }
  const times = [];
  for (let i = 0; i < CALLS; i++) {
    await sleep(1);
    const began = performance.now();
    check(await quiet("echo", `${i}`), `${i}`);
    times.push(performance.now() - began);
  }
  for (const child of noisy) {
    check(child.exitCode, null);
    child.kill();
  }
  const at = (share) => times.sort((a, b) => a - b)[Math.floor(CALLS * share)].toFixed(2);
  return `median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms`;
}

if (process.send) {
  const [noise, url, headers] = process.argv.slice(2);
  NOISES[noise](await connect({ headers: JSON.parse(headers) }, url));
  process.send("started");
} else {
  for (const noises of [[], ["loop"], ["flood out"], ["flood in"], ["loop", "flood out"]]) {
    const cos = await startCos({ sanitized: false, env: { COS_ACTOR_CPU: "10m" } });
    const quiet = await connect(cos, await cos.install("quiet", { "server.js": SERVER }));
    const figures = await measure(cos, quiet, noises).finally(cos.stop);
    console.log(`${noises.join(" and ") || "alone"}: ${figures}`);
  }
}
