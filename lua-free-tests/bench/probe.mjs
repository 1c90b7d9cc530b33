// Small calls, over and over, from a process of their own, so that a benchmark's busy client does
// not delay them.
import { fork } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openSession } from "../support/rpc.mjs";
import { threadCpu } from "../support/spending.mjs";

const SELF = fileURLToPath(import.meta.url);

/**
 * A target is {url, headers, method}, of a Cap'n Web session, or {socket}, of Redis. With `pid`, a
 * call is timed by that process's CPU time. take() resolves, for each target, to the `times` in ms,
 * in order of size, and the `errors`, since it was last called.
 */
export async function startProbe(targets, pauseMs) {
  const child = fork(SELF, [JSON.stringify(targets), pauseMs]);
  const take = async () => {
    child.send("take");
    return (await once(child, "message"))[0];
  };
  await once(child, "message");
  return { take, stop: () => child.kill() };
}

function callerOf({ url, headers, method, socket }) {
  if (socket) {
    const redis = connect(socket).on("error", () => {});
    return () => {
      redis.write("PING\r\n");
      return once(redis, "data");
    };
  }
  const { stub } = openSession(url, headers);
  return async () => (await stub[method]())?.[Symbol.dispose]?.();
}

/** Returns a function that waits for the call under way, and takes the figures. */
function probe(target, pauseMs) {
  const clock = target.pid ? () => threadCpu(target.pid) : () => performance.now();
  let call = callerOf(target);
  let figures = { times: [], errors: [] };
  let current;
  async function callOnce() {
    const began = clock();
    try {
      await call();
    } catch (error) {
      figures.errors.push(error.message);
      call = callerOf(target);
    }
    figures.times.push(clock() - began);
  }
  (async () => {
    for (;;) {
      current = callOnce();
      await current;
      await sleep(pauseMs);
    }
  })();
  return async () => {
    await current;
    const taken = figures;
    figures = { times: [], errors: [] };
    taken.times.sort((a, b) => a - b);
    return taken;
  };
}

if (process.argv[1] === SELF) {
  const takers = JSON.parse(process.argv[2]).map((each) => probe(each, Number(process.argv[3])));
  const answer = async () => process.send(await Promise.all(takers.map((take) => take())));
  process.on("message", answer).on("disconnect", () => process.exit());
  await answer();
}
