// Finding and signalling the processes that a test started.
import { readdirSync, readFileSync } from "node:fs";

/**
 * { pid, name, state, parent, ticks, reaped } of a process, or undefined once it has gone. `reaped`
 * is the ticks of its children that have ended.
 */
export function processInfo(pid) {
  try {
    const [, name, rest] = /^\d+ \((.*)\) (.*)/s.exec(readFileSync(`/proc/${pid}/stat`, "utf8"));
    const fields = rest.split(" ");
    const ticks = Number(fields[11]) + Number(fields[12]);
    const reaped = Number(fields[13]) + Number(fields[14]);
    return { pid: Number(pid), name, state: fields[0], parent: Number(fields[1]), ticks, reaped };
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

function kibibytes(pid, file, name) {
  try {
    return Number(
      readFileSync(`/proc/${pid}/${file}`, "utf8").match(`${name}:\\s+(\\d+)`)?.[1] ?? 0,
    );
  } catch {
    return 0;
  }
}

/**
 * Proportional set size plus page tables of `root` and all below it, in KiB. With "Pss_Anon", files
 * are left out, whose share depends on what else is running.
 */
export const memoryOf = (root, kind = "Pss") =>
  processTree(root).reduce(
    (sum, pid) => sum + kibibytes(pid, "smaps_rollup", kind) + kibibytes(pid, "status", "VmPTE"),
    0,
  );

/** What a process has written to and not given back, in KiB. Other programs do not affect it. */
export const ownMemoryOf = (pid) => kibibytes(pid, "status", "RssAnon");

/** CPU time that `root` and all below it have used, in µs. */
export const cpuOf = (root) =>
  processTree(root).reduce((sum, pid) => sum + (processInfo(pid)?.ticks ?? 0) * 10_000, 0);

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
