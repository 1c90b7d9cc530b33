// Starts Redis, cosd and nginx through deploy/run, as `make run` does, and drives them.
//
//   const cos = await startCos();
//   after(() => cos.stop());
//   const gadget = cos.connect(await cos.push("counter", { "server.js": "..." }));
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { isRunning, processInfo, processTree, signal } from "./processes.mjs";
import { openSession } from "./rpc.mjs";
import { freePort, root, tempFolder, until, writeFolder } from "./util.mjs";

export { freePort, openSession, processTree, root, tempFolder, until, writeFolder };

export const TROUBLE = /Sanitizer|runtime error:|\[(alert|emerg)\]|Assertion .* failed|CROSSSLOT/;

/** What cosd logs when a Cluster refuses a transaction. */
export const CROSSED = "CROSSSLOT";
/** The program that stands in for redis-server, if any. */
export const TEST_REDIS = process.env.COS_TEST_REDIS && resolve(process.env.COS_TEST_REDIS);

/** Our environment without the developer's own settings, which would change the results. */
export const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(COS_|MAKE|MFLAGS)/.test(name)),
);

/**
 * Resolves once /healthz answers. Options:
 *   env        settings for cosd; with COS_REDIS, no Redis of its own is started
 *   data, port by default a new folder and a free port
 *   sanitized  false runs the release programs
 *   build      a folder to use in place of build/asan
 *   nginx      a function that edits the text of deploy/nginx.conf.in
 *   base       the mount point, if `nginx` moves it
 *   allow      patterns for the nginx alerts that the test causes on purpose
 * With COS_TEST_LOG=1 in the environment, the servers' output is shown as it comes.
 */
