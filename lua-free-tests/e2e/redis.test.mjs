// A Redis with ACL users and TLS, and one that is unfit, full or read-only.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { health, launchCosd, startCosd, startRedis, startRedisAs } from "../support/daemon.mjs";
import { leastRights, startServer } from "../support/sentinel.mjs";
import { freePort, tempFolder, until } from "../support/util.mjs";

const FILES = { "client.js": "" };
const healthIs = (node, pattern) =>
  until(async () => pattern.test(await health(node)), `${pattern}`);
const succeeds = (attempt) =>
  until(
    () =>
      attempt().then(
        () => true,
        () => false,
      ),
    `${attempt}`,
  );

function certificate(name) {
  const [cert, key] = ["cert.pem", "key.pem"].map((file) => join(tempFolder(), file));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
  const subject = ["-subj", `/CN=${name}`, "-addext", `subjectAltName=DNS:${name}`];
  execFileSync("openssl", [...request.split(" "), ...subject, "-out", cert, "-keyout", key], {
    stdio: "pipe",
  });
  return { cert, key };
}

test("with the least rights, over TLS, through a Sentinel, and only with the right certificates", async (t) => {
  const [ours, client, other] = ["redis.test", "cosd.test", "redis.test"].map(certificate);
  const tls = (port) => [
    ...["port 0", `tls-port ${port}`, `tls-cert-file ${ours.cert}`, `tls-key-file ${ours.key}`],
    `tls-ca-cert-file ${client.cert}`,
  ];
  const primary = await startServer((port) => [...tls(port), 'save ""', leastRights("one").server]);
  t.after(primary.kill);
  const watch = (port) => [
    ...tls(port),
    `sentinel monitor cos 127.0.0.1 ${primary.port} 9`,
    leastRights("two").sentinel,
  ];
  const sentinel = await startServer(watch, "--sentinel");
  t.after(sentinel.kill);
  const settings = {
    COS_REDIS: `rediss+sentinel://cos:one@127.0.0.1:${sentinel.port}/cos/1`,
    COS_REDIS_SENTINEL_AUTH: "cos:two",
    COS_REDIS_CA: ours.cert,
    COS_REDIS_TLS_NAME: "redis.test",
    COS_REDIS_CERT: client.cert,
    COS_REDIS_CERT_KEY: client.key,
  };
  const node = await startCosd(settings);
  const id = await node.push({ ...FILES, "large.txt": "x".repeat(3_000_000) });
  await node.ctl("call", id, "write", '"k"', '"v"');
  assert.equal(await node.ctl("call", id, "read", '"k"'), '"v"');
  await node.ctl("share", id, "bob", "use");
  for (const args of [["audit"], ["admin", "running"], ["admin", "users"], ["token", "bob"]])
    await node.ctl(...args);
  await node.stop();
  for (const server of [primary, sentinel]) assert.equal(await server.cli("acl", "log"), "");

  const direct = { ...settings, COS_REDIS: `rediss://cos:one@127.0.0.1:${primary.port}` };
  const refusals = [
    [{ ...direct, COS_REDIS_CA: other.cert }, /certificate is not trusted/],
    [{ ...direct, COS_REDIS_TLS_NAME: "" }, /not trusted for 127.0.0.1: IP address mismatch/],
    [{ ...direct, COS_REDIS_TLS_NAME: "other.test" }, /not trusted for other.test/],
    [{ ...direct, COS_REDIS_CERT: "", COS_REDIS_CERT_KEY: "" }, /certificate required/],
    [{ ...settings, COS_REDIS_SENTINEL_AUTH: "cos:one" }, /WRONGPASS/],
  ];
  for (const [wrong, message] of refusals) {
    const refused = launchCosd(wrong);
    await healthIs(refused, new RegExp(`^503 .*${message.source}`));
    await refused.stop();
  }
  const fatal = [
    [{ ...direct, COS_REDIS: `redis://127.0.0.1:${primary.port}` }, /COS_REDIS_CA is set, but/],
    [{ ...direct, COS_REDIS_CERT_KEY: other.key }, /cannot use COS_REDIS_CERT_KEY/],
  ];
  for (const [wrong, message] of fatal) {
    const { exited, log } = launchCosd(wrong);
    assert.equal(await exited, 1);
    assert.match(log(), message);
  }
});

test("it refuses a Redis that may evict, and warns about one that does not persist", async (t) => {
  const redis = await startRedis("--maxmemory-policy", "volatile-lru");
  t.after(redis.stop);
  const refused = launchCosd({ COS_REDIS: redis.url });
  assert.equal(await refused.exited, 1);
  assert.match(refused.log(), /may evict keys.*noeviction/);
  assert.equal(await redis.cli("dbsize"), "0");

  await redis.cli("config", "set", "maxmemory-policy", "noeviction");
  const node = await startCosd({ COS_REDIS: redis.url });
  assert.equal(node.log().match(/does not persist/g).length, 1);
  await redis.cli("config", "set", "maxmemory-policy", "allkeys-lru");
  await healthIs(node, /^503 .*may evict keys/);
  await redis.cli("config", "set", "maxmemory-policy", "noeviction");
  await healthIs(node, /^200/);
  await node.stop();
});

test("a full or read-only Redis gives its cause, loses nothing, and is used again", async (t) => {
  const redis = await startRedisAs("redis-server", "--appendonly", "yes"); // a Cluster has no REPLICAOF
  t.after(redis.stop);
  const node = await startCosd({ COS_REDIS: redis.url });
  assert.doesNotMatch(node.log(), /does not persist/);
  const id = await node.push(FILES);
  const write = (value) => node.ctl("call", id, "write", '"k"', `${value}`);
  const troubles = [
    [
      "config set min-replicas-to-write 1",
      "config set min-replicas-to-write 0",
      /too few replicas/,
    ],
    [
      `replicaof 127.0.0.1 ${await freePort()}`,
      "replicaof no one",
      /read-only replica|connection to Redis was lost/,
    ],
    // Last, since cosd goes by its latest measure of the room for a moment after the cure.
    ["config set maxmemory 1", "config set maxmemory 0", /Redis is full/],
  ];
  for (const [n, [cause, cure, message]] of troubles.entries()) {
    await succeeds(() => write(n));
    await redis.cli(...cause.split(" "));
    await assert.rejects(write(-1), message);
    await assert.rejects(node.push(FILES), message);
    assert.match(node.log(), message);
    await redis.cli(...cure.split(" "));
    assert.equal(await until(() => node.ctl("call", id, "read", '"k"').catch(() => false)), `${n}`);
  }
  assert.equal(JSON.parse(await node.ctl("--json", "list")).length, 1);
  await node.stop();
});
