// Who caused an action: each way of calling, several callers at once, and what cannot be told.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { agentOf } from "../support/agents.mjs";
import { startCos, until, writeFolder } from "../support/cos.mjs";
import { startRedis } from "../support/daemon.mjs";
import { startGitHub } from "../support/github.mjs";
import { batch } from "../support/http.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person, withSso } from "../support/people.mjs";
import { openResumable } from "../support/resumable.mjs";
import { startService } from "../support/service.mjs";

// A read takes about 150 ms. One of .../held-NAME waits until the test lets it go.
const holds = new Map();
function hold(name) {
  if (!holds.has(name)) {
    const entry = {};
    entry.promise = new Promise((resolve) => (entry.release = resolve));
    holds.set(name, entry);
  }
  return holds.get(name);
}
const site = await startService(async ({ url }) => {
  const name = url.split("/").at(-1);
  await (name.startsWith("held-") ? hold(name).promise : sleep(100 + Math.random() * 100));
  return name === "big" ? "x".repeat(600_000) : "ok";
});
const asked = (name) =>
  until(() => site.requests.some(({ url }) => url.endsWith(`/${name}`)), name);

// As docs/gatekeepers.md has it: it knows nothing of callers.
const manifest = {
  api: 1,
  title: "Shelves",
  signIn: "none",
  observers: "account",
  service: { site: site.url, api: site.url },
  resources: [
    {
      kind: "shelf",
      url: "shelf://{name}",
      reads: [{ method: "GET", url: "{api}/shelf/{}" }],
      writes: [{ method: "POST", url: "{api}/shelf/{}" }],
    },
  ],
};
const COS_GATEKEEPERS = writeFolder("gatekeepers", {
  "shelf.js": `/*! gatekeeper ${JSON.stringify(manifest)} */
    import { RpcTarget } from "cloudflare:workers";
    export class Gatekeeper {
      constructor(ctx) { this.ctx = ctx; }
      describe() { return { title: "A shelf" }; }
      addObserver() {}
      startSession() {
        const { ctx } = this;
        return new (class extends RpcTarget {
          async add(title, read = "slow") {
            const url = ctx.service.api + "/shelf/" + read;
            await ctx.fetch(url);
            await ctx.submitAction({ title, requests: [{ method: "POST", url }] });
          }
        })();
      }
    }`,
});
const github = await startGitHub();
const env = { COS_FETCH_ALLOW: `${site.pair},${github.pair}`, COS_GATEKEEPERS };
const cos = await startCos({ env, nginx: withSso });
after(async () => {
  site.stop();
  await github.stop();
  await cos.stop();
});

const SERVER = `
import { DurableObject, RpcTarget, WorkerEntrypoint } from "cloudflare:workers";
Object.assign(globalThis, { RpcTarget, sleep: (ms) => new Promise((done) => setTimeout(done, ms)) });
export class Gadget extends DurableObject {
  items = [];
  hanging() {}
  read(name = "slow") { return this.env.B.fetch(name); }
  write(tag, body) { return this.env.B.fetch(tag, { method: "POST", body }).then(() => {}); }
  run(code, ...args) { return (0, eval)(code)(this, ...args); }
  async alarm() { await this.read("held-alarm"); await this.write("alarm"); }
}
export class ExportHandler extends WorkerEntrypoint {
  getExportFormats() {
    return [{ id: "csv", label: "CSV", mode: "server", contentType: "text/csv", fileExtension: ".csv" }];
  }
  async export(gadget) {
    await this.env.B.fetch("handler", { method: "POST" });
    await gadget.write("through");
    return new Blob(["done"]).stream();
  }
}`;

const nameOf = ({ user, agent, alarm }) => (alarm ? "(alarm)" : agent ? `${user}/${agent}` : user);
const alice = person(cos, "alice");
const THREE = ["alice", "bob", "carol"];

/** A gadget with `env.B`, running on its owner's node, and a session through `door` for each name. */
async function setUp({ names = THREE, owner = alice, door = cos, url = `${site.url}/api` } = {}) {
  const { id, gadget } = await owner.create({ "server.js": SERVER });
  await gadget.bind("B", url, url.startsWith(site.url) ? { gatekeeper: "http" } : {});
  await owner.join(id);
  const stubs = {};
  for (const user of names) {
    if (user !== owner.name) await gadget.share({ user, role: "use" });
    stubs[user] = (await person(door, user).join(id)).stub;
  }
  const actions = async () => (await gadget.listActions()).actions;
  return {
    id,
    gadget,
    stubs,
    actions,
    /** Calls `script(gadget, ...args)` in the gadget, as that person. */
    run: async (name, script, ...args) => await stubs[name].run(`(${script})`, ...args),
    /** Once there are `count` actions: by the end of each title, who caused it. */
    async causes(count) {
      await until(async () => (await actions()).length >= count, `${count} actions`);
      const entry = ({ title, causedBy }) => [
        title.split("/").at(-1),
        causedBy?.map(nameOf).sort().join(" "),
      ];
      return Object.fromEntries((await actions()).map(entry));
    },
  };
}