export async function startCos(options = {}) {
  const { env = {}, sanitized = true, nginx, base = "", allow = [] } = options;
  const data = options.data ?? tempFolder();
  const port = options.port ?? (await freePort());
  const origin = `http://127.0.0.1:${port}`;
  const build = options.build ?? join(root, sanitized ? "build/asan" : "build");
  const bin = join(build, "bin");
  const settings = {
    ...cleanEnv,
    COS_PUBLIC_URL: origin + base,
    ...env,
    COS_DATA: data,
    COS_PORT: port,
  };
  const command = ["--pdeathsig", "TERM", join(root, "deploy/run"), "--build", build];
  if (TEST_REDIS) command.push("--redis", TEST_REDIS);
  if (sanitized) command.push("--nginx", join(root, "lua-free-tests/support/nginx-sanitized"));
  if (nginx) {
    const template = join(tempFolder(), "nginx.conf.in");
    writeFileSync(template, nginx(readFileSync(join(root, "deploy/nginx.conf.in"), "utf8")));
    command.push("--nginx-conf", template);
  }

  const sockets = new Set();
  let child;
  let ended;
  let log = "";
  let checked = 0;

  const record = (text) => {
    log += text;
    if (process.env.COS_TEST_LOG) process.stderr.write(text);
  };
  const running = () => child.exitCode === null && child.signalCode === null;
  const healthy = () =>
    fetch(`${origin}${base}/healthz`).then(
      async (reply) => (await reply.arrayBuffer()) && reply.ok,
      () => false,
    );

  /** Throws if a sanitizer or nginx has reported trouble since the last check. */
  function checkLog() {
    const lines = log.slice(checked).split("\n");
    checked = log.length;
    const first = lines.findIndex(
      (line) => TROUBLE.test(line) && !allow.some((pattern) => pattern.test(line)),
    );
    if (first < 0) return;
    process.exitCode = 1; // some versions of node:test overlook a hook that throws
    throw new Error(`the servers reported:\n${lines.slice(first, first + 80).join("\n")}`);
  }

  /** Runs cosctl and resolves to { status, stdout, stderr }, whatever its status. */
  async function tryCtl(args, execOptions = {}) {
    const result = await promisify(execFile)(join(bin, "cosctl"), args, {
      env: settings,
      maxBuffer: Infinity,
      ...execOptions,
    }).catch((error) => error);
    if (/Sanitizer|runtime error:/.test(result.stderr)) record(result.stderr);
    return {
      status: result.signal ?? result.code ?? 0,
      stdout: result.stdout,
      stderr: result.stderr,
    };
  }

  /** The same stack at the same address, after crash() or stop(). */
  async function start() {
    child = spawn("setpriv", command, { env: settings, stdio: ["ignore", "pipe", "pipe"] });
    ended = once(child, "close");
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", record);
    try {
      await until(() => /\/login#\S+\n/.test(output) || !running(), "the sign-in link", 60_000);
      if (!running()) throw new Error("deploy/run ended");
      await until(healthy, "/healthz");
    } catch (error) {
      await cos.crash();
      throw new Error(`${error.message}:\n${log.slice(-4000)}`);
    }
    cos.pid = child.pid;
    cos.link = /\S+\/login#\S+/.exec(output)[0];
  }

  const cos = {
    origin,
    base,
    port,
    data,
    bin,
    /** The environment that cosctl needs. */
    env: settings,
    /** The private Redis's socket. */
    redisSocket: join(data, "redis/redis.sock"),
    /** All that the servers have printed. */
    log: () => log,
    checkLog,
    healthy,
    start,
    tryCtl,

    /** Resolves to cosctl's output; rejects with its message if it fails. */
    async ctl(...args) {
      const { status, stdout, stderr } = await tryCtl(args);
      if (status !== 0) throw new Error(stderr.trim() || `cosctl ended with ${status}`);
      return stdout.trim();
    },
    /** Runs a command on the private Redis, and resolves to redis-cli's raw output. */
    async redis(...args) {
      const cli = await promisify(execFile)("redis-cli", ["-s", cos.redisSocket, ...args]);
      return cli.stdout.trim();
    },
    bearer: async (user) => ({ Authorization: `Bearer ${await cos.ctl("token", user)}` }),
    /** Creates a gadget from { path: text }, and resolves to its id. */
    push: (name, files, user = "alice") => cos.ctl("--as", user, "push", writeFolder(name, files)),
    rpcUrl: (id) => `ws://127.0.0.1:${port}${base}/g/${id}/rpc`,
    /** Like push(), but resolves to the gadget's WebSocket URL. */
    install: async (name, files) => cos.rpcUrl(await cos.push(name, files)),

    /** openSession() on a gadget's id or URL, by default as alice. stop() closes it. */
    session(gadget, headers = cos.headers) {
      const session = openSession(gadget.includes("/") ? gadget : cos.rpcUrl(gadget), headers);
      sockets.add(session.socket);
      return session;
    },
    /** The official client's stub for a gadget. */
    connect: (gadget, headers) => cos.session(gadget, headers).stub,
    /** The official client's stub for PublicApi. */
    api: (headers) => cos.connect(`ws://127.0.0.1:${port}${base}/api`, headers),

    /** { redis, cosd, nginx, workers: [], spawner, actors: [] }, as they are now. */
    pids() {
      const all = processTree(child.pid).map(processInfo).filter(Boolean);
      const below = (parent) => all.filter((info) => info.parent === parent);
      const childrenOf = (parent) => below(parent).map((info) => info.pid);
      const service = (pattern) => below(child.pid).find((info) => pattern.test(info.name))?.pid;
      const [redis, cosd, master] = [/^(redis|valkey)/, /^cosd/, /^nginx/].map(service);
      // Entering a PID namespace puts a second cos-actor between cosd and the actors.
      let [spawner] = childrenOf(cosd);
      spawner = childrenOf(spawner).find(isNamespaceInit) ?? spawner;
      const workers = childrenOf(master);
      const actors = below(spawner).flatMap((info) => (info.name === "cos-spare" ? [] : info.pid));
      return { redis, cosd, nginx: master, workers, spawner, actors };
    },
    /** kill -9 of "redis", "cosd" or "nginx". Resolves once its successor serves. */
    async kill(name) {
      const pid = cos.pids()[name];
      process.kill(pid, "SIGKILL");
      await until(() => ![pid, undefined].includes(cos.pids()[name]), `a new ${name}`);
      await until(healthy, "/healthz");
    },
    /** `nginx -s reload`. Resolves once the old workers have exited. */
    async reload() {
      const { nginx, workers } = cos.pids();
      process.kill(nginx, "SIGHUP");
      await until(() => !workers.some(isRunning), "the old workers to exit");
    },
    /** kill -9 of everything at one instant. */
    async crash() {
      if (running()) {
        signal([child.pid], "SIGSTOP");
        const pids = processTree(child.pid);
        signal(pids, "SIGSTOP");
        signal(pids.reverse(), "SIGKILL");
        await until(() => !pids.some(isRunning), "the processes to end");
      }
      await ended;
    },
    /** crash(), then start(). Tokens stay valid; connections must be made again. */
    async restart() {
      await cos.crash();
      await start();
    },
    /** Stops in order, so that leaks are reported, and throws if the log shows trouble. */
    async stop() {
      for (const socket of sockets) socket.terminate();
      sockets.clear();
      child.kill("SIGTERM");
      await ended;
      checkLog();
    },
  };

  await start();
  try {
    /** alice's credential. */
    cos.headers = await cos.bearer("alice");
  } catch (error) {
    await cos.crash();
    throw error;
  }
  return cos;
}

function isNamespaceInit(pid) {
  try {
    return /^NSpid:.*\d\s+1$/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}
