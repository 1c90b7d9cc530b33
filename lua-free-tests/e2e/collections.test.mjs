// Map and Set: between an agent's code and a gadget, and nowhere that speaks plain Cap'n Web.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { startRedis } from "../support/daemon.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { batch } from "../support/http.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person, refused } from "../support/people.mjs";
import { until } from "../support/util.mjs";
import { member, startVault } from "../support/vault.mjs";

const [redis, vault] = await Promise.all([startRedis(), startVault()]);
const fleet = await startFleetOn(redis, { env: vault.env });
const [a, b] = fleet.nodes;
after(async () => {
  vault.service.stop();
  await fleet.stop();
  await redis.stop();
});

const SERVER = serverOf(`
  hanging() {}
  echo(value) { return value; }
  kinds(...values) { return values.map((value) => value.constructor.name + value.size); }
  pairs() { return new Map([["a", new Set([1, 2n])], [new Date(0), undefined]]); }
  set() { return { count: 1, deep: [[new Set()]] }; }
  stored() { this.ctx.storage.kv.put("k", new Set("ab")); return this.ctx.storage.list(); }
  tools() { return new Map([["twice", (n) => 2 * n]]); }
  use(tools) { return tools.get("next")(1); }
  tell(back) { return back(new Set([1])); }
  fail() {
    const cause = Object.assign(new Error("inner"), { ids: new Set([1]), n: 1 });
    throw Object.assign(new RangeError("no", { cause }), { first: new Map(), code: "E", last: [new Set()] });
  }
  stream() { return ReadableStream.from([1, new Set([2]), 3]); }
  toBinding() { return this.env.ROOM.write(new Map()); }
  fromBinding() { return this.env.ROOM.tally(); }
  read() { return this.env.ROOM.peek(); }`);

const alice = await member(a, "alice");
const room = vault.newRoom("alice");
const id = await alice.api.createGadget({ title: "G", files: { "server.js": SERVER } });
await alice.api.openGadget(id).bind("ROOM", room.url, { gatekeeper: "vault" });
await alice.join(id); // so that it runs on node a

const withheld = (type) => ({
  name: "TypeError",
  message: new RegExp(`a ${type} can be passed only between a gadget and an agent's code`),
});

for (const [where, node] of Object.entries({ "its own node": a, "another node": b })) {
  const user = person(node, "alice");
  const agent = await agentOf({ ...node, base: "" }, user);
  await agent.control.introduceGadget(id, "use");
  await agent.give("ROOM", room.url, { gatekeeper: "vault" });

  test(`an agent's code and a gadget pass them both ways, on ${where}`, async () => {
    const sent = "new Map([[{ k: 1 }, new Set([NaN, undefined, [], new Map()])], [2n, [[1]]]])";
    const [echoed, direct] = await Promise.all(
      [`await env.G.echo(${sent})`, sent].map((value) => agent.execute(`return ${value};`)),
    );
    assert.match(direct.result, /2n =>/);
    assert.deepEqual(echoed, direct);
    assert.deepEqual(
      await agent.run(`
        const { G } = env;
        const { value } = await (await G.stream()).pipeThrough(new TransformStream({
          transform: (chunk, out) => chunk.size && out.enqueue([...chunk]) })).getReader().read();
        return {
          kinds: await G.kinds(new Map([[1, 2]]), new Set("abc"), new (class extends Set {})()),
          stored: [...(await G.stored()).get("k")],
          pipelined: await G.kinds(G.pairs(), G.set().deep[0][0]),
          stubs: [await (await G.tools()).get("twice")(4), await G.use(new Map([["next", (n) => n + 1]]))],
          callback: await G.tell((set) => set.has(1)),
          error: await G.fail().catch((error) => [error.first.size, ...error.cause.ids]),
          chunk: value,
        };`),
      {
        kinds: ["Map1", "Set3", "Set0"],
        stored: ["a", "b"],
        pipelined: ["Map2", "Set0"],
        stubs: [8, 2],
        callback: true,
        error: [0, 1],
        chunk: [2],
      },
    );
  });

  test(`they keep to the limits, and cannot be pipelined into, on ${where}`, async () => {
    const cycle = "const map = new Map(); await env.G.echo(map.set(1, map));";
    assert.match(await agent.failure(cycle), /depth limit/);
    assert.equal(
      await agent.failure("await env.G.pairs().size;"),
      "Await the Map before using its 'size'.",
    );
  });

  test(`an agent's binding gets none and gives none, on ${where}`, async () => {
    for (const call of ["write(new Map())", "write(env.G.pairs())", "tally()"]) {
      assert.match(await agent.failure(`await env.ROOM.${call};`), withheld("Map").message);
    }
  });

  test(`a client gets a TypeError and keeps its session, on ${where}`, async () => {
    // An agent's token does not make its client read them.
    for (const { stub } of [
      await user.join(id),
      await agent.join(`ws://127.0.0.1:${node.port}/g/${id}/rpc`),
    ]) {
      await refused(stub.pairs(), withheld("Map"));
      await refused(stub.set(), withheld("Set"));
      await refused(stub.tell(assert.fail), withheld("Set"));
      assert.equal(await stub.set().count, 1);
    }
    await refused(batch(`${user.base}/g/${id}/rpc`, user.headers).pairs(), withheld("Map"));
  });

  test(`cosctl prints them, on ${where}`, async () => {
    assert.deepEqual(JSON.parse(await node.cosd.ctl("call", id, "pairs")), [
      ["a", [1, "2"]],
      ["1970-01-01T00:00:00.000Z", null],
    ]);
  });
}

test("a gadget's binding gets none and gives none", async () => {
  const { stub } = await alice.join(id);
  await refused(stub.toBinding(), withheld("Map"));
  await refused(stub.fromBinding(), withheld("Map"));
  assert.equal(await stub.read(), 200);
  await until(async () =>
    /A call was not sent: TypeError: .* a Map/.test(await a.cosd.ctl("logs", id)),
  );
});

test("a client's error loses only the properties that hold one", async () => {
  const { stub } = await alice.join(id);
  const error = await stub.fail().catch((caught) => caught);
  assert.deepEqual([error.name, Object.keys(error).sort()], ["RangeError", ["cause", "code"]]);
  assert.deepEqual([error.cause.message, { ...error.cause }], ["inner", { n: 1 }]);
});

test("a client's stream is aborted, and not left with a chunk missing", async () => {
  const { stub } = await alice.join(id);
  const chunks = [];
  await assert.rejects(async () => {
    for await (const chunk of await stub.stream()) chunks.push(chunk);
  }, withheld("Set"));
  assert.ok(!chunks.includes(3));
});

test("data that only looks like one reaches a client", async () => {
  const { stub } = await alice.join(id);
  for (const value of [
    ["map", [1]],
    [["set", []]],
    { a: ["set", [["map", []]]] },
    '["map",[[]]]',
  ]) {
    assert.deepEqual(await stub.echo(value), value);
  }
});

test("a client that sends one is cut off", async () => {
  const { stub, socket, closed } = await alice.join(id);
  socket.send('["push",["pipeline",0,["echo"],[["set",[[1]]]]]]');
  await refused(stub.hanging(), /unknown special value: set/);
  assert.equal((await closed).code, 1008);
});