describe("each way in", { concurrency: true }, () => {
  test("a socket, a batch, cosctl, an export and an alarm", async () => {
    const { id, stubs, run, causes, actions } = await setUp();
    const bob = person(cos, "bob");
    await stubs.carol.write("socket");
    await batch(`${bob.base}/g/${id}/rpc`, bob.headers).write("batch");
    await cos.ctl("--as", "carol", "call", id, "write", '"as"');
    await cos.ctl("call", id, "write", '"cosctl"');
    const download = await fetch(`${bob.base}/g/${id}/export/csv`, { headers: bob.headers });
    assert.equal(await download.text(), "done");
    await run("bob", (g) => g.ctx.storage.setAlarm(Date.now()));
    await asked("held-alarm");
    await stubs.carol.hanging();
    hold("held-alarm").release();
    assert.deepEqual(await causes(7), {
      socket: "carol",
      batch: "bob",
      as: "carol",
      cosctl: "operator",
      handler: "bob",
      through: "bob",
      alarm: "(alarm)",
    });
    const logged = (await cos.ctl("audit", id)).split("\n").map((line) => JSON.parse(line));
    const submitted = logged.filter(({ event }) => event === "action.submit");
    assert.deepEqual(submitted[0].causedBy, [{ user: "carol" }]);
    assert.equal(submitted.length, (await actions()).length);
  });

  test("a session that was resumed", async (t) => {
    const { id, causes } = await setUp();
    const bob = person(cos, "bob");
    let socket;
    const connect = (url, protocols) =>
      (socket = new WebSocket(url, protocols, { headers: bob.headers }));
    const session = openResumable(`${bob.base.replace("http", "ws")}/g/${id}/rpc`, {}, { connect });
    t.after(() => session.socket.close());
    await session.stub.hanging();
    socket.terminate();
    await until(() => session.resumed);
    await session.stub.write("resumed");
    assert.deepEqual(await causes(1), { resumed: "bob" });
  });

  test("an agent: by its token, and its code on a gadget or on its own binding", async () => {
    const { id, causes } = await setUp();
    const agent = await agentOf(cos, alice, "scribe");
    const { envName } = await agent.control.introduceGadget(id, "use");
    await (await agent.join(id)).stub.write("token");
    await agent.run(`await env.${envName}.write("code");`);
    assert.deepEqual(await causes(2), { token: "alice/scribe", code: "alice/scribe" });

    await agent.give("OWN", "shelf://scribes");
    await agent.run(`await env.OWN.add("own");`);
    const [own] = (await agent.context.listActions()).actions;
    assert.deepEqual(own.causedBy, [{ user: "alice", agent: "scribe" }]);
  });

  test("another node", async (t) => {
    const redis = await startRedis();
    const fleet = await startFleetOn(redis, { env });
    t.after(() => fleet.stop().finally(() => redis.stop()));
    const [a, b] = fleet.nodes;
    const owner = person(a, "alice");
    const { id, stubs, causes } = await setUp({ names: ["bob"], owner, door: b });
    await stubs.bob.write("socket");
    await b.cosd.ctl("call", id, "write", '"cosctl"');
    const agent = await agentOf({ ...b, base: "" }, person(b, "alice"), "far");
    const { envName } = await agent.control.introduceGadget(id, "use");
    await agent.run(`await env.${envName}.write("code");`);
    assert.match(await b.cosd.ctl("metrics"), /^cos_forwarded_sessions [1-9]/m);
    assert.deepEqual(await causes(3), { socket: "bob", cosctl: "operator", code: "alice/far" });
  });
});

