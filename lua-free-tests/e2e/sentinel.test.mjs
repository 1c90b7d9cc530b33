// Redis under Sentinel, and acknowledgement by replicas.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { health, launchCosd, startCosd } from "../support/daemon.mjs";
import { startSentinelSet, startServer } from "../support/sentinel.mjs";
import { freePort, until } from "../support/util.mjs";

const set = await startSentinelSet();
after(() => set.stop());
const FILES = { "client.js": "" };
const healthy = (node) => until(async () => (await health(node)) === "200", "/healthz", 50_000);

test("nothing is acknowledged until the replicas have it", async (t) => {
  const primary = await startServer(() => ['save ""', "repl-diskless-sync-delay 0"]);
  t.after(primary.kill);
  const settings = { COS_REDIS: `redis://127.0.0.1:${primary.port}` };
  const node = launchCosd({ ...settings, COS_REDIS_REPLICAS: "1" });
  assert.match(await health(node), /^503 .*0 replicas acknowledged .*COS_REDIS_REPLICAS is 1/);
  const replica = await startServer(() => ['save ""', `replicaof 127.0.0.1 ${primary.port}`]);
  t.after(replica.kill);
  await healthy(node);
  const id = await node.push(FILES);
  await node.ctl("call", id, "write", '"k"', "1");

  replica.pause();
  const writes = [
    ["call", id, "write", '"k"', "2"],
    ["token", "alice"],
    ["share", id, "alice2", "use"],
  ];
  for (const { reason } of await Promise.allSettled(writes.map((args) => node.ctl(...args))))
    assert.match(String(reason?.stderr), /replicas acknowledged|connection to Redis was lost/);
  replica.resume();
  await healthy(node);
  await node.ctl("call", id, "write", '"k"', "3");
  await node.stop();

  const careless = await startCosd(settings);
  replica.pause();
  await careless.ctl("call", id, "write", '"k"', "4");
  await careless.stop();
});

test("it says why the Sentinels name no primary", async () => {
  const unknown = launchCosd({ COS_REDIS: set.url.replace(/cos$/, "other") });
  const absent = launchCosd({ COS_REDIS: `redis+sentinel://127.0.0.1:${await freePort()}/cos` });
  assert.match(await health(unknown), /^503 .*primary 'other'.*No such master/);
  assert.match(await health(absent), /^503 .*no Sentinel has named .*refused/);
  await Promise.all([unknown.stop(), absent.stop()]);
});

test("it follows a failover with every acknowledged write, and ignores a stale Sentinel", async (t) => {
  const old = await set.primary();
  // This one will never hear of the failover, and the address after it has nobody.
  const stale = await startServer(
    () => [`sentinel monitor cos 127.0.0.1 ${old.port} 9`, "sentinel auth-pass cos wrong"],
    "--sentinel",
  );
  t.after(stale.kill);
  const url = set.url.replace("//", `//127.0.0.1:${stale.port},127.0.0.1:${await freePort()},`);
  const node = await startCosd({ COS_REDIS: `${url}/2`, COS_REDIS_REPLICAS: "1" });
  const id = await node.push(FILES);
  await node.ctl("call", id, "write", '"k"', '"kept"');

  // A paused primary closes nothing, so only the Sentinels can tell cosd to leave it.
  old.pause();
  await until(async () => (await set.primary()) !== old, "the failover");
  await until(() => /named another primary/.test(node.log()), "cosd to leave");
  await healthy(node);
  old.resume();
  const read = () => node.ctl("call", id, "read", '"k"').catch(() => false);
  assert.equal(await until(read), '"kept"');
  await until(() =>
    node.ctl("call", id, "write", '"k"', "2").then(
      () => true,
      () => false,
    ),
  );
  assert.equal(await (await set.primary()).cli("-n", "2", "exists", `cos:{g:${id}}:meta`), "1");
  assert.equal(node.log().split(`the primary Redis is 127.0.0.1:${old.port}"`).length, 2);
  await node.stop();
});
