// Two nodes on a Redis whose traffic is counted.
import { once } from "node:events";
import { connect } from "node:net";
import { startRedis } from "./daemon.mjs";
import { loopback, startFleet } from "./nodes.mjs";
import { freePort, until } from "./util.mjs";

/** Resolves to a fleet (nodes.mjs) that also has `redis` and `cost()`. */
export async function startMeteredFleet(env) {
  // Over TCP, MONITOR tells connections apart.
  const port = await freePort();
  const redis = await startRedis("--port", String(port), "--bind", "127.0.0.1");
  let bytes = 0;
  const count = (piece) => {
    bytes += piece.length;
    return piece;
  };
  const url = async (wires) => `redis://127.0.0.1:${await wires.to(loopback(port), count)}`;
  const fleet = await startFleet(url, { env });

  return {
    ...fleet,
    redis,
    /**
     * Resolves to what Redis did while `work` ran: the `lines` of its MONITOR, how many `commands`
     * had `text` in them, and all the `bytes` that it sent to the nodes.
     */
    async cost(text, work) {
      const monitor = connect(loopback(port)).setEncoding("latin1");
      monitor.write("MONITOR\r\n");
      await once(monitor, "data");
      let log = "";
      monitor.on("data", (piece) => (log += piece));
      const before = bytes;
      await work();
      const sent = bytes - before;
      await redis.cli("echo", "the end");
      await until(() => log.includes('"the end"'));
      monitor.destroy();
      const lines = log.split("\r\n");
      return { lines, commands: lines.filter((line) => line.includes(text)).length, bytes: sent };
    },
    /** Changes with each connection of a node to Redis, and is empty once its key has lapsed. */
    runs: () => Promise.all(fleet.nodes.map(({ id }) => redis.cli("get", `cos:node:{${id}}`))),
    async stop() {
      await fleet.stop();
      await redis.stop();
    },
  };
}

/** Calls `step` again and again, for longer than a node's key lasts. */
export async function outlastHeartbeat(step) {
  const end = performance.now() + 4500;
  for (let round = 0; performance.now() < end; round++) await step(round);
}
