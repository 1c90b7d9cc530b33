// `make run` itself, as a terminal starts it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:net";
import { totalmem } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { cleanEnv } from "../support/cos.mjs";
import { isRunning, processInfo, processTree, signal } from "../support/processes.mjs";
import { freePort, root, tempFolder, until } from "../support/util.mjs";

const newSettings = async (name = "data") => ({
  COS_DATA: join(tempFolder(), name),
  COS_PORT: await freePort(),
});

const allEnd = (pids) => until(() => !pids.some(isRunning), "the processes to end");

/** Resolves once it has printed its link, or has ended. */
async function makeRun(t, settings) {
  const env = { ...cleanEnv, ...settings };
  const child = spawn("make", ["run"], { cwd: root, env, detached: true });
  const run = {
    pid: child.pid,
    output: "",
    ended: once(child, "close"),
    status: () => child.exitCode,
    pids: (name = "") =>
      processTree(child.pid).filter((pid) => processInfo(pid)?.name.startsWith(name)),
    ctl: (...args) =>
      execFileSync(join(root, "build/bin/cosctl"), args, { env, encoding: "utf8" }).trim(),
    healthy: () =>
      fetch(`http://127.0.0.1:${env.COS_PORT}/healthz`).then(
        (reply) => reply.ok,
        () => false,
      ),
  };
  let closed = false;
  child.on("close", () => (closed = true));
  t.after(() => closed || signal(run.pids(), "SIGKILL"));
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => (run.output += text));
  await until(() => closed || /\/login#\S+\n/.test(run.output), "the link", 300_000);
  return run;
}

async function serving(t, settings) {
  const run = await makeRun(t, settings);
  assert.ok(await run.healthy(), run.output);
  return run;
}

async function followLink(run) {
  const [, url, secret] = /(\S+)#(\S+)/.exec(run.output);
  return (await (await fetch(url, { method: "POST", body: secret })).json()).next;
}

test("a new folder leads to the example, Ctrl-C stops all, and the data stays", async (t) => {
  const settings = await newSettings(`my "données" $HOME; ${"long ".repeat(30)}`);
  const first = await serving(t, settings);
  const [example, ...others] = JSON.parse(first.ctl("--json", "list"));
  assert.deepEqual(others, []);
  assert.equal(await followLink(first), `/g/${example.id}`);
  assert.equal(statSync(join(settings.COS_DATA, "cosctl.sock")).mode & 0o777, 0o600);
  first.ctl("call", example.id, "addCard", '"todo"', '"still here"');

  const pids = first.pids();
  process.kill(-first.pid, "SIGINT");
  await first.ended;
  await allEnd(pids);

  const second = await serving(t, settings);
  assert.equal(await followLink(second), "/");
  assert.equal(JSON.parse(second.ctl("--json", "list")).length, 1);
  assert.match(second.ctl("call", example.id, "listCards"), /still here/);
});

test("Redis is private, and loses nothing that it has acknowledged", async (t) => {
  const settings = await newSettings();
  await serving(t, settings);
  const cli = ["-s", join(settings.COS_DATA, "redis/redis.sock"), "config", "get"];
  const get = (name) => String(execFileSync("redis-cli", [...cli, name])).split("\n")[1];
  assert.deepEqual(["port", "appendonly", "appendfsync", "maxmemory-policy"].map(get), [
    "0",
    "yes",
    "always",
    "noeviction",
  ]);
  assert.ok(get("maxmemory") > 0 && get("maxmemory") <= totalmem() / 4);
});

test("it starts again whatever was killed, and leaves nothing of the run before", async (t) => {
  const settings = await newSettings();
  const kills = {
    everything: (run) => signal(run.pids(), "SIGKILL"),
    make: (run) => signal([run.pid], "SIGKILL"),
    "the process group": (run) => signal([-run.pid], "SIGKILL"),
    "all but nginx's worker and a paused cosd": (run) => {
      const [make, script] = run.pids();
      const [master] = run.pids("nginx");
      signal([script, ...run.pids("cosd")], "SIGSTOP");
      signal([master, script, make], "SIGKILL");
    },
  };
  let run = await serving(t, settings);
  const listed = run.ctl("list");
  for (const [name, kill] of Object.entries(kills)) {
    const pids = run.pids();
    kill(run);
    run = await serving(t, settings);
    assert.equal(run.ctl("list"), listed, name);
    await allEnd(pids);
  }
});

test("a server that dies is started again", async (t) => {
  const run = await serving(t, await newSettings());
  const listed = run.ctl("list");
  for (const name of ["cosd", "redis", "nginx"]) {
    const pids = run.pids(name);
    process.kill(pids[0], "SIGKILL");
    await allEnd(pids);
    await until(run.healthy, `/healthz after ${name} died`);
    assert.equal(run.ctl("list"), listed);
  }
});

test("what keeps it from starting is named, and the run in its way is unharmed", async (t) => {
  const taken = await newSettings();
  const running = await serving(t, taken);
  const pids = running.pids();
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  t.after(() => listener.close());

  const cases = [
    [{ COS_DATA: taken.COS_DATA }, /data folder .* is in use/],
    [{ COS_PORT: listener.address().port }, /port \d+ is in use.*COS_PORT/],
    [{ COS_PORT: "80; x" }, /COS_PORT must be a number/],
    [{ COS_DATA: join(root, "Makefile") }, /cannot use .* as COS_DATA/],
    [{ COS_ACTOR_MEMORY: "lots" }, /COS_ACTOR_MEMORY.*cosd did not start/s],
  ];
  for (const [settings, message] of cases) {
    const run = await makeRun(t, { ...(await newSettings()), ...settings });
    assert.match(run.output, message);
    assert.equal(run.status(), 2);
  }
  assert.deepEqual(running.pids(), pids);
  assert.ok(await running.healthy());
});