describe("with several at once, each write names its own caller", { concurrency: true }, () => {
  const OWN = { alice: "alice", bob: "bob", carol: "carol" };
  const scripts = {
    "after storage, a timer and a slow read": async (g, me) => {
      await g.ctx.storage.put(me, await g.ctx.storage.get("nothing").then(String));
      await g.ctx.storage.transaction(() => sleep(5));
      await sleep(20);
      await (await g.read()).text();
      await g.write(me);
    },
    "not awaited": (g, me) => void g.write(me),
    "in the background": (g, me) =>
      void (async () => {
        await g.ctx.storage.get("nothing");
        await g.read();
        await g.write(me);
      })(),
    "from a timer": (g, me) => void setTimeout(() => g.write(me), 50),
    "with streams both ways": async (g, me) => {
      await (await g.read("big")).text();
      await g.write(me, new Blob([me]).stream());
    },
    "between reads that wait for the others' writes": async (g, me) => {
      await Promise.all([g.read(), g.write(me), g.read()]);
    },
  };
  for (const [title, script] of Object.entries(scripts)) {
    test(title, async () => {
      const { run, causes } = await setUp();
      await Promise.all(THREE.map((name) => run(name, script, name)));
      assert.deepEqual(await causes(3), OWN);
    });
  }

  test("through an object that the gadget made for somebody else", async () => {
    const { run, stubs, causes } = await setUp();
    await run("alice", (g) => {
      g.desk = new (class extends RpcTarget {
        async write(me) {
          await g.read();
          await g.write(me);
        }
      })();
    });
    await Promise.all(THREE.map((name) => stubs[name].run("(g) => g.desk").write(name)));
    assert.deepEqual(await causes(3), OWN);
  });

  test("through the binding itself, which the gadget handed out", async () => {
    const { stubs, causes } = await setUp();
    const binding = (name) => stubs[name].run("(g) => sleep(20).then(() => g.env.B.dup())");
    await Promise.all(THREE.map((name) => binding(name).fetch(name, { method: "POST" })));
    assert.deepEqual(await causes(3), OWN);
  });

  test("through a gatekeeper of one's own", async () => {
    const { run, causes } = await setUp({ url: "shelf://one" });
    await Promise.all(THREE.map((name) => run(name, (g, me) => g.env.B.add(me), name)));
    assert.deepEqual(await causes(3), OWN);
  });

  test("through one GitHub issue", async (t) => {
    await github.connect(cos);
    const repo = await github.repo();
    await repo.send("POST", "/issues", { title: "One" });
    github.on(t, /^GET/, (_request, next) => sleep(150).then(next));
    const { id, stubs, actions } = await setUp({ names: ["alice"], url: repo.url });
    for (const name of ["one", "two"]) {
      const agent = await agentOf(cos, alice, name);
      await agent.control.introduceGadget(id, "use");
      stubs[`alice/${name}`] = (await agent.join(id)).stub;
    }
    const comment = async (g, me) => {
      g.issue ??= g.env.B.getIssue("1");
      g.issue.postComment(`<${me}>`);
      await g.issue.getDetails();
      await g.issue.postComment(`<${me}>`);
    };
    await Promise.all(Object.entries(stubs).map(([me, stub]) => stub.run(`(${comment})`, me)));
    const all = await actions();
    assert.equal(all.length, 6);
    for (const { description, causedBy } of all)
      assert.deepEqual(causedBy.map(nameOf), [/<(alice.*?)>/.exec(description)[1]]);
  });
});

