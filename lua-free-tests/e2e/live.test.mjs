// Live updates, presence and search. There are two nodes, since a change on one must show on both.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { NOTES_GADGET, startNotes } from "../support/notes.mjs";
import { person, refused, withSso } from "../support/people.mjs";

const notes = await startNotes();
const cos = await startCos({ nginx: withSso, env: notes.env });
const other = await startCos({
  nginx: withSso,
  env: { ...notes.env, COS_REDIS: `unix:${cos.redisSocket}` },
});
after(async () => {
  await other.stop();
  await cos.stop();
  await notes.stop();
});
const alice = person(cos, "alice");

/** Watches `api`. `hears()` runs a change, and waits to be told of each topic. */
async function listen(api) {
  const calls = [];
  const watch = await api.watch((changed) => void calls.push(changed));
  return {
    watch,
    calls,
    async hears(topics, change) {
      const from = calls.length;
      await change();
      const told = () => topics.every((topic) => calls.slice(from).flat().includes(topic));
      await until(told, `news of ${topics}`);
    },
  };
}

const log = (gadget) => gadget.appendLogs([{ level: "log", text: "x" }]);

test("a user hears on another node what changes for them, and nobody else does", async () => {
  const own = await listen(person(other, "alice").api);
  const bobs = await listen(person(other, "bob", "team").api);
  const carols = await listen(person(other, "carol").api);
  let gadget;
  let id;
  await own.hears(["gadgets"], async () => ({ id, gadget } = await alice.create(NOTES_GADGET)));
  await own.hears(["blueprints"], () => gadget.publishBlueprint());
  await own.hears(["accounts"], () =>
    alice.api.connectAccount({ gatekeeper: "http", url: "https://example.com", token: "x" }),
  );
  await bobs.hears(["gadgets"], () => gadget.share({ group: "team", role: "use" }));
  await bobs.hears(["gadgets"], () => gadget.setTitle("Renamed"));
  await bobs.hears(["gadgets"], () => gadget.unshare({ group: "team" }));
  await gadget.bind("BOARD", notes.newBoard().url);
  await own.hears(["actions"], () => alice.socket(`/g/${id}/rpc`).stub.board("add", "a"));
  await own.hears(["gadgets", "actions"], () => gadget.delete());
  assert.deepEqual(carols.calls, []);
});

test("everyone hears what an admin changes", async () => {
  const carols = await listen(person(other, "carol").api);
  const { id } = await (await alice.create()).gadget.publishBlueprint();
  await carols.hears(["config"], () => cos.ctl("admin", "set", "name", "Example Apps"));
  await carols.hears(["blueprints"], () => cos.ctl("admin", "feature", id));
});

test("a builder hears everything of a gadget, and a user only what they may know", async () => {
  const { id, gadget } = await alice.create(NOTES_GADGET);
  await gadget.share({ user: "bob", role: "use" });
  const owner = await listen(person(other, "alice").api.openGadget(id));
  const user = await listen(person(other, "bob").api.openGadget(id));
  await owner.hears(["logs"], () => log(gadget));
  await owner.hears(["shares"], () => gadget.share({ user: "carol", role: "use" }));
  await user.hears(["code", "metadata"], () => gadget.changeFiles({ "client.js": "" }));
  const { stub } = alice.socket(`/g/${id}/rpc`);
  await until(() => user.calls.flat().includes("presence"), "news of presence");
  await user.hears(["metadata"], () => gadget.share({ user: "bob", role: "build" }));
  // He has not been verified against the new source.
  await user.hears(["ended"], () =>
    owner.hears(["bindings"], () => gadget.bind("BOARD", notes.newBoard().url)),
  );
  await owner.hears(["actions"], () => stub.board("add", "a"));
  const told = [...new Set(user.calls.flat())].sort();
  assert.deepEqual(told, ["code", "ended", "metadata", "presence"]);
});

test("a watch ends with access, on this node or another", async () => {
  const { id, gadget } = await alice.create();
  await gadget.share({ user: "bob", role: "build" });
  await gadget.share({ user: "carol", role: "use" });
  const [near, far, carols, own] = await Promise.all(
    [person(cos, "bob"), person(other, "bob"), person(other, "carol"), alice].map((user) =>
      listen(user.api.openGadget(id)),
    ),
  );
  const lower = () => gadget.share({ user: "bob", role: "use" });
  await far.hears(["ended"], () => near.hears(["ended"], lower));
  await carols.hears(["ended"], () => gadget.unshare({ user: "carol" }));
  await own.hears(["logs"], () => log(gadget));
  await own.hears(["ended"], () => gadget.delete());
  for (const { calls } of [near, far, carols, own])
    assert.deepEqual(calls.slice(calls.findIndex((call) => call.includes("ended"))), [["ended"]]);
});

