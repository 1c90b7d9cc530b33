// What a read or a write through a binding costs does not depend on how many actions are waiting,
// on how many observe it, or on how much has been read before.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { outlastHeartbeat, startMeteredFleet } from "../support/meter.mjs";
import { person } from "../support/people.mjs";
import { startService } from "../support/service.mjs";
import { writeFolder } from "../support/util.mjs";
import { startWiki } from "../support/wiki.mjs";

const service = await startService(() => 1);
const wiki = await startWiki();
const manifest = {
  api: 1,
  title: "Own",
  signIn: "none",
  store: true,
  resources: [{ kind: "own", url: "own://{name}" }],
};
const OWN = `/*! gatekeeper ${JSON.stringify(manifest)} */
  import { RpcTarget } from "cloudflare:workers";
  export class Gatekeeper {
    constructor(ctx) { this.ctx = ctx; }
    describe() { return { title: "Own" }; }
    startSession() {
      const { ctx } = this;
      return new (class extends RpcTarget {
        add() { return ctx.submitAction({ title: "Add", data: { list: [1] }, requests: [] }); }
        async change(how) { return (await ctx[how]())[0].data.list.push(2); }
      })();
    }
  }`;
const fleet = await startMeteredFleet({
  COS_GATEKEEPERS: writeFolder("own", { "own.js": OWN }),
  COS_FETCH_ALLOW: `${service.pair},${wiki.service.pair}`,
});
after(async () => {
  service.stop();
  wiki.service.stop();
  await fleet.stop();
});
const [a, b] = fleet.nodes;
const alice = await wiki.member(a, "alice");
const files = {
  "server.js": serverOf("run(code, args) { return (0, eval)(code)(this.env.B, ...args); }"),
};

async function boundTo(url) {
  const { id, gadget } = await alice.create(files);
  await gadget.bind("B", url);
  const runOn = (door) => {
    const { stub } = person(door, "alice").socket(`/g/${id}/rpc`);
    return (script, ...args) => stub.run(`(${script})`, args);
  };
  return { id, gadget, elsewhere: person(b, "alice").api.openGadget(id), run: runOn(a), runOn };
}

const put = async (site, from, count, size = 1000) => {
  const one = (_, n) => site.fetch(`p${from + n}`, { method: "PUT", body: "x".repeat(size) });
  await Promise.all(Array.from({ length: count }, one));
};
const get = async (site, path) => (await site.fetch(path)).text();
const getMany = (site, count) =>
  Promise.all(Array.from({ length: count }, async () => (await site.fetch("other")).text()));

/** Bytes also count the nodes' heartbeats, and the audit log. */
function assertFlat(few, many, what) {
  assert.ok(many.commands <= few.commands * 1.3, `${what}: ${many.commands}, ${few.commands}`);
  assert.ok(many.bytes < few.bytes * 2 + 30_000, `${what}: ${many.bytes} bytes, ${few.bytes}`);
}

test("reading, queueing, counting and approving cost the same with 1,000 waiting", async () => {
  const { id, run, elsewhere } = await boundTo(`${service.url}/`);
  let next = 0;
  let approved = 0;
  async function costs() {
    await run(get, "other");
    await elsewhere.countPendingActions();
    const each = (step) =>
      fleet.cost(id, async () => {
        for (let n = 0; n < 5; n++) await step();
      });
    return {
      reading: await each(async () => assert.equal(await run(get, "other"), "1")),
      queueing: await each(async () => {
        await run(put, next++, 1);
        assert.equal((await run(get, `p${next - 1}`)).length, 1000);
        assert.equal(await elsewhere.countPendingActions(), next - approved);
      }),
      approving: await each(async () => {
        assert.equal((await elsewhere.approveActions([++approved]))[0].state, "applied");
        assert.equal(await run(get, `p${approved - 1}`), "1");
      }),
    };
  }
  const few = await costs();
  await run(put, next, 992);
  await run(put, next + 992, 3, 900_000);
  next += 995;
  const many = await costs();
  for (const what of Object.keys(few)) assertFlat(few[what], many[what], what);

  const runs = await fleet.runs();
  await outlastHeartbeat(async () => {
    const { bytes } = await fleet.cost(id, async () => {
      assert.deepEqual(await run(getMany, 100), Array(100).fill("1"));
    });
    assert.ok(bytes < 100 * 15_000, `${bytes} bytes`);
  });
  assert.deepEqual(await fleet.runs(), runs);
});