describe("work that one call leaves for another's", { concurrency: true }, () => {
  // alice's call gets the queue going, and is held in a read while bob's write is added.
  const UNAWAITED = "a lock that is not waited for, after a read";
  const queues = {
    "a lock": (g, job) => (g.tail = Promise.resolve(g.tail).then(job)),
    "a lock, with a time limit": (g, job) =>
      Promise.race([(g.tail = Promise.resolve(g.tail).then(job)), sleep(60_000)]),
    [UNAWAITED]: async (g, job, me) => {
      await g.read();
      g.tail = (async (ahead) => {
        await ahead;
        await job();
      })(g.tail);
      if (me === "alice") await g.tail.then(() => g.tail);
    },
    "a list of jobs, whose callers wait": async (g, job) => {
      const done = new Promise((resolve) => g.items.push(() => job().then(resolve)));
      if (g.items.length === 1) for (const item of g.items) await item();
      await done;
    },
    "a list of jobs, all done by the first call": async (g, job) => {
      if (g.items.push(job) === 1) for (const item of g.items) await item();
    },
    "a list of jobs, done in the background": (g, job) => {
      const drain = async () => {
        for (const item of g.items) await item();
      };
      if (g.items.push(job) === 1) drain();
    },
  };
  for (const [index, [title, enqueue]] of Object.entries(queues).entries()) {
    test(`${title}: the one whose work it is is among those named`, async () => {
      const { run, stubs, causes } = await setUp();
      const held = `held-queue${index}`;
      const script = `(g, me, held) => {
        const job = async () => { if (held) await g.read(held); await g.write(me); };
        return (${enqueue})(g, job, me);
      }`;
      const calls = [run("alice", script, "alice", held)];
      await asked(held);
      calls.push(run("bob", script, "bob"));
      await (title === UNAWAITED ? calls[1] : stubs.bob.hanging());
      hold(held).release();
      await Promise.all(calls);
      const named = await causes(2);
      assert.match(named.alice, /^alice( bob)?$/);
      assert.match(named.bob, /^(alice )?bob$/);
    });
  }

  test("a timer that each call puts off names them all", async () => {
    const { run, causes } = await setUp();
    const putOff = (g, delay) => {
      clearTimeout(g.timer);
      g.timer = setTimeout(() => g.write("all"), delay);
    };
    for (const name of THREE) await run(name, putOff, name === "carol" ? 0 : 60_000);
    assert.deepEqual(await causes(1), { all: "alice bob carol" });
  });

  test("whoever only looks, while a call is under way, is not named", async () => {
    const { run, stubs, causes } = await setUp();
    const call = run("alice", (g) => g.read("held-look").then(() => g.write("hers")));
    await asked("held-look");
    await stubs.bob.hanging();
    await stubs.carol.read();
    hold("held-look").release();
    await call;
    assert.deepEqual(await causes(1), { hers: "alice" });
  });

  test("those who only wait are not named for what a method does at once", async () => {
    const { run, stubs, causes } = await setUp();
    const waiting = run("bob", (g) => new Promise((resolve) => (g.wake = resolve)));
    await stubs.bob.hanging();
    await stubs.alice.write("first");
    await run("alice", (g) => g.wake());
    await waiting;
    await run("alice", (g) => g.read().then(() => g.write("later")));
    assert.deepEqual(await causes(2), { first: "alice", later: "alice" });
  });

  test("more than eight are not named at all", async () => {
    const names = Array.from({ length: 9 }, (_, index) => `user${index}`);
    const { run, stubs, causes } = await setUp({ names });
    for (const [index, name] of names.entries()) {
      if (index >= 7) await run(name, (g, me) => sleep(0).then(() => g.write(me)), name);
      run(name, (g) => new Promise((resolve) => g.items.push(resolve))).catch(() => {});
      await stubs[name].hanging();
    }
    assert.deepEqual(await causes(2), { user7: names.slice(0, 8).join(" "), user8: undefined });
  });

  test("what a gadget starts by itself is nobody's", async () => {
    const { id, gadget, causes } = await setUp();
    const started = `first = this.read("held-start").then(() => this.write("own"));`;
    await gadget.setFiles({ "server.js": SERVER.replace("items = [];", started) });
    await person(cos, "bob").join(id);
    hold("held-start").release();
    assert.deepEqual(await causes(1), { own: undefined });
  });
});

test("the name outlasts the caller's session, and the gadget's process", async () => {
  const { id, gadget, causes } = await setUp({ url: "shelf://late" });
  const bob = await person(cos, "bob").join(id);
  await bob.stub.run(`(g) => void g.env.B.add("late", "held-late")`);
  await asked("held-late");
  await gadget.setFiles({ "server.js": `${SERVER}\n` });
  await bob.closed;
  for (const name of ["carol", "alice"]) await person(cos, name).join(id);
  hold("held-late").release();
  assert.deepEqual(await causes(1), { late: "bob" });
});

test("promises work as ever in a gadget that has a binding", async () => {
  const { id, run } = await setUp({ names: ["alice"] });
  const seen = await run("alice", async () => {
    const order = [];
    const later = sleep(1);
    const first = later.then(() => order.push(1)).then(() => order.push(3));
    await later;
    order.push(2);
    await first;
    function Old() {}
    Old.prototype = Object.create(Promise.prototype);
    Old.prototype.constructor = Old;
    sleep(1).then(() => Promise.reject(new Error("Nobody caught this.")));
    const pending = new Promise(() => {});
    return [order, Old.prototype.constructor === Old, Promise.resolve(pending) === pending];
  });
  assert.deepEqual(seen, [[1, 2, 3], true, true]);
  await until(async () => /Nobody caught this/.test(await cos.ctl("logs", id)));
});

test("a page cannot say whose its calls are", async () => {
  const { id, stubs, causes } = await setUp();
  const { socket, closed } = await person(cos, "bob").join(id);
  socket.send('["callers",1]');
  socket.send('["push",["pipeline",0,["write"],["forged"]]]');
  assert.equal((await closed).code, 1008);
  await stubs.alice.write("real");
  assert.deepEqual(await causes(1), { real: "alice" });
});