test("a watch ends when its holder has to be verified again", async () => {
  const { id, gadget } = await alice.create();
  await gadget.share({ user: "bob", role: "build" });
  const bobs = await listen(person(cos, "bob").api.openGadget(id));
  await bobs.hears(["ended"], () => gadget.bind("KV", "kv://private"));
});

test("changes are gathered while a listener is busy; one that throws or is disposed of stops", async () => {
  const { gadget } = await alice.create();
  const [witness, disposed] = [await listen(gadget), await listen(gadget)];
  disposed.watch[Symbol.dispose]();
  const slow = [];
  let release;
  let thrown = 0;
  await gadget.watch((changed) => {
    slow.push(changed);
    return new Promise((resolve) => (release = resolve));
  });
  await gadget.watch(() => {
    throw new Error(`${++thrown}`);
  });
  await witness.hears(["logs"], () => log(gadget));
  await witness.hears(["logs"], () => Promise.all(Array.from({ length: 200 }, () => log(gadget))));
  await witness.hears(["metadata"], () => gadget.setTitle("Busy"));
  assert.deepEqual([slow, thrown, disposed.calls], [[["logs"]], 1, []]);
  release();
  await until(() => slow.length === 2, "the gathered changes");
  assert.deepEqual(slow[1], ["metadata", "logs"]);
});

test("a session has 64 watches at most, and a listener must be a function", async () => {
  const { api } = person(cos, "dave");
  await refused(api.watch("x"), { code: "invalid", message: /listener must be a function/ });
  const watches = await Promise.all(Array.from({ length: 64 }, () => api.watch(() => {})));
  await refused(
    api.watch(() => {}),
    { code: "limit" },
  );
  watches[0][Symbol.dispose]();
  await api.watch(() => {});
});

test("a node that lost its subscription has its watchers look again, and hears afterwards", async () => {
  const { id, gadget } = await alice.create();
  const far = await listen(person(other, "alice").api.openGadget(id));
  await cos.redis("PUBLISH", "cos:bus:0", "nonsense");
  await far.hears(["logs"], () => cos.redis("PUBLISH", "cos:bus:0", `x changed:g:${id} [`));
  await far.hears(["code", "shares"], () => cos.redis("CLIENT", "KILL", "TYPE", "pubsub"));
  await far.hears(["metadata"], () => gadget.setTitle("Again"));
});

test("people are present while they have a socket, on whichever node", async () => {
  const { id, gadget } = await alice.create();
  await gadget.share({ user: "bob", role: "use" });
  const seen = await person(other, "bob").api.openGadget(id);
  const present = (...names) =>
    until(async () => `${await seen.listPresent().users}` === `${names}`, `${names} present`);
  await cos.redis("ZADD", `cos:{g:${id}}:present`, "1", "dead-node:carol");
  const bob = person(cos, "bob");
  const [first, second, own] = [await bob.join(id), await bob.join(id), await alice.join(id)];
  await present("alice", "bob");
  first.socket.close();
  own.socket.close();
  await present("bob");
  await gadget.unshare({ user: "bob" });
  await second.closed;
  await until(async () => (await cos.redis("EXISTS", `cos:{g:${id}}:present`)) === "0", "nobody");
});

test("gadgets are searched by title and owner, in pages", async () => {
  const erin = person(cos, "erin");
  const create = (title, { api } = erin) => api.createGadget({ title, files: { "client.js": "" } });
  const shared = await create("ΟΔΥΣΣΕΥΣ Écoles plan", alice);
  await alice.api.openGadget(shared).share({ user: "erin", role: "use" });
  await create("Secret plan", alice);
  await Promise.all(
    Array.from({ length: 230 }, (_, i) => create(`${i % 2 ? "Odd" : "Plan"} ${i}`)),
  );
  const pages = async (options) => {
    const all = [];
    for (let cursor; cursor !== null; ) {
      const page = await erin.api.listGadgets({ ...options, cursor });
      all.push(page.gadgets.map(({ id }) => id));
      cursor = page.cursor;
    }
    return all;
  };
  const plans = await pages({ query: "PLAN" });
  assert.deepEqual(
    [plans.map((page) => page.length), new Set(plans.flat()).size],
    [[100, 16], 116],
  );
  assert.equal((await pages({ query: "plan", filter: "mine" })).flat().length, 115);
  assert.deepEqual(await pages({ filter: "shared" }), [[shared]]);
  assert.deepEqual(await pages({ query: " école  οδυσσευς" }), [[shared]]);
  assert.deepEqual(await pages({ query: "secret" }), [[]]);
  await refused(erin.api.listGadgets({ filter: "all" }), { code: "invalid" });
  await refused(erin.api.listGadgets({ query: "x".repeat(513) }), { code: "limit" });
});
