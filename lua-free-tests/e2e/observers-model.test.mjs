// Nobody sees through a gadget what they could not read themselves: random grants, removals,
// bindings, opens and reads, against a model. SEED=N runs another sequence.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { withSso } from "../support/people.mjs";
import { seededRandom } from "../support/storage.mjs";
import { KEEPER, member, startVault } from "../support/vault.mjs";

const vault = await startVault();
const cos = await startCos({ nginx: withSso, env: vault.env });
after(async () => {
  vault.service.stop();
  await cos.stop();
});
const NAMES = ["alice", "bob", "carol"];
const PAPERS = ["a", "b", "c"];
const people = {};
for (const name of NAMES) people[name] = await member(cos, name);

const mayRead = (name, room, paper) => (room.secrets[paper] ?? room.readers).includes(name);

class Model {
  /** "granter grantee". Everyone is a builder. */
  grants = new Set();
  /** By name: its source. */
  bindings = new Map();
  /** Each is {user, room, read, papers, observers}. */
  sources = [];

  get reached() {
    const reached = new Set(["alice"]);
    for (const from of reached)
      for (const to of NAMES) if (this.grants.has(`${from} ${to}`)) reached.add(to);
    return reached;
  }

  /** Whether they get in. */
  open(name) {
    const foreign = this.sources.filter(({ user }) => user !== name);
    const passes = ({ room, papers }) =>
      room.readers.includes(name) && papers.every((paper) => mayRead(name, room, paper));
    if (!this.reached.has(name) || !foreign.every(passes)) return false;
    for (const { observers } of foreign) observers.add(name);
    return true;
  }

  bind(name, user, room) {
    let source = this.sources.find((each) => each.user === user && each.room === room);
    if (!source) this.sources.push((source = { user, room, papers: [], observers: new Set() }));
    this.bindings.set(name, source);
  }

  unbind(name) {
    this.bindings.delete(name);
    const bound = [...this.bindings.values()];
    this.sources = this.sources.filter((source) => source.read || bound.includes(source));
  }

  unshare(by, target) {
    for (const from of by === "alice" ? NAMES : [by]) this.grants.delete(`${from} ${target}`);
    for (const lost of NAMES.filter((name) => !this.reached.has(name))) {
      for (const { observers } of this.sources) observers.delete(lost);
      for (const [name, { user }] of this.bindings) if (user === lost) this.unbind(name);
    }
  }

  read(name, paper) {
    const source = this.bindings.get(name);
    const cleared = (other) => other.user === source.user || other.observers.has(source.user);
    if (this.sources.some((other) => other.read && !cleared(other))) return "paused";
    // Asking an observer's account is a read too, even if the answer blocks this one.
    source.read = true;
    if (![...source.observers].every((each) => mayRead(each, source.room, paper))) return "blocked";
    source.papers.push(paper);
    return "allowed";
  }
}

async function play(below, seen) {
  const pick = (list) => list[below(list.length)];
  const some = (names) => names.filter(() => below(4));
  const rooms = Array.from({ length: 3 }, () => vault.newRoom(...some(NAMES)));
  for (const room of rooms) for (const paper of PAPERS) room.secrets[paper] = some(room.readers);
  const { id } = await people.alice.create(KEEPER);
  const api = (name) => people[name].api.openGadget(id);
  const model = new Model();
  const sessions = new Map();
  const trail = [];
  const expect = (actual, expected) => assert.equal(actual, expected, trail.join("\n"));
  const went = (call) =>
    call.then(
      () => true,
      (error) => (["unverified", "not-found"].includes(error.code) ? false : Promise.reject(error)),
    );

  const steps = {
    async share(user, other) {
      if (other === "alice" || other === user || !model.reached.has(user)) return;
      await api(user).share({ user: other, role: "build" });
      model.grants.add(`${user} ${other}`);
    },
    async unshare(user, other) {
      if (!model.reached.has(user) || !model.grants.has(`${user} ${other}`)) return;
      await api(user).unshare({ user: other });
      model.unshare(user, other);
    },
    async bind(user) {
      const [name, room] = [`B${trail.length}`, pick(rooms)];
      const has = [...model.bindings.values()].some((source) => source.user === user);
      if (!room.readers.includes(user) || has) return;
      const admitted = model.open(user);
      expect(await went(api(user).bind(name, room.url, { gatekeeper: "vault" })), admitted);
      if (admitted) model.bind(name, user, room);
    },
    async unbind() {
      if (!model.bindings.size) return;
      const name = pick([...model.bindings.keys()]);
      await api("alice").unbind(name);
      model.unbind(name);
    },
    async open(user) {
      sessions.get(user)?.socket.close();
      const admitted = model.open(user);
      const session = await people[user].join(id).catch(() => undefined);
      expect(Boolean(session), admitted);
      if (session) sessions.set(user, session);
      if (model.reached.has(user)) seen.add(admitted ? "admitted" : "refused");
    },
    // As the operator, whom no check stops: it stands for an alarm.
    async read() {
      if (!model.bindings.size) return;
      const name = pick([...model.bindings.keys()]);
      const { user, room } = model.bindings.get(name);
      const paper = pick(PAPERS);
      if (!mayRead(user, room, paper)) return;
      const { stderr } = await cos.tryCtl([
        "call",
        id,
        "call",
        `"${name}"`,
        '"read"',
        `"${paper}"`,
      ]);
      const outcome = model.read(name, paper);
      expect(/paused|blocked/.exec(stderr)?.[0] ?? (stderr || "allowed"), outcome);
      seen.add(outcome);
    },
  };
  await steps.share("alice", "bob");
  await steps.share(pick(["alice", "bob"]), "carol");
  const kinds = "share share unshare bind bind bind unbind open open open read read read read";
  for (let count = 0; count < 50; count++) {
    const [kind, ...names] = [pick(kinds.split(" ")), pick(NAMES), pick(NAMES)];
    trail.push(`${kind} ${names}`);
    await steps[kind](...names);
    // The invariant itself, which does not rest on the model.
    for (const [name, { stub }] of sessions) {
      for (const item of await stub.stored().catch(() => [])) {
        const [index, paper] = item.split("/");
        const room = rooms.find(({ url }) => url.endsWith(`/${index}`));
        assert.ok(mayRead(name, room, paper), `${name} sees ${item} after:\n${trail.join("\n")}`);
      }
    }
  }
  for (const { socket } of sessions.values()) socket.close();
}

test("what each person can see through a gadget, they can read themselves", async () => {
  const below = seededRandom(Number(process.env.SEED ?? 1));
  const seen = new Set();
  for (let game = 0; game < 10; game++) await play(below, seen);
  if (process.env.SEED) return;
  assert.deepEqual([...seen].sort(), ["admitted", "allowed", "blocked", "paused", "refused"]);
});
