// What earlier versions stored, and their backups, open in this one; and it all works on a Cluster.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startCosd, startRedis, startRedisAs } from "../support/daemon.mjs";
import { writeKeys } from "../support/keys.mjs";
import { checkSpecimen, makeSpecimen, SPECIMEN_SETTINGS } from "../support/specimen.mjs";
import { root, tempFolder, until } from "../support/util.mjs";

const fixtures = join(root, "lua-free-tests/fixtures");

async function startOn(t, redis) {
  const node = await startCosd({ ...SPECIMEN_SETTINGS, COS_REDIS: redis.url });
  t.after(() => node.stop().finally(redis.stop));
  return node;
}

for (const name of readdirSync(fixtures).filter((each) => each.startsWith("format-"))) {
  const lines = readFileSync(join(fixtures, name, "keys.jsonl"), "utf8")
    .trim()
    .split("\n");
  const [specimen, ...commands] = lines.map((line) => JSON.parse(line));

  test(`${name}: its keys open, and so does its backup`, async (t) => {
    const redis = await startRedis();
    await writeKeys(redis, commands);
    const node = await startOn(t, redis);
    assert.equal(await redis.cli("zscore", "cos:alarms", specimen.id), "4102444800000");
    await checkSpecimen(node, specimen);
    const compiled = async () => (await redis.cli("get", `cos:{g:${specimen.id}}:compiled`)) !== "";
    await until(compiled, "its code to be compiled");
    await node.ctl("restore", join(fixtures, name, "backup.gz"), "--force");
    await checkSpecimen(node, specimen, "unknown");
  });
}

test("on a Cluster of one shard, no command or transaction crosses a hash tag", async (t) => {
  const redis = await startRedisAs(join(root, "lua-free-tests/support/redis-cluster"));
  const node = await startOn(t, redis);
  const specimen = await makeSpecimen(node);
  const file = join(tempFolder(), "backup.gz");
  await node.ctl("backup", file);
  await node.ctl("restore", file, "--force");
  await node.ctl("restore", file, specimen.id, "--force");
  await checkSpecimen(node, specimen, "unknown");
  assert.doesNotMatch(await redis.cli("info", "errorstats"), /CROSSSLOT/);
  assert.match(await redis.cli("mget", "{a}", "{b}"), /CROSSSLOT/);
});
