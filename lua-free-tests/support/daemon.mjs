// Redis and cosd on their own, with no nginx and nothing to start them again.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { CROSSED, cleanEnv, TEST_REDIS } from "./cos.mjs";
import { Link } from "./frames.mjs";
import { root, tempFolder, until, writeFolder } from "./util.mjs";

const run = promisify(execFile);
const BIN = join(root, "build/asan/bin");

/** The child ends with this process, whatever happens to a test. */
export function launch(program, args, env) {
  const child = spawn("setpriv", ["--pdeathsig", "KILL", program, ...args], { env });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  return { child, log: () => log, exited: once(child, "close").then(([status]) => status) };
}

/** Resolves once it answers. One on a TCP port is always a plain redis-server. */
export const startRedis = (...options) =>
  startRedisAs((!options.includes("--port") && TEST_REDIS) || "redis-server", ...options);

export async function startRedisAs(program, ...options) {
  const folder = tempFolder();
  const socket = join(folder, "redis.sock");
  const defaults = ["--port", "0", "--save", "", "--dir", folder, "--unixsocket", socket];
  const { child, exited } = launch(program, [...defaults, ...options], cleanEnv);
  const cli = async (...args) => (await run("redis-cli", ["-s", socket, ...args])).stdout.trim();
  await until(async () => (await cli("exists", "-").catch(() => "")) === "0", "Redis");
  return { url: `unix:${socket}`, pid: child.pid, cli, stop: () => child.kill(9) && exited };
}

/** A folder with a copy of cosd, which will run `actor` in cos-actor's place. */
export function binWithActor(actor) {
  const bin = tempFolder();
  copyFileSync(join(BIN, "cosd"), join(bin, "cosd"));
  copyFileSync(actor, join(bin, "cos-actor"));
  return bin;
}

/** Does not wait. `exited` resolves to cosd's status. */
export function launchCosd(settings, bin = BIN) {
  const env = { ...cleanEnv, COS_DATA: tempFolder(), ...settings };
  const { child, log, exited } = launch(join(bin, "cosd"), [], env);
  const ctl = async (...args) => (await run(join(BIN, "cosctl"), args, { env })).stdout.trim();
  return {
    pid: child.pid,
    data: env.COS_DATA,
    linkPath: join(env.COS_DATA, "link.sock"),
    log,
    exited,
    ctl,
    push: (files) => ctl("--as", "alice", "push", writeFolder("gadget", files)),
    async stop() {
      child.kill("SIGTERM");
      const status = await exited;
      if (status !== 0 || log().includes(CROSSED)) process.exitCode = 1; // some versions of node:test overlook a hook that throws
      assert.equal(status, 0, log());
      assert.ok(!log().includes(CROSSED), log());
    },
  };
}

/** What /healthz answers on cosd's link: the status, and the message if there is one. */
export async function health({ linkPath }) {
  await until(() => existsSync(linkPath), "the link's socket");
  const link = await until(() => Link.connect(linkPath).catch(() => false), "the link");
  const { status, message = "" } = await link.open("/healthz");
  link.socket.destroy();
  return `${status} ${message}`.trim();
}

/** Resolves once cosd answers and has reached Redis. */
export async function startCosd(settings, bin) {
  const cosd = launchCosd(settings, bin);
  await until(() => cosd.ctl("--json", "list").catch(() => false), "cosd").catch((error) => {
    throw new Error(`${error.message}: ${cosd.log()}`);
  });
  return cosd;
}
