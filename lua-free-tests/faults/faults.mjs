// The faults. Each begins one, and resolves to the function that ends it. `node` is the victim,
// where it needs one.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/util.mjs";

/** Resolves once a server other than `old` is the primary. */
const failedOver = (set, old) =>
  until(async () => (await set.primary()) !== old, "a failover", 120_000);

function cut(cables) {
  cables.cut();
  return cables.mend;
}

const NODE_FAULTS = {
  async kill(node) {
    await node.kill();
    return node.start;
  },
  async terminate(node) {
    await node.stop();
    return node.start;
  },
  pause(node) {
    node.signal("SIGSTOP");
    return () => node.signal("SIGCONT");
  },
  "cut-redis": (node) => cut(node.toRedis),
  isolate(node) {
    const mends = [node.toRedis, node.fromNodes].map(cut);
    return () => mends.map((mend) => mend());
  },
};

const OTHER_FAULTS = {
  // Each gadget goes on through its own node, so it lasts until the other has given up the link.
  async "cut-nodes"(node) {
    const mend = cut(node.fromNodes);
    return () => sleep(7000).then(mend);
  },
  async "kill-primary"(_, set) {
    const primary = await set.primary();
    await primary.kill();
    await failedOver(set, primary);
    return primary.start;
  },
  async "pause-primary"(_, set) {
    const primary = await set.primary();
    primary.pause();
    await failedOver(set, primary);
    return primary.resume;
  },
  // The primary goes on taking writes that no replica gets, and then dies.
  async "strand-primary"(_, set) {
    const primary = await set.primary();
    await primary.cli("acl", "setuser", "default", "-psync", "-sync");
    await primary.cli("client", "kill", "type", "replica");
    await sleep(500);
    return await OTHER_FAULTS["kill-primary"](_, set);
  },
};

export const FAULTS = { ...NODE_FAULTS, ...OTHER_FAULTS };
