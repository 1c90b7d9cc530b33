// A primary, its replicas and their Sentinels, on loopback.
//
//   const set = await startSentinelSet();
//   after(() => set.stop());
//   const cosd = await startCosd({ COS_REDIS: set.url, COS_REDIS_REPLICAS: "1" });
//   await (await set.primary()).kill();
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { cleanEnv } from "./cos.mjs";
import { launch } from "./daemon.mjs";
import { freePort, root, tempFolder, until } from "./util.mjs";

const NAME = "cos";

/** The lines of configuration that docs/redis.md gives for the user `cos`. */
export function leastRights(password) {
  const text = readFileSync(join(root, "docs/redis.md"), "utf8").replaceAll("PASSWORD", password);
  const [server, sentinel] = text.match(/(?<=^ {4})user cos .*/gm);
  return { server, sentinel };
}

/**
 * One server on a TCP port, from the lines that `configure(port)` gives. It keeps its data and its
 * rewritten configuration from kill() to start(). cli() goes through a Unix socket.
 */
export async function startServer(configure, ...flags) {
  const [folder, port] = [tempFolder(), await freePort()];
  const [file, socket] = [join(folder, "redis.conf"), join(folder, "redis.sock")];
  const lines = [`port ${port}`, "bind 127.0.0.1", `dir ${folder}`, `unixsocket ${socket}`];
  writeFileSync(file, [...lines, ...configure(port), ""].join("\n"));
  let running;
  const server = {
    port,
    log: () => running.log(),
    async cli(...args) {
      const { stdout } = await promisify(execFile)("redis-cli", ["-s", socket, ...args]);
      return stdout.trim();
    },
    async start() {
      running = launch("redis-server", [file, ...flags], cleanEnv);
      server.pid = running.child.pid;
      const answers = async () => (await server.cli("ping").catch(() => "")) === "PONG";
      await until(answers, "Redis").catch((error) => {
        throw new Error(`${error.message}: ${running.log()}`);
      });
    },
    /** kill -9. */
    async kill() {
      running.child.kill("SIGKILL");
      await running.exited;
    },
    pause: () => running.child.kill("SIGSTOP"),
    resume: () => running.child.kill("SIGCONT"),
  };
  await server.start();
  return server;
}

/**
 * Resolves once the set could fail over. Options:
 *   replicas, sentinels  how many
 *   downAfterMs          the silence after which the Sentinels give up on a primary
 *   serverConfig, sentinelConfig  functions from a port to more lines of configuration
 */
export async function startSentinelSet(options = {}) {
  const { replicas = 2, sentinels: count = 3, downAfterMs = 2000 } = options;
  const { serverConfig = () => [], sentinelConfig = () => [] } = options;
  const several = (length, start) => Promise.all(Array.from({ length }, start));
  const start = (...lines) =>
    startServer((port) => [
      ...['save ""', "appendonly yes", "appendfsync always", "repl-diskless-sync-delay 0"],
      ...lines,
      ...serverConfig(port),
    ]);
  const first = await start();
  const others = await several(replicas, () => start(`replicaof 127.0.0.1 ${first.port}`));
  const servers = [first, ...others];
  const online = async (primary) =>
    (await primary.cli("info", "replication")).split("state=online").length - 1;
  await until(async () => (await online(first)) === replicas, "the replicas");

  const configure = (port) => [
    `sentinel monitor ${NAME} 127.0.0.1 ${first.port} ${Math.floor(count / 2) + 1}`,
    `sentinel down-after-milliseconds ${NAME} ${downAfterMs}`,
    `sentinel failover-timeout ${NAME} ${2 * downAfterMs}`,
    `sentinel parallel-syncs ${NAME} ${replicas}`,
    ...sentinelConfig(port),
  ];
  const sentinels = await several(count, () => startServer(configure, "--sentinel"));
  const view = async (sentinel) => {
    const words = (await sentinel.cli("sentinel", "master", NAME)).split("\n");
    return (field) => Number(words[words.indexOf(field) + 1]);
  };
  for (const sentinel of sentinels) {
    await until(async () => {
      const field = await view(sentinel);
      return field("num-slaves") === replicas && field("num-other-sentinels") === count - 1;
    }, "the Sentinels to meet");
  }

  const set = {
    name: NAME,
    /** For COS_REDIS. */
    url: `redis+sentinel://${sentinels.map(({ port }) => `127.0.0.1:${port}`)}/${NAME}`,
    servers,
    sentinels,
    /** The server that a Sentinel, which must be running, now names. */
    async primary(sentinel = sentinels[0]) {
      const answer = await sentinel.cli("sentinel", "get-master-addr-by-name", NAME);
      return servers.find(({ port }) => answer.endsWith(`\n${port}`));
    },
    /** How many replicas follow the present primary. */
    replicasOnline: async () => online(await set.primary()),
    stop: () => Promise.all([...sentinels, ...servers].map((server) => server.kill())),
  };
  return set;
}
