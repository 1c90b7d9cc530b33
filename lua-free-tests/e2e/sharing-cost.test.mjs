// What a call costs does not depend on how many a gadget is shared with, or how many are there.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { after, test } from "node:test";
import { outlastHeartbeat, startMeteredFleet } from "../support/meter.mjs";
import { keyOf, person } from "../support/people.mjs";
import { until } from "../support/util.mjs";

const fleet = await startMeteredFleet();
after(() => fleet.stop());
const { redis } = fleet;
const [a, b] = fleet.nodes;
const alice = person(a, "alice");
const times = async (count, step) => {
  for (let n = 0; n < count; n++) await step(n);
};

/** A gadget with `count` grants to builders, each of whom has made the next. Sharing takes longer. */
async function sharedWith(count) {
  const made = await alice.create();
  await made.gadget.share({ user: "first", role: "build" });
  const key = `cos:{g:${made.id}}:shares`;
  const graph = JSON.parse(await redis.cli("get", key));
  for (let n = 1; n < count; n++) {
    const user = randomBytes(16).toString("hex");
    graph.grants.push({ by: graph.grants.at(-1).user, user, role: "build", created: 1 });
    graph.people[user] = { name: `builder${n}`, role: "build" };
  }
  const text = JSON.stringify(graph);
  const socket = connect(redis.url.slice("unix:".length));
  socket.write(`*3\r\n$3\r\nSET\r\n$${key.length}\r\n${key}\r\n$${text.length}\r\n${text}\r\n`);
  await once(socket, "data");
  socket.destroy();
  await made.gadget.share({ group: "staff", role: "use" });
  return made;
}

