// What a fault run plays on: two nodes, nginx, a Sentinel set, and a service that counts its writes.
import { setTimeout as sleep } from "node:timers/promises";
import { loopback, startFleet } from "../support/nodes.mjs";
import { startNotes } from "../support/notes.mjs";
import { startSentinelSet } from "../support/sentinel.mjs";
import { until } from "../support/util.mjs";

/** Sentinels name the servers' own ports, which are changed on the way to those of the cables. */
async function urlThrough(cables, set) {
  const detours = new Map();
  for (const { port } of set.servers) detours.set(`${port}`, await cables.to(loopback(port)));
  const edit = (bytes) =>
    Buffer.from(
      bytes.toString("latin1").replace(/\b\d{5}\b/g, (port) => detours.get(port) ?? port),
      "latin1",
    );
  const ports = await Promise.all(set.sentinels.map(({ port }) => cables.to(loopback(port), edit)));
  return `redis+sentinel://${ports.map((port) => `127.0.0.1:${port}`)}/${set.name}`;
}

/** `replicas` is COS_REDIS_REPLICAS. */
export async function startStage({ replicas, sanitized }) {
  const [set, service] = await Promise.all([startSentinelSet(), startNotes()]);
  const env = { ...service.env, COS_ADMINS: "alice", COS_REDIS_REPLICAS: `${replicas}` };
  const fleet = await startFleet((cables) => urlThrough(cables, set), {
    env,
    sanitized,
    linkTimeout: "3s",
  });
  const board = service.newBoard();
  // It answers slowly, so that most faults find a request under way.
  board.next.shift = () => () => sleep(150);
  return {
    ...fleet,
    doors: [...fleet.nodes, fleet.any],
    set,
    /** The node that runs a gadget, so that a fault has something to hurt. */
    nodeOf: (gadget) =>
      until(async () => {
        const { cli } = await set.primary();
        const epoch = await cli("get", `cos:{g:${gadget}}:lease`);
        const id = await cli("hget", `cos:{g:${gadget}}:${epoch}:state`, "node");
        return fleet.nodes.find((node) => node.id === id);
      }, "the gadget to run"),
    board,
    async stop() {
      service.stop();
      await fleet.stop().finally(set.stop);
    },
  };
}
