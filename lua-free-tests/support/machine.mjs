// A throw-away Debian with systemd, in which packages can be installed. `machine` describes it.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { processTree, signal } from "./processes.mjs";
import { root, tempFolder, until } from "./util.mjs";

const env = {
  PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
  LANG: "C.UTF-8",
};

/** systemd gets a control group below ours to arrange as it likes. */
function newControlGroup() {
  const [, mount] = /^\S+ (\S+) cgroup2 /m.exec(readFileSync("/proc/mounts", "utf8"));
  const [, ours] = /^0::(.*)/m.exec(readFileSync("/proc/self/cgroup", "utf8"));
  return mkdtempSync(join(mount, ours, "cos-test-"));
}

function removeControlGroup(group) {
  for (const entry of readdirSync(group, { withFileTypes: true }))
    if (entry.isDirectory()) removeControlGroup(join(group, entry.name));
  rmdirSync(group);
}

/** It takes root. The folder `shared` is the machine's /mnt. */
export async function startMachine(shared) {
  const group = newControlGroup();
  const command = [
    ...["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group],
    ...["unshare", "--cgroup", "--ipc", "--mount", "--net", "--pid", "--uts", "--kill-child"],
    ...[join(root, "lua-free-tests/support/machine"), tempFolder(), shared, root],
  ];
  const child = spawn("setpriv", ["--pdeathsig", "KILL", ...command], { env });
  const ended = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  let pid;

  const machine = {
    /** Runs a script as its root, and resolves to the output. Rejects if a command fails. */
    async sh(script) {
      const enter = ["--target", pid, "--cgroup", "--ipc", "--mount", "--net", "--pid", "--uts"];
      const shell = ["bash", "-e", "-o", "pipefail", "-c", script];
      const { stdout } = await promisify(execFile)("nsenter", [...enter, ...shell], { env }).catch(
        (error) => Promise.reject(new Error(error.message + error.stdout)),
      );
      return stdout.trim();
    },
    /** One of its files, as seen from outside. */
    path: (path) => `/proc/${pid}/root${path}`,
    async stop() {
      signal(processTree(child.pid).slice(1, 2), "SIGKILL");
      await ended;
      await until(() => /populated 0/.test(readFileSync(join(group, "cgroup.events"), "utf8")));
      removeControlGroup(group);
    },
  };

  try {
    // Until it is systemd, its root may still be ours, and nothing may be run in it.
    await until(() => {
      if (child.exitCode !== null) throw new Error(`the machine did not start: ${log}`);
      pid = processTree(child.pid)[1];
      return pid && readFileSync(`/proc/${pid}/comm`, "utf8") === "systemd\n";
    }, "systemd");
    await until(() => machine.sh("systemctl is-active multi-user.target").catch(() => false));
  } catch (error) {
    await machine.stop();
    throw error;
  }
  return machine;
}
