// An admin keeps a gadget stopped.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos, tempFolder, until } from "../support/cos.mjs";
import { startCosd, startRedis } from "../support/daemon.mjs";
import { person, refused, withSso } from "../support/people.mjs";
import { RINGER, ringsOf } from "../support/ringer.mjs";

const cos = await startCos({ nginx: withSso, env: { COS_ADMINS: "root" } });
after(() => cos.stop());

const PAUSED = /An admin, root, has paused this gadget\. Any admin can resume it/;
const PAST_HEARTBEAT_MS = 4500;
const ann = person(cos, "ann");
const admin = await person(cos, "root").api.getAdminApi();

const pausedIds = async (node = cos) =>
  JSON.parse(await node.ctl("--json", "admin", "paused")).map(({ id }) => id);
const starts = async (node) => /^cos_actor_starts_total (\d+)/m.exec(await node.ctl("metrics"))[1];

test("on another node and without the bus, nothing runs until it is resumed", async (t) => {
  const other = await startCosd({ COS_REDIS: `unix:${cos.redisSocket}` });
  t.after(() => other.stop());
  const { id, gadget } = await ann.create(RINGER);
  await other.ctl("call", id, "loop", "0");
  const session = ann.socket(`/g/${id}/rpc`).stub;
  await session.rung();
  await cos.redis("ACL", "SETUSER", "default", "-publish");
  await admin.pauseGadget(id);
  const rings = await ringsOf(cos, id);
  await cos.redis("ACL", "SETUSER", "default", "+publish");
  const forks = [await starts(cos), await starts(other)];
  await refused(session.count(), PAUSED);
  for (const node of [cos, other]) await refused(node.ctl("call", id, "count"), PAUSED);
  const download = await fetch(`${ann.base}/g/${id}/export/txt`, { headers: ann.headers });
  assert.match(await download.text(), PAUSED);
  await sleep(PAST_HEARTBEAT_MS);
  assert.equal(await ringsOf(cos, id), rings);
  assert.deepEqual([await starts(cos), await starts(other)], forks);

  await cos.ctl("admin", "resume", id);
  await until(async () => (await ringsOf(cos, id)) > rings + 1, "the alarms to go on");
  assert.equal((await gadget.getMetadata()).pausedBy, undefined);
  await gadget.delete();
});

test("one that is not running is paused, listed, audited, edited and deleted", async () => {
  const { id, gadget } = await ann.create(RINGER);
  await refused(cos.ctl("--as", "ann", "admin", "pause", id), /not in COS_ADMINS/);
  for (const method of ["pauseGadget", "resumeGadget"])
    for (const wrong of ["0".repeat(32), "x"])
      await refused(admin[method](wrong), { code: "not-found" });
  await admin.pauseGadget(id);
  await cos.ctl("admin", "pause", id);
  const [{ paused, ...row }, ...more] = (await admin.listPausedGadgets()).gadgets;
  const { title, pausedBy } = await gadget.getMetadata();
  assert.deepEqual([row, more], [{ id, title, owner: "ann", pausedBy }, []]);
  assert.ok(paused instanceof Date && pausedBy === "root");

  await gadget.changeFiles({ "client.js": "// mended" });
  await refused(cos.ctl("call", id, "count"), PAUSED);
  for (const verb of ["resume", "resume", "pause"]) await cos.ctl("admin", verb, id);
  const { entries } = await admin.listAudit({ gadget: id });
  assert.deepEqual(
    entries.filter(({ event }) => /pause|resume/.test(event)).map((e) => `${e.event} ${e.user}`),
    ["gadget.pause root", "gadget.resume operator", "gadget.pause operator"],
  );
  await gadget.delete();
  assert.deepEqual(await pausedIds(), []);
  await until(async () => (await cos.redis("ZCARD", "cos:paused")) === "0", "the hint to go");
});

test("what is approved meanwhile is applied once it is resumed", async () => {
  const { id, gadget } = await ann.create(RINGER);
  await cos.ctl("--as", "ann", "bind", id, "NOTES", "kv://notes");
  await cos.ctl("call", id, "note", '"hello"');
  const action = async () => JSON.parse(await cos.ctl("--as", "ann", "--json", "actions", id))[0];
  await admin.pauseGadget(id);
  await refused(gadget.approveActions([(await action()).id]), /paused.*will then be applied/);
  assert.equal((await action()).state, "pending");
  await until(async () => (await cos.redis("ZCARD", "cos:work")) === "0", "no work to be listed");
  await admin.resumeGadget(id);
  await until(async () => (await action()).state === "applied", "the action");
});

test("it lasts through a backup, a restore and a crash", async (t) => {
  const [first, second] = [await ann.create(RINGER), await ann.create(RINGER)];
  const file = join(tempFolder(), "backup");
  await admin.pauseGadget(first.id);
  await cos.ctl("backup", file);
  await admin.pauseGadget(second.id);

  const redis = await startRedis();
  const fresh = await startCosd({ COS_REDIS: redis.url });
  t.after(() => fresh.stop().then(redis.stop));
  await fresh.ctl("restore", file);
  assert.deepEqual(await pausedIds(fresh), [first.id]);
  await refused(fresh.ctl("call", first.id, "count"), PAUSED);

  await cos.ctl("restore", file, second.id, "--force");
  await cos.restart();
  assert.deepEqual(await pausedIds(), [second.id, first.id]);
  await refused(cos.ctl("call", second.id, "count"), PAUSED);
});
