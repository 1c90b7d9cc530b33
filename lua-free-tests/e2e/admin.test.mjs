// AdminApi and the audit log.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until, writeFolder } from "../support/cos.mjs";

const gatekeeper = (
  manifest,
) => `/*! gatekeeper ${JSON.stringify({ api: 1, title: "T", ...manifest })} */
import { RpcTarget } from "cloudflare:workers";
export class Gatekeeper {
  constructor(ctx) { this.ctx = ctx; }
  describe() { return { title: "thing" }; }
  startSession() {
    const { ctx } = this;
    return new (class extends RpcTarget {
      async read() { await ctx.authorizeObservation({ title: "Read it", description: "" }); return 1; }
    })();
  }
}`;
const SERVER = `export class Gadget {
  constructor(ctx, env) { this.env = env; }
  async read(times = 1) { let n = 0; while (times--) n += await this.env.THING.read(); return n; }
}`;

const env = {
  COS_ADMINS: "Root, other",
  COS_AUDIT_ENTRIES: "450",
  COS_GATEKEEPERS: writeFolder("gatekeepers", {
    "open.js": gatekeeper({ signIn: "none", resources: [{ kind: "thing", url: "open://{name}" }] }),
    "locked.js": gatekeeper({
      signIn: "required",
      service: { site: "https://locked.test", api: "https://locked.test" },
      token: { header: "Authorization", prefix: "Bearer " },
      resources: [{ kind: "thing", url: "{site}/{name}" }],
    }),
  }),
};
const cos = await startCos({ env });
after(() => cos.stop());

const apiOf = async (user) => cos.api(await cos.bearer(user)).authenticate();
const admin = await cos
  .api(await cos.bearer("root"))
  .authenticate()
  .getAdminApi();
const alice = await apiOf("alice");
const rejects = (promise, pattern) => assert.rejects(async () => await promise, pattern);
const audit = async (...id) =>
  (await cos.ctl("audit", ...id)).split("\n").filter(Boolean).map(JSON.parse);

async function bound() {
  const id = await cos.push("reader", { "server.js": SERVER });
  await cos.ctl("--as", "alice", "bind", id, "THING", "open://one");
  return id;
}

test("only those in COS_ADMINS get the admin API, and not their agents", async () => {
  assert.equal(await alice.getAdminApi(), null);
  const agent = { Authorization: `Bearer ${await cos.ctl("token", "root", "--agent", "helper")}` };
  assert.equal(await cos.api(agent).authenticate().getAdminApi(), null);
  await rejects(cos.ctl("--as", "alice", "audit"), /alice is not in COS_ADMINS/);
  await rejects(cos.ctl("--as", "alice", "admin", "mode", "open", "disabled"), /not in COS_ADMINS/);
  await rejects(admin.updateConfig({ admins: ["alice"] }), /admins/);
});

test("a change touches only what it names, and everyone sees the branding", async () => {
  await admin.updateConfig({ branding: { name: "<Apps>", accentColor: "#1A73e8" } });
  const config = JSON.parse(
    await cos.ctl("--json", "admin", "set", "agentInstructions", "Be\nbrief."),
  );
  const branding = { name: "<Apps>", accentColor: "#1A73e8", logo: null };
  assert.deepEqual([config.branding, config.agentInstructions], [branding, "Be\nbrief."]);
  assert.deepEqual({ ...(await alice.getBranding()) }, branding);
  assert.equal((await admin.updateConfig({ branding: { name: "" } })).branding.name, "ngx_cos");
});

test("a wrong change is refused whole", async () => {
  const before = JSON.stringify(await admin.getConfig());
  for (const [changes, message] of [
    [{ branding: { accentColor: "red;x:url(" } }, /accent colour/],
    [{ branding: { logo: "https://example.test/logo.png" } }, /logo/],
    [{ branding: { logo: "data:image/svg+xml;base64,AAAA" } }, /logo/],
    [{ branding: { name: "a\nb" } }, /name/],
    [{ gatekeepers: { open: "on" } }, /disabled, optional or enabled/],
    [{ gatekeepers: { nothing: "disabled" } }, /no gatekeeper called nothing/],
    [{ gatekeepers: { locked: "enabled" } }, /needs each user to sign in/],
  ]) {
    await rejects(admin.updateConfig({ ...changes, agentInstructions: "changed" }), message);
  }
  assert.equal(JSON.stringify(await admin.getConfig()), before);
});

