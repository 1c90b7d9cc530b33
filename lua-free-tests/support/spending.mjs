// What the servers of a startCos() have spent, in counts that other programs do not affect.
import { readdirSync, readFileSync } from "node:fs";
import { processInfo, processTree } from "./processes.mjs";

/** The CPU time of a process's first thread, or of another, in ms. */
export const threadCpu = (pid, thread = pid) =>
  Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0]) / 1e6;

function cpuByThread(root) {
  const times = new Map();
  for (const pid of processTree(root)) {
    try {
      for (const thread of readdirSync(`/proc/${pid}/task`))
        times.set(thread, threadCpu(pid, thread));
    } catch (error) {
      if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
    }
  }
  return times;
}

/**
 * Resolves to the CPU time, in ms, that `root` and all below it used during `work`. A thread that
 * ends meanwhile is not counted.
 */
export async function cpuDuring(root, work) {
  const before = cpuByThread(root);
  await work();
  return [...cpuByThread(root)].reduce((sum, [id, ms]) => sum + ms - (before.get(id) ?? 0), 0);
}

/** Like cpuDuring(), but for the processes that end meanwhile, and in steps of 10 ms. */
export async function endedCpuDuring(root, work) {
  const total = () =>
    processTree(root).reduce((sum, pid) => sum + 10 * (processInfo(pid)?.reaped ?? 0), 0);
  const before = total();
  await work();
  return total() - before;
}

/** The most memory that a process has had, in MiB. */
export const peakMemoryOf = (pid) =>
  Math.round(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024);

/** Resolves to a function that gives a number of Redis's INFO by its name. */
export async function redisInfo(cos) {
  const text = await cos.redis("info", "everything");
  return (name) => Number(new RegExp(`^${name}:(?:calls=)?([\\d.]+)`, "m").exec(text)?.[1] ?? 0);
}

async function totals(cos, cosd) {
  const info = await redisInfo(cos);
  const threads = readdirSync(`/proc/${cosd}/task`);
  return {
    commands: info("total_commands_processed") - info("cmdstat_ping") - info("cmdstat_info"),
    read: info("total_net_output_bytes"),
    written: info("total_net_input_bytes"),
    loop: threadCpu(cosd),
    cpu: threads.reduce((sum, thread) => sum + threadCpu(cosd, thread), 0),
  };
}

/**
 * Resolves to what `work` cost: Redis's `commands`, the bytes `read` from it and `written` to it,
 * and cosd's `cpu` in ms, of which `loop` was in its first thread. The heartbeat and the asking
 * itself add a few commands and kilobytes.
 */
export async function spentOn(cos, work, cosd = cos.pids().cosd) {
  const before = await totals(cos, cosd);
  await work();
  const after = await totals(cos, cosd);
  return Object.fromEntries(Object.keys(after).map((key) => [key, after[key] - before[key]]));
}