test("a call costs the same with 10 grants and with nearly 1,000, on either node", async () => {
  const costs = [];
  const people = [person(b, "bob"), person(a, "guest"), person(b, "member", "staff")];
  for (const { api } of people) await api.listGadgets();
  for (const count of [10, 990]) {
    const { id, gadget } = await sharedWith(count);
    await gadget.share({ user: "bob", role: "use" });
    const link = await gadget.createShareLink({ role: "use" });
    await people[1].api.redeemShareLink(keyOf(link));
    const visit = async () => {
      for (const user of people) {
        assert.equal(await user.role(id), "use");
        assert.equal(await user.status(id), 200);
      }
      assert.equal(await person(a, "stranger").role(id), null);
    };
    await times(2, visit);
    await until(async () => !(await redis.cli("keys", "cos:sizes:due:*")), "all to be measured");
    const cost = await fleet.cost(id, () => times(10, visit));
    assert.equal(cost.lines.filter((line) => /GET".*:shares/.test(line)).length, 0);
    costs.push({ ...cost, groups: cost.lines.filter((line) => line.includes(":groups")).length });
  }
  const [few, many] = costs;
  // The audit log and the sweeps add a few of their own.
  assert.ok(many.commands <= few.commands + 10, `${many.commands}, against ${few.commands}`);
  assert.ok(many.groups <= few.groups + 10, `${many.groups}, against ${few.groups}`);
  assert.ok(many.bytes < few.bytes + 30_000, `${many.bytes} bytes, against ${few.bytes}`);
});

test("what a node keeps of a graph lets nobody stay", async () => {
  const { id, gadget } = await alice.create();
  const [lead, carol] = [person(b, "lead", "leads"), person(b, "carol")];
  await gadget.share({ group: "leads", role: "build" });
  await lead.api.openGadget(id).share({ user: "carol", role: "build" });
  assert.equal(await carol.role(id), "build");
  await gadget.share({ group: "leads", role: "use" });
  assert.equal(await carol.role(id), "use");

  await person(a, "lead", "").status(id);
  assert.equal(await carol.role(id), null);
  await person(a, "lead", "leads").status(id);
  assert.equal(await carol.role(id), "use");
  await gadget.unshare({ group: "leads" });
  await gadget.share({ user: "somebody", role: "use" });
  assert.equal(await carol.role(id), null);
});

test("a version of the graph does not come twice when the gadget goes back in time", async () => {
  const { id, gadget } = await alice.create();
  const keys = ["meta", "shares"].map((name) => `cos:{g:${id}}:${name}`);
  await gadget.share({ user: "somebody", role: "use" });
  const old = await Promise.all(keys.map((key) => redis.cli("get", key)));
  await gadget.share({ user: "dave", role: "use" });
  assert.equal(await person(b, "dave").role(id), "use");
  await redis.cli("mset", keys[0], old[0], keys[1], old[1]);
  await gadget.share({ user: "erin", role: "use" });
  assert.equal(await person(b, "dave").role(id), null);
});

test("a crowd hears who comes and goes, and of a share only if it is for them", async () => {
  const { id, gadget } = await sharedWith(900);
  await gadget.share({ user: "visitor", role: "use" });
  await gadget.share({ user: "viewer", role: "use" });
  const viewers = [];
  await times(40, async (n) => {
    const user = person(n % 2 ? a : b, "viewer");
    const viewer = { names: new Set(), topics: [], stub: await user.api.openGadget(id) };
    // Some have presence pushed, and the others read it again.
    viewer.watch = await viewer.stub.watch(
      async (topics, presence) => {
        viewer.topics.push(...topics);
        for (const name of presence?.came ?? []) viewer.names.add(name);
        for (const name of presence?.left ?? []) assert.ok(viewer.names.delete(name));
        if (!presence) viewer.names = new Set((await viewer.stub.listPresent()).users);
      },
      { presence: n < 30 },
    );
    viewers.push(viewer);
  });
  const allSee = (names) => until(() => viewers.every((each) => `${[...each.names]}` === names));

  const runs = await fleet.runs();
  await outlastHeartbeat(async (round) => {
    const { lines, commands } = await fleet.cost(`${id}}:meta`, async () => {
      const { socket } = await person(round % 2 ? a : b, "visitor").join(id);
      await allSee("visitor");
      socket.close();
      await allSee("");
    });
    // Two changes: a check for each of the ten that read, and a few for the visitor.
    assert.ok(commands <= 2 * 10 + 20, `${commands} checks`);
    const reads = lines.filter((line) => /"ZRANGEBYSCORE".*:present/.test(line)).length;
    assert.ok(reads < 20, `${reads} reads of the list`);
  });
  assert.deepEqual(await fleet.runs(), runs);

  const { lines, commands } = await fleet.cost(`${id}}:meta`, async () => {
    const heard = [];
    const watch = await person(b, "newcomer").api.watch((topics) => void heard.push(...topics));
    await gadget.share({ user: "newcomer", role: "use" });
    await until(() => heard.includes("gadgets"));
    watch[Symbol.dispose]();
  });
  assert.ok(lines.filter((line) => /"PUBLISH".*changed/.test(line)).length <= 3);
  assert.ok(commands < 15, `${commands} checks`);

  assert.ok(viewers.every(({ topics }) => !topics.includes("metadata")));
  await gadget.share({ user: "viewer", role: "build" });
  await until(() => viewers.every(({ topics }) => topics.includes("metadata")));
  await gadget.unshare({ user: "viewer" });
  await until(() => viewers.every(({ topics }) => topics.includes("ended")));
});

test("a new title reaches everybody's list in a few notices", async () => {
  const { gadget } = await sharedWith(990);
  await gadget.share({ user: "last", role: "use" });
  const heard = [];
  await person(b, "last").api.watch((topics) => void heard.push(...topics));
  const { commands, lines } = await fleet.cost('"PUBLISH"', async () => {
    await gadget.setTitle("New");
    await until(() => heard.includes("actions"));
  });
  assert.ok(commands < 30, `${commands} notices`);
  assert.ok(!lines.some((line) => /GET".*:shares/.test(line)));
});

test("one user's gadgets, and reviews after a fall in standing, leave connections free", async () => {
  const made = [];
  await times(12, async () => made.push(await alice.create()));
  const watcher = person(a, "watcher");
  const stubs = [];
  for (const { id, gadget } of made) {
    await gadget.share({ user: "watcher", role: "use" });
    await gadget.countPendingActions();
    stubs.push([await person(a, "alice").api.openGadget(id), await watcher.api.openGadget(id)]);
  }
  const connections = ({ lines }) =>
    new Set(
      lines
        .filter((line) => line.includes('"WATCH"') && made.some(({ id }) => line.includes(id)))
        .map((line) => /\[(.*?)\]/.exec(line)[1]),
    ).size;

  const busy = await fleet.cost("", () =>
    Promise.all(stubs.map(([stub]) => times(10, () => stub.countPendingActions()))),
  );
  assert.ok(connections(busy) <= 5, `${connections(busy)} connections`);

  await person(a, "mover", "old").status(made[0].id);
  const reviews = await fleet.cost("", async () => {
    const reviewed = async () =>
      Number(/cmdstat_watch:calls=(\d+)/.exec(await redis.cli("info", "commandstats"))[1]);
    const before = await reviewed();
    await person(a, "mover", "new").status(made[0].id);
    await until(async () => (await reviewed()) >= before + made.length);
  });
  assert.ok(connections(reviews) <= 5, `${connections(reviews)} connections`);
});