test("a disabled gatekeeper is offered to no one, and its bindings stop at once", async () => {
  const id = await bound();
  const gadget = cos.connect(id);
  const mode = async () =>
    (await alice.listGatekeepers()).gatekeepers.find((g) => g.name === "open")?.mode;
  assert.deepEqual([await mode(), await gadget.read()], ["optional", 1]);

  await cos.ctl("admin", "mode", "open", "disabled");
  await rejects(gadget.read(), /disabled the gatekeeper open/);
  await rejects(gadget.read(), /disabled the gatekeeper open/);
  await rejects(cos.ctl("--as", "alice", "bind", id, "MORE", "open://two"), /disabled/);
  assert.equal(await mode(), undefined);
  const { gatekeepers } = await admin.listGatekeepers();
  assert.equal(gatekeepers.find((g) => g.name === "open").mode, "disabled");

  await cos.ctl("admin", "mode", "open", "enabled");
  assert.deepEqual([await mode(), await gadget.read()], ["enabled", 1]);
  const unbound = cos.connect(await cos.push("unbound", { "server.js": SERVER }));
  await rejects(unbound.read(), /undefined .*THING/);

  // As another node would do it.
  await cos.redis("HSET", "cos:{c:admin}:config", "mode:open", "disabled");
  await until(() => gadget.read().then(() => false, Boolean));
  await cos.ctl("admin", "mode", "open", "optional");
});

test("the log says who did what, in order, and outlives the gadget", async () => {
  const id = await bound();
  await cos.connect(id).read();
  await alice.openGadget(id).setFiles({ "client.js": "" });
  await alice.openGadget(id).delete();
  const entries = await audit(id);
  assert.deepEqual(
    entries.map(({ event, user, operator }) => [event, event === "observation" || user, operator]),
    [
      ["gadget.create", "alice", true],
      ["binding.add", "alice", true],
      ["observation", true, undefined],
      ["gadget.update", "alice", undefined],
      ["gadget.delete", "alice", undefined],
    ],
  );
  assert.deepEqual([entries[2].title, entries[3].version], ["Read it", 2]);
  assert.ok(Math.abs(Date.parse(entries[0].time) - Date.now()) < 600_000);
  const { entries: changes } = await admin.listAudit({ event: "admin.update", user: "ROOT" });
  assert.deepEqual(changes[0].changes, { name: "<Apps>", accentColor: "#1A73e8" });
});

test("pages neither skip nor repeat, and observations cannot push out the rest", async () => {
  const before = (await audit()).filter(({ event }) => event !== "observation").length;
  assert.equal(await cos.connect(await bound()).read(500), 500);
  const all = await audit();
  const ids = all.map(({ id }) => id);
  assert.deepEqual(ids, [...new Set(ids)].sort());
  assert.equal(all.filter(({ event }) => event === "observation").length, 450);
  assert.equal(all.length, 450 + before + 2);
  const backwards = [];
  for (let cursor; cursor !== null; ) {
    const page = await admin.listAudit({ cursor, newestFirst: true });
    backwards.push(...page.entries.map(({ id }) => id));
    cursor = page.cursor;
  }
  assert.deepEqual(backwards, ids.toReversed());
});

test("an entry left beside its subject by a crash reaches the log, once", async () => {
  const id = `00${Date.now()}-000000-deadbeef`;
  const stored = `${id} ${JSON.stringify({ time: Date.now(), event: "left.behind" })}`;
  for (let crashes = 0; crashes < 2; crashes++) {
    await cos.redis("ZADD", "cos:{audit}:outboxes", "0", `${id} g:x`);
    await cos.redis("RPUSH", `cos:{g:x}:audit:${id}`, stored);
    assert.equal((await audit()).filter(({ event }) => event === "left.behind").length, 1);
  }
  assert.equal(await cos.redis("EXISTS", `cos:{g:x}:audit:${id}`), "0");
});

test("entries past the retention are dropped", async () => {
  for (const days of [89, 91]) {
    const time = Date.now() - days * 86_400_000;
    const stored = `00${time}-000000-deadbeef ${JSON.stringify({ time, event: "old", days })}`;
    await cos.redis("ZADD", "cos:{audit}:changes", "0", stored);
  }
  const old = (await audit()).filter(({ event }) => event === "old");
  assert.deepEqual(
    old.map(({ days }) => days),
    [89],
  );
});