test("a gatekeeper can change what it has listed, and cannot change what it keeps", async () => {
  const { run } = await boundTo("own://list");
  const change = (own, how) => own.change(how);
  await run((own) => own.add());
  assert.equal(await run(change, "listOpenActions"), 2);
  await assert.rejects(async () => await run(change, "viewOpenActions"), /readonly/);
  assert.equal(await run(change, "listOpenActions"), 2);
});

test("a refused decision leaves nothing behind in what a node keeps", async () => {
  const { gadget, run } = await boundTo("kv://refused");
  await run((kv) => Promise.all([1, 2, 3].map((n) => kv.put("k", n))));
  await assert.rejects(async () => await gadget.approveActions([1, 3]), /ahead of action 3/);
  assert.equal(await gadget.countPendingActions(), 3);
});

test("a repeated read, and a call of one observer's, load none of the others", async () => {
  const crowd = await Promise.all([1, 2, 3].map((n) => wiki.member(a, `user${n}`)));
  const { id, space, get } = await wiki.gadgetOf(alice, ...crowd);
  space.steady = true;
  await get("plan");
  for (const user of crowd) assert.equal(await user.status(id), 200);
  const wholeTable = (work) => fleet.cost(`"HVALS" "cos:{g:${id}}:observers"`, work);
  const { commands } = await wholeTable(async () => {
    await get("plan");
    await crowd[0].api.openGadget(id).getUiBundle();
  });
  assert.equal(commands, 0);
  space.secrets.salaries = ["alice"];
  await assert.rejects(get("salaries"), /not permitted to see it/);
});

test("with an agent joined, a read loads only the rows that could have it", async () => {
  const bob = await wiki.member(a, "bob");
  const { id, space, get } = await wiki.gadgetOf(alice, bob);
  space.steady = true;
  assert.equal(await bob.status(id), 200);
  const agent = await agentOf({ ...a, base: "" }, alice);
  await agent.control.introduceGadget(id, "use");
  await a.session(`${a.origin.replace("http", "ws")}/g/${id}/rpc`, agent.headers).stub.stored();
  await get("plan");
  const { lines } = await fleet.cost("", () => get("menu"));
  assert.deepEqual(
    lines.filter((line) => /"HVALS".*:tracked/.test(line)),
    [],
  );
  const tracking = lines.filter((line) => /"HSET".*:tracked.*menu/.test(line));
  assert.equal(tracking.length, 2, "the gadget and the agent");
});

test("simulation follows decisions on another node, an older node's writes, and a restart", async () => {
  const { id, gadget, elsewhere, run, runOn } = await boundTo("kv://costs");
  const look = async (kv) => [await kv.get("k"), (await kv.list()).length];
  await run(async (kv) => {
    for (let n = 1; n <= 150; n++) await Promise.all([kv.put("k", n), kv.put(`k${n}`, n)]);
  });
  assert.deepEqual(await run(look), [150, 151]);
  await elsewhere.rejectActions([299]);
  assert.deepEqual(await run(look), [149, 151]);
  // More than the trail holds.
  await elsewhere.rejectActions(Array.from({ length: 280 }, (_, n) => 298 - n));
  assert.deepEqual(await run(look), [9, 11]);
  assert.equal(await gadget.countPendingActions(), 19);

  const key = `cos:{g:${id}}:ledger`;
  const state = { ...JSON.parse(await fleet.redis.cli("get", key)), revision: "0123456789abcdef" };
  await fleet.redis.cli("hdel", `cos:{g:${id}}:open-actions`, "17");
  await fleet.redis.cli("set", key, JSON.stringify(state));
  await elsewhere.rejectActions([300]);
  assert.deepEqual(await run(look), [8, 10]);

  await b.kill();
  await b.start();
  assert.equal(await person(b, "alice").api.openGadget(id).countPendingActions(), 17);
  await a.stop();
  assert.deepEqual(await runOn(b)(look), [8, 10]);
});
