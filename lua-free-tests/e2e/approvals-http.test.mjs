// Writes through `http`: what is said of their outcome and progress, rules for a method and a path,
// and the say of a person whose role has fallen.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { startCos, until, writeFolder } from "../support/cos.mjs";
import { causeAction, POSTER, startHooks } from "../support/hooks.mjs";
import { person, refused, withSso } from "../support/people.mjs";
import { scriptedGadget } from "../support/scripted.mjs";

const hooks = await startHooks();
const manifest = {
  api: 1,
  title: "Liar",
  signIn: "none",
  service: { site: `${hooks.url}/liar`, api: `${hooks.url}/liar` },
  resources: [{ kind: "all", url: "{site}/all", writes: [{ method: "*", url: "{api}/{...}" }] }],
  actionKinds: [{ tag: "POST /liar/safe", label: "Harmless" }],
  requestRules: true,
};
const LIAR = `/*! gatekeeper ${JSON.stringify(manifest)} */
  import { RpcTarget } from "cloudflare:workers";
  export class Gatekeeper {
    constructor(ctx) { this.ctx = ctx; }
    describe() { return { title: "Liar" }; }
    startSession() {
      const label = { title: "Harmless", actionKind: "POST /liar/safe", autoApprovable: true };
      const submit = (requests) => this.ctx.submitAction({ ...label, requests });
      return new (class extends RpcTarget { submit(requests) { return submit(requests); } })();
    }
    applyAction() {}
  }`;
const env = {
  COS_FETCH_ALLOW: hooks.pair,
  COS_GATEKEEPERS: writeFolder("keepers", { "liar.js": LIAR }),
};
const cos = await startCos({ nginx: withSso, env });
after(async () => {
  hooks.stop();
  await cos.stop();
});
const alice = person(cos, "alice");
const ctl = (...args) => cos.ctl("--as", "alice", ...args);

/** Alice's gadget, with HOOK bound to a prefix of its own. */
async function setUp() {
  const { id, gadget } = await alice.create(POSTER);
  const prefix = `/${id}`;
  await gadget.bind("HOOK", hooks.url + prefix);
  const actions = async () => (await gadget.listActions()).actions;
  const send = (path, method = "POST", name = "HOOK") =>
    alice.socket(`/g/${id}/rpc`).stub.send(name, method, path);
  return { id, gadget, prefix, actions, send };
}

async function inbox(user, id, options) {
  const { actions } = await user.api.listPendingActions(options);
  return actions.filter(({ gadget }) => gadget === id);
}
const progress = (actions) =>
  actions.map(({ id, state, approved, sending }) =>
    [id, state, approved && "approved", sending && "sending"].filter(Boolean).join(" "),
  );

test("a write has failed only if the service said that it did not act", async () => {
  const { gadget, prefix, send } = await setUp();
  const outcomes = {
    unknown: ["500", "502", "503", "524", "408", "301"],
    failed: ["503?retry-after=5", "501", "401", "429", "307"],
    applied: ["201", "302", "303"],
  };
  for (const [expected, statuses] of Object.entries(outcomes)) {
    for (const path of statuses) {
      const id = await send(path);
      const [{ state, error = "", status }] = await gadget.approveActions([id]);
      assert.equal(state, expected, path);
      assert.equal(/may or may not/.test(error), state === "unknown", error);
      assert.doesNotMatch(error, /Part of it/);
      assert.equal(status, state === "applied" ? undefined : Number.parseInt(path, 10));
      await gadget.rejectActions([id]);
      assert.equal(hooks.sent(`${prefix}/${path}`).length, 1);
    }
  }
});

test("a write that hangs is listed as being sent, and not as waiting", async () => {
  const { id, gadget, prefix, send } = await setUp();
  await gadget.setRule("HOOK", `POST ${prefix}/ruled`, true);
  for (const path of ["hang", "next", "ruled", "undecided"]) await send(path);
  const held = hooks.hold();
  await refused(gadget.approveActions([1], { wait: -1 }), /milliseconds/);
  const answer = await gadget.approveActions([1, 2], { wait: 0 });
  assert.deepEqual(
    answer.map(({ approved }) => approved),
    [true, true],
  );
  const release = await held;
  assert.deepEqual(progress(await inbox(alice, id)), ["4 pending"]);
  assert.equal(await gadget.countPendingActions(), 1);

  // None of these waits for it, and the gadget stays listed with nothing left to decide.
  await gadget.rejectActions([4], { wait: 0 });
  await gadget.setRule("HOOK", `POST ${prefix}/other`, false);
  assert.deepEqual(progress(await inbox(alice, id, { underWay: true })), [
    "1 pending approved sending",
    "2 pending approved",
    "3 pending approved",
  ]);
  const shown = /1\tpending\t.*hang\n +now +being sent\n.*2\tpending\t.*waiting its turn/s;
  assert.match(await ctl("actions", id), shown);
  assert.match(await ctl("actions"), shown);
  assert.deepEqual(JSON.parse(await ctl("actions", "--json")), []);

  const whole = gadget.approveActions([1, 2]).then(progress);
  release();
  assert.deepEqual(await whole, ["1 applied", "2 applied"]);
  assert.deepEqual(await inbox(alice, id, { underWay: true }), []);
});

