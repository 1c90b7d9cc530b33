// Finding and signalling the processes that a test started.
import { readdirSync, readFileSync } from "node:fs";

/** { pid, name, state, parent, ticks } of a process, or undefined once it has gone. */
export function processInfo(pid) {
  try {
    const [, name, rest] = /^\d+ \((.*)\) (.*)/s.exec(readFileSync(`/proc/${pid}/stat`, "utf8"));
    const fields = rest.split(" ");
    const ticks = Number(fields[11]) + Number(fields[12]);
    return { pid: Number(pid), name, state: fields[0], parent: Number(fields[1]), ticks };
  } catch {
    return undefined;
  }
}

export const isRunning = (pid) => !["Z", "X", undefined].includes(processInfo(pid)?.state);

/** `root` and every running process below it, parents first. */
export function processTree(root) {
  const running = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(processInfo)
    .filter((info) => info && info.state !== "Z");
  const below = (pid) => [
    pid,
    ...running.filter((info) => info.parent === pid).flatMap((info) => below(info.pid)),
  ];
  return below(root);
}

/** Signals each process that still exists. */
export function signal(pids, name) {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
