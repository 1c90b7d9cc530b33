import { spawn } from "node:child_process";
import { once } from "node:events";
import { until } from "../support/util.mjs";

const START_MS = 180_000;

/** Starts a program that ends with this process, or with stop(), and takes its children with it. */
export function startProgram(command, env = {}) {
  const child = spawn("setpriv", ["--pdeathsig", "KILL", ...command], {
    stdio: ["ignore", "ignore", "pipe"],
    env: { ...process.env, ...env },
    detached: true,
  });
  const ended = once(child, "close");
  let output = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (output += text));
  return {
    /** Resolves to the pattern's first group, once that is on its standard error. */
    prints: (pattern) =>
      until(
        () => {
          if (child.exitCode !== null) throw new Error(`${command[0]} did not start:\n${output}`);
          return pattern.exec(output)?.[1];
        },
        command[0],
        START_MS,
      ),
    async stop() {
      process.kill(-child.pid, "SIGKILL");
      child.stderr.destroy();
      await ended;
    },
  };
}