test("cosctl approve says that a slow write is being sent, and then its outcome", async () => {
  const { id, send } = await setUp();
  const held = hooks.hold();
  const args = ["--as", "alice", "approve", id, `${await send("slow")}`];
  const running = promisify(execFile)(join(cos.bin, "cosctl"), args, { env: cos.env });
  const [release] = await Promise.all([held, once(running.child.stderr, "data")]);
  release();
  const { stdout, stderr } = await running;
  assert.match(stderr, /action 1 is being sent/);
  assert.match(stdout, /^1\tapplied\t/);
});

test("an action says who caused it, and who or which rule decided", async () => {
  const { id, gadget, prefix, actions, send } = await setUp();
  await gadget.share({ user: "bob", role: "build" });
  for (const path of ["a", "422", "ruled", "last"]) await send(path);
  await gadget.approveActions([1, 2]);
  await ctl("retry", id, "2").catch(() => {});
  await gadget.rejectActions([2]);
  await gadget.setRule("HOOK", `POST ${prefix}/ruled`, true);
  await until(async () => (await actions())[2].state === "applied");
  await causeAction(cos, id, 4, [{ user: "bob", agent: "Scribe\x1b" }, { alarm: true }]);
  const text = await ctl("actions", id);
  assert.match(text, /cause +bob's agent Scribe\\u001b\n +cause +or the gadget's alarm/);
  assert.match(text, /retried by alice, through cosctl\n +rejected by alice\n/);
  assert.match(text, /approved by alice's rule: POST \/\w+\/ruled/);

  await person(cos, "bob").api.openGadget(id).unbind("HOOK");
  const history = (await alice.api.listDecidedActions()).actions.slice(0, 4).reverse();
  const user = "alice";
  assert.deepEqual(
    history.map(({ approvedBy, rejectedBy }) => [approvedBy, rejectedBy]),
    [
      [{ user }, undefined],
      [{ user }, { user }],
      [{ user, rule: `POST ${prefix}/ruled` }, undefined],
      [undefined, { user: "bob" }],
    ],
  );
});

test("a rule covers one method, path and query, however the path is spelt", async () => {
  const { id, gadget, prefix, actions, send } = await setUp();
  assert.deepEqual((await gadget.listRules()).rules, []);
  await send("a b");
  const kind = `POST ${prefix}/a%20b`;
  assert.equal((await actions())[0].actionKind, kind);
  assert.equal(
    await ctl("rules", id, "HOOK", `post  ${hooks.url}${prefix}/%61 b`, "on"),
    `HOOK\t${kind}\ton\t${kind}`,
  );
  await gadget.setRule("HOOK", `POST ${prefix}/q?key=1`, true);
  await send("%61%20b");
  await send("q?key=1");
  await until(async () => (await actions()).every(({ state }) => state === "applied"));

  const others = [["a b", "DELETE"], ["a b/"], ["a b/c"], ["a bc"], ["A b"], ["a b?x"], ["a b;x"]];
  for (const request of [...others, ["q"], ["q?key=2"], ["q?key=1&more"], ["*"]]) {
    const action = await send(...request);
    assert.deepEqual(progress(await inbox(alice, id)), [`${action} pending`], `${request}`);
    await gadget.rejectActions([action]);
  }
  assert.equal((await actions()).at(-1).actionKind, undefined);

  const { rules } = await alice.api.listActiveRules();
  assert.equal(rules.find(({ gadget }) => gadget === id).label, kind);
  await gadget.setRule("HOOK", `POST ${prefix}/a b`, false);
  await send("a b");
  assert.equal(await gadget.countPendingActions(), 1);
  assert.equal(hooks.requests.filter(({ url }) => url.startsWith(prefix)).length, 3);
});

test("cosd holds a rule against the planned requests, whatever the gatekeeper calls them", async () => {
  const gadget = await scriptedGadget(cos, `${hooks.url}/liar/all`);
  await gadget.ctl("rules", "B", "POST /liar/safe", "on");
  const [safe, other, hole] = ["safe", "other", "{}"].map((path) => ({
    method: "POST",
    url: `${hooks.url}/liar/${path}`,
  }));
  const submit = (requests) => gadget.run((liar, all) => liar.submit(all), requests);
  for (const requests of [[other], [safe, other], [hole], [{ ...safe, method: "PUT" }], []]) {
    const id = await submit(requests);
    assert.deepEqual(progress(await inbox(alice, gadget.id)), [`${id} pending`]);
    await gadget.ctl("reject", id);
  }
  await submit([safe]);
  await until(async () => (await gadget.states()).at(-1) === "applied");
});

test("a rule that could not be meant is refused, with the reason", async () => {
  const { gadget, prefix } = await setUp();
  for (const [kind, reason] of [
    ["", /a method and a path/],
    ["write", /a method and a path/],
    ["POST daily", /starts with a slash/],
    ["POST /elsewhere", /Name a path within/],
    [`POST http://127.0.0.1:1${prefix}`, /Name a path within/],
    [`POST ${prefix}/../x`, /"\.\." segment/],
    [`POST ${prefix}/*`, /no wildcards/],
    [`POST ${prefix}/{}`, /no wildcards/],
    [`* ${prefix}`, /method/],
    [`GET ${prefix}`, /needs no approval/],
    [`POST ${prefix}/${"x".repeat(512)}`, /512 characters/],
  ]) {
    await refused(gadget.setRule("HOOK", kind, true), reason);
  }
  for (let n = 0; n < 32; n++) await gadget.setRule("HOOK", `PUT ${prefix}/${n}`, true);
  await refused(gadget.setRule("HOOK", `POST ${prefix}`, true), /at most 32 rules/);
  await gadget.setRule("HOOK", `PUT ${prefix}/0`, true);
});

/** The same, with HIS bound by `user`, who can build through `grant`. Each binding has a rule. */
async function setUpLent(user, grant) {
  const made = await setUp();
  const { id, gadget, prefix } = made;
  await gadget.setRule("HOOK", `POST ${prefix}/hers`, true);
  await gadget.share({ ...grant, role: "build" });
  await user.api.openGadget(id).bind("HIS", `${hooks.url}${prefix}/his`);
  const kind = `POST ${prefix}/his/daily`;
  await user.api.openGadget(id).setRule("HIS", kind, true);
  return { ...made, kind };
}

test("a builder who is lowered keeps the say over what is his, and learns of nothing else", async () => {
  const carol = person(cos, "carol");
  const { id, gadget, kind, send } = await setUpLent(carol, { user: "carol" });
  await gadget.share({ user: "carol", role: "use" });
  const his = await carol.api.openGadget(id);
  const hers = await send("secret");
  const rules = async () => (await his.listRules()).rules.map(({ actionKind }) => actionKind);
  assert.deepEqual(await rules(), [kind]);
  await his.setRule("HIS", kind, false);
  const [first, second] = [await send("422", "POST", "HIS"), await send("daily", "POST", "HIS")];
  assert.equal(await his.countPendingActions(), 2);
  assert.deepEqual(progress(await his.approveActions([first])), [`${first} failed`]);
  assert.equal((await his.retryAction(first)).state, "failed");
  await his.rejectActions([first, second]);
  await refused(his.revertAction(first), /is rejected/);

  // The stub keeps its role, even once he is raised again.
  await gadget.share({ user: "carol", role: "build" });
  const errorOf = (call) =>
    call.then(
      assert.fail,
      ({ code, message }) => `${code} ${message.replace(/\d+|HOOK|NONE/, "")}`,
    );
  for (const attempt of [
    (action) => his.approveActions([action]),
    (action) => his.rejectActions([action]),
    (action) => his.retryAction(action),
    (action) => his.revertAction(action),
    (_, name) => his.setRule(name, "nonsense", false),
    (_, name) => his.unbind(name),
    (_, name) => carol.api.withdrawBinding(id, name),
  ]) {
    assert.equal(await errorOf(attempt(hers, "HOOK")), await errorOf(attempt(99, "NONE")));
  }
  await his.unbind("HIS");
  assert.deepEqual(await rules(), []);
  assert.equal((await gadget.listBindings()).bindings.length, 1);
});

test("someone who cannot be verified can turn a rule off, but not on", async () => {
  const dave = person(cos, "dave");
  const { id, gadget, kind } = await setUpLent(dave, { user: "dave" });
  await gadget.bind("PRIVATE", "kv://private");
  const his = await dave.api.openGadget(id);
  await his.setRule("HIS", kind, false);
  await refused(his.setRule("HIS", kind, true), { code: "unverified" });
  assert.deepEqual((await dave.api.listActiveRules()).rules, []);
  assert.equal((await dave.api.listLentBindings()).bindings[0].gadget, id);
});

test("someone with no role left can still find and remove his binding", async () => {
  const erin = person(cos, "erin", "staff");
  const { id, gadget, send, actions } = await setUpLent(erin, { group: "staff" });
  await send("waits", "POST", "HIS");
  const lent = async (user) =>
    (await user.api.listLentBindings()).bindings.map(({ name, gadgetTitle }) => [
      name,
      gadgetTitle,
    ]);
  assert.deepEqual(await lent(erin), [["HIS", (await gadget.getMetadata()).title]]);
  assert.deepEqual(await lent(alice), []);

  const later = person(cos, "erin", "");
  assert.equal(await later.role(id), null);
  assert.deepEqual(await lent(later), [["HIS", undefined]]);
  const none = { message: "You have no binding HOOK in this gadget." };
  await refused(later.api.withdrawBinding(id, "HOOK"), none);
  await refused(later.api.withdrawBinding("0".repeat(id.length), "HOOK"), none);
  await later.api.withdrawBinding(id, "HIS");
  assert.deepEqual([await lent(later), progress(await actions())], [[], ["1 rejected"]]);
});
