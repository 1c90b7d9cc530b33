// Whose entries go when the audit log is full.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { fillAudit, searchAudit } from "../support/audit.mjs";
import { startCos, until } from "../support/cos.mjs";
import { startCosd, startRedis } from "../support/daemon.mjs";
import { startService } from "../support/service.mjs";

const ENTRIES = 300;
const MAXMEMORY = 64 * 2 ** 20;
const LONGER_THAN_A_HEARTBEAT = 4500;

const service = await startService(() => ({}));
const env = { COS_ADMINS: "alice", COS_FETCH_ALLOW: service.pair };
const cos = await startCos({ env: { ...env, COS_AUDIT_ENTRIES: String(ENTRIES) } });
after(async () => {
  service.stop();
  await cos.stop();
});
const adminOf = (stack) => stack.api().authenticate().getAdminApi();
const admin = adminOf(cos);

const SERVER = `import { DurableObject } from "cloudflare:workers";
  export class Gadget extends DurableObject {
    async work(times) {
      for (let n = 0; n < times; n++) {
        await this.env.KV.put("n", n);
        await this.env.WEB.fetch("page");
      }
    }
  }`;

async function gadgetOf(user) {
  const id = await cos.push("worker", { "server.js": SERVER }, user);
  await cos.ctl("--as", user, "bind", id, "KV", "kv://notes");
  await cos.ctl("--as", user, "rules", id, "KV", "write", "on");
  await cos.ctl("--as", user, "bind", id, "WEB", `${service.url}/`);
  const stub = cos.connect(id, await cos.bearer(user));
  await stub.work(2);
  await cos.ctl("--as", user, "share", id, "carol", "use");
  return { id, stub };
}

const everything = async (from = admin) => (await searchAudit(from, {})).entries;
const sizeOf = async (stack, log) => Number(await stack.redis("zcard", `cos:{audit}:${log}`));

async function assertKept(entries, from) {
  const kept = new Set((await everything(from)).map(({ id }) => id));
  assert.deepEqual(
    entries.filter(({ id }) => !kept.has(id)),
    [],
  );
}

test("a busy gadget pushes out only its own entries, and no decision about it", async () => {
  await gadgetOf("bob");
  await gadgetOf("alice");
  const busy = await gadgetOf("alice");
  const others = (await everything()).filter(({ gadget, user }) => gadget !== busy.id || user);
  const run = () => cos.redis("get", `cos:node:{${node}}`);
  const node = await cos.redis("srandmember", "cos:nodes");
  const [first, end] = [await run(), Date.now() + LONGER_THAN_A_HEARTBEAT];
  for (let done = 0; done < ENTRIES || Date.now() < end; done += 50) await busy.stub.work(50);
  assert.equal(await run(), first);
  for (const log of ["changes", "reads"])
    await until(async () => (await sizeOf(cos, log)) < 1.1 * ENTRIES, "trimming, with no search");
  await assertKept(others);
  const { entries } = await admin.listAudit({ newestFirst: true, event: "action.submit" });
  assert.equal(entries[0].gadget, busy.id);
});

test("so does a user who calls the kernel in a loop, with many gadgets", async () => {
  const dave = cos.api(await cos.bearer("dave")).authenticate();
  const files = { "server.js": SERVER };
  const id = await dave.createGadget({ title: "first", files });
  await dave.openGadget(id).share({ user: "erin", role: "use" });
  const decisions = (await everything()).filter(({ user }) => user);
  for (let n = 0; n < ENTRIES; n++) await dave.openGadget(id).setTitle(`title ${n}`);
  await assertKept(decisions);

  const gadget = (n) => String(n).padStart(32, "0");
  fillAudit(cos, 1500, (n) => ({ event: "gadget.delete", user: "dave", gadget: gadget(n) }));
  await assertKept(decisions);
  const { entries } = await admin.listAudit({ event: "gadget.delete" });
  assert.equal(entries.at(-1).gadget, gadget(1499));
  assert.equal(await sizeOf(cos, "changes"), ENTRIES);
});

test("two nodes that trim at once drop no more than one would", async (t) => {
  const redis = await startRedis();
  const settings = { COS_REDIS: redis.url, COS_AUDIT_ENTRIES: "16000" };
  const stack = { redisSocket: redis.url.slice("unix:".length) };
  fillAudit(stack, 30_000, () => ({ event: "observation" }));
  const nodes = await Promise.all([startCosd(settings), startCosd(settings)]);
  t.after(async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    await redis.stop();
  });
  const left = async () => Number(await redis.cli("zcard", "cos:{audit}:reads"));
  await until(async () => (await left()) <= 15_000, "trimming");
  for (const node of nodes) await node.ctl("audit", "0".repeat(32));
  assert.ok((await left()) >= 14_000, `${await left()} are left`);
});

test("long entries take a small part of Redis, and are trimmed in short steps", async () => {
  const small = await startCos({ env });
  try {
    const read = (accountOf, n) => ({ event: "observation", accountOf, url: `${n}`.repeat(600) });
    fillAudit(small, 20, (n) => read("bob", n), Date.now() - 2 * 86_400_000);
    const bobs = await everything(adminOf(small));
    fillAudit(small, 6000, (n) => read("alice", n));
    await small.redis("config", "set", "maxmemory", String(MAXMEMORY));
    await small.redis("config", "resetstat");
    await small.kill("cosd");
    const bytes = () => small.redis("memory", "usage", "cos:{audit}:reads", "samples", "0");
    await until(async () => Number(await bytes()) < MAXMEMORY / 20, "the log to shrink");
    await assertKept(bobs, adminOf(small));
    const left = await sizeOf(small, "reads");
    assert.ok(left > 500, `${left} are left`);
    const removals = /cmdstat_zrem:calls=(\d+)/.exec(await small.redis("info", "commandstats"))[1];
    assert.ok(removals >= (6000 - left) / 500, `${removals} commands`);
  } finally {
    await small.stop();
  }
});
