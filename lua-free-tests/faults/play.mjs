// One fault run: starts the stage and the load, plays faults one at a time, and gives the history.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/util.mjs";
import { startClients } from "./clients.mjs";
import { FAULTS } from "./faults.mjs";
import { startStage } from "./stage.mjs";

const PATIENCE_MS = 120_000;

function randomFrom(seed) {
  let count = 0;
  const below = (limit) =>
    createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() % limit;
  return { below, pick: (list) => list[below(list.length)] };
}

/** Each of `names` once in a random order, `rounds` times over. */
function* schedule(names, rounds, random) {
  for (let round = 0; round < rounds; round++) {
    for (const left = [...names]; left.length; ) yield left.splice(random.below(left.length), 1)[0];
  }
}

/** Resolves to when the last gadget had answered a write, sent after `since`, through `doors`. */
async function allServed({ operations, gadgets }, since, doors) {
  const first = operations.findLastIndex((op) => op.began <= since) + 1;
  const answeredAt = (gadget) =>
    operations
      .slice(first)
      .find((op) => op.kind === "append" && op.ok && op.gadget === gadget && doors(op.door))?.ended;
  await until(() => gadgets.every(answeredAt), "every gadget to answer", PATIENCE_MS);
  return Math.max(...gadgets.map(answeredAt));
}

/**
 * The seed decides the faults' order, victims and lengths, but not how processes are scheduled.
 * `report` hears { name, victim, outageMs } after each fault.
 */
export async function play({ seed, faults, rounds, replicas, sanitized, report }) {
  const random = randomFrom(seed);
  const stage = await startStage({ replicas, sanitized });
  try {
    const clients = await startClients(stage, randomFrom(`${seed} clients`));
    const recovered = async () => {
      const whole = async () => (await stage.set.replicasOnline().catch(() => 0)) === 2;
      await until(whole, "the replicas", PATIENCE_MS);
      const since = performance.now();
      for (const { name } of stage.doors) await allServed(clients, since, (door) => door === name);
    };
    try {
      for (const name of schedule(faults, rounds, random)) {
        await recovered();
        await sleep(random.below(700));
        const victim = await stage.nodeOf(random.pick(clients.gadgets));
        const began = performance.now();
        const end = await FAULTS[name](victim, stage.set);
        const doors = name === "cut-nodes" ? () => true : (door) => door !== victim.name;
        const served = await allServed(clients, performance.now(), doors);
        await sleep(random.below(500));
        await end();
        report({ name, victim: victim.name, outageMs: Math.round(served - began) });
      }
      await recovered();
    } catch (error) {
      clients.finish().catch(() => {});
      const logs = stage.nodes.map((node) => `node ${node.name}:\n${node.log().slice(-3000)}`);
      throw new Error(`${error.message}\n${logs.join("\n")}`, { cause: error });
    }
    return await clients.finish();
  } finally {
    await stage.stop();
  }
}
