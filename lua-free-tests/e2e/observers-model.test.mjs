// Two invariants, through random grants, removals, bindings, opens, reads, agents, transfers, changes
// of rights and the ageing of verdicts, against a service whose replies vary. SEED=N runs other games.
//
// Nobody sees through a gadget what they could not read themselves when their verdict was made.
// Nobody is locked out of what is theirs, and each refusal says why.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { startCos, until } from "../support/cos.mjs";
import { ageVerdicts, withSso } from "../support/people.mjs";
import { seededRandom } from "../support/storage.mjs";
import { KEEPER } from "../support/vault.mjs";
import { startWiki } from "../support/wiki.mjs";

const wiki = await startWiki();
const cos = await startCos({ nginx: withSso, env: { COS_FETCH_ALLOW: wiki.service.pair } });
after(async () => {
  wiki.service.stop();
  await cos.stop();
});

/** No more than a sample holds, so that one check finds every loss. */
const PAGES = ["a", "b", "c", "me"];
const STEPS = 60;
const GAMES = 24;

const outcome = (call) =>
  Promise.resolve(call).then(
    (value) => ({ value }),
    (error) => ({ error }),
  );

class Game {
  /** "granter grantee". Everyone is a builder. */
  grants = new Set();
  /** By name: its source. */
  bindings = new Map();
  /** Each is {user, space, read, pages, given}. */
  sources = [];
  sessions = new Map();
  /** "name space/page" of what each has been able to read since verdicts last aged. */
  excused = new Set();
  /** The same, of what an agent has given to the owner. */
  gifts = new Set();
  /** Whose tokens do not work. */
  expired = new Set();
  trail = [];

  constructor(below, seen) {
    this.pick = (list) => list[below(list.length)];
    this.some = (list) => list.filter(() => below(5));
    this.seen = seen;
  }

  async start(number) {
    this.names = ["alice", "bob", "carol"].map((name) => name + number);
    this.people = {};
    for (const name of this.names) this.people[name] = await wiki.member(cos, name);
    this.spaces = [1, 2, 3].map(() => wiki.newSpace(...this.some(this.names)));
    for (const space of this.spaces) {
      for (const page of PAGES) space.secrets[page] = this.some(space.readers);
      space.answers.me = (user) => `${this.keyOf(space, "me")}:${user}`;
    }
    [this.owner] = this.names;
    ({ id: this.id } = await this.people[this.owner].create(KEEPER));
    this.excuse();
    await this.share(this.owner, this.names[1]);
    await this.share(this.pick(this.names.slice(0, 2)), this.names[2]);
  }

  keyOf = (space, page) => `${space.url.split("/").at(-1)}/${page}`;
  api = (name) => this.people[name].api.openGadget(this.id);
  check = (ok, what) => assert.ok(ok, `${what}, after:\n${this.trail.join("\n")}`);
  mayRead = (name, { user, space }, page) =>
    name === user || (page !== "me" && space.secrets[page].includes(name));
  passes = (name, source) => [...source.pages].every((page) => this.mayRead(name, source, page));

  excuse() {
    for (const space of this.spaces) {
      for (const page of PAGES.slice(0, -1)) {
        for (const name of space.secrets[page])
          this.excused.add(`${name} ${this.keyOf(space, page)}`);
      }
    }
  }

  get reached() {
    const reached = new Set([this.owner]);
    for (const from of reached) {
      for (const to of this.names) if (this.grants.has(`${from} ${to}`)) reached.add(to);
    }
    return reached;
  }

  /** Whether nothing that the service says, or fails to, can keep them out. */
  isEntitled(name) {
    const foreign = this.sources.filter(({ user, given }) => user !== name && given !== name);
    const comparable = ({ user, space, pages }) =>
      [...pages].every((page) => space.secrets[page].includes(user)) &&
      !(pages.size && (this.expired.has(user) || this.expired.has(name)));
    return foreign.every((source) => this.passes(name, source) && comparable(source));
  }

  sourceFor(user, space) {
    const known = this.sources.find((each) => each.user === user && each.space === space);
    return known ?? this.sources[this.sources.push({ user, space, pages: new Set() }) - 1];
  }

  async dropBindings(lost) {
    for (const [name, { user }] of this.bindings) if (lost(user)) this.bindings.delete(name);
    const left = async () => JSON.parse(await cos.ctl("--json", "bindings", this.id));
    await until(async () => (await left()).length === this.bindings.size);
  }

  async share(user, other) {
    if (other === this.owner || other === user || !this.reached.has(user)) return;
    await this.api(user).share({ user: other, role: "build" });
    this.grants.add(`${user} ${other}`);
  }

  async unshare(user, other) {
    if (!this.reached.has(user) || !this.grants.has(`${user} ${other}`)) return;
    await this.api(user).unshare({ user: other });
    for (const from of user === this.owner ? this.names : [user])
      this.grants.delete(`${from} ${other}`);
    await this.dropBindings((name) => !this.reached.has(name));
  }

  async bind(user) {
    const [name, space] = [`B${this.trail.length}`, this.pick(this.spaces)];
    const { error } = await outcome(this.api(user).bind(name, space.url));
    if (error) return this.refusal(user, error);
    this.bindings.set(name, Object.assign(this.sourceFor(user, space), { given: undefined }));
  }

  async unbind() {
    if (!this.bindings.size) return;
    const name = this.pick([...this.bindings.keys()]);
    // Whose account it is, and the owner, always have the say.
    await this.api(this.pick([this.owner, this.bindings.get(name).user])).unbind(name);
    this.bindings.delete(name);
  }

  refusal(user, error) {
    if (!this.reached.has(user)) return this.check(error.code === "not-found", error.message);
    this.check(!this.isEntitled(user), `${user} is locked out: ${error.message}`);
    const way = /Web address.*(reconnect|name you|Try again|Get access)/;
    this.check(way.test(error.message), `no way forward in: ${error.message}`);
    this.seen.add("refused");
  }

  async open(user) {
    this.sessions.get(user)?.socket.close();
    const { error } = await outcome(this.api(user).getUiBundle());
    if (!error) {
      this.check(this.reached.has(user), `${user} is in with no role`);
      this.sessions.set(user, await this.people[user].join(this.id));
      return this.seen.add("admitted");
    }
    this.refusal(user, error);
    if (user !== this.owner) return;
    const mine = this.people[user];
    const { id } = await this.api(user).startAfresh();
    this.check((await (await mine.join(id)).stub.stored()).length === 0, "a fresh start has data");
    await mine.api.openGadget(id).delete();
    this.seen.add("afresh");
  }

  /** As the operator, whom no check stops: it stands for an alarm. */
  async read() {
    if (!this.bindings.size) return;
    const name = this.pick([...this.bindings.keys()]);
    const source = this.bindings.get(name);
    const page = this.pick(PAGES);
    if (!source.space.secrets[page].includes(source.user) || this.expired.has(source.user)) return;
    const ownerWasIn =
      this.isEntitled(this.owner) && (await this.people[this.owner].status(this.id)) === 200;
    const { stderr } = await cos.tryCtl([
      "call",
      this.id,
      "call",
      `"${name}"`,
      '"fetch"',
      `"${page}"`,
    ]);
    const result = /paused|blocked|held/.exec(stderr)?.[0] ?? (stderr || "allowed");
    this.check(/^\w+$/.test(result), stderr);
    this.seen.add(result);
    if (result === "blocked") {
      const blockers = this.names.filter((each) => stderr.split(". ")[0].includes(each));
      const bars = (each) =>
        !this.mayRead(each, source, page) || (each === this.owner && this.expired.has(each));
      this.check(blockers.length && blockers.every(bars), stderr);
    }
    if (result !== "allowed") return;
    source.pages.add(page);
    if (ownerWasIn)
      this.check((await this.people[this.owner].status(this.id)) === 200, "a read cost the owner");
  }

  /** It reads a page, and then puts that in the gadget. */
  async agent(user) {
    const [space, page] = [this.pick(this.spaces), this.pick(PAGES)];
    if (!this.reached.has(user) || this.expired.has(user) || !space.secrets[page].includes(user))
      return;
    const agent = await agentOf(cos, this.people[user]);
    await agent.give("WIKI", space.url);
    const { envName } = await agent.control.introduceGadget(this.id, "use");
    const ownerWasIn =
      this.isEntitled(this.owner) && (await this.people[this.owner].status(this.id)) === 200;
    const { error } = await agent.execute(
      `await env.${envName}.keep("200 " + await (await env.WIKI.fetch("${page}")).text())`,
    );
    await agent.control.delete();
    this.seen.add(error ? "agent refused" : "carried");
    if (ownerWasIn)
      this.check(
        (await this.people[this.owner].status(this.id)) === 200,
        "an agent cost the owner",
      );
    if (error) return;

    const isNew = !this.sources.some((each) => each.user === user && each.space === space);
    const source = this.sourceFor(user, space);
    source.pages.add(page);
    if (isNew && user !== this.owner) source.given = this.owner;
    if (user !== this.owner) this.gifts.add(`${this.owner} ${this.keyOf(space, page)}`);
  }

  async transfer(_user, to) {
    const from = this.owner;
    if (to === from) return;
    const { willNotOpen } = JSON.parse(await cos.ctl("--json", "admin", "transfer", from, to));
    this.grants = new Set(
      [...this.grants]
        .map((grant) => grant.replace(`${from} `, `${to} `))
        .filter((grant) => !grant.endsWith(to)),
    );
    this.owner = to;
    // The old owner keeps what somebody else has granted her.
    await this.dropBindings((name) => !this.reached.has(name));
    const opens = (await this.people[to].status(this.id)) === 200;
    this.check(opens === (willNotOpen.length === 0), "the transfer did not say so");
    this.seen.add(opens ? "transferred" : "warned");
    for (const source of this.sources) source.given = undefined;
    const given = [...this.gifts].map((gift) => `${to} ${gift.split(" ")[1]}`);
    if (opens) for (const gift of given) this.gifts.add(gift);
  }

  rights(user) {
    const { secrets } = this.pick(this.spaces);
    const page = this.pick(PAGES);
    const others = secrets[page].filter((name) => name !== user);
    secrets[page] = others.length < secrets[page].length ? others : [...others, user];
    this.excuse();
  }

  token(user) {
    const change = this.expired.has(user) ? "delete" : "add";
    for (const set of [this.expired, wiki.expired]) set[change](user);
  }

  /** observers-lifetime.test.mjs has what becomes of open sessions by themselves. */
  async age() {
    for (const { socket } of this.sessions.values()) socket.close();
    this.sessions.clear();
    await ageVerdicts(cos, this.id);
    this.excused.clear();
    this.excuse();
  }

  /** It does not rest on the rest of the model. */
  async checkWhatIsSeen() {
    for (const [name, { stub }] of this.sessions) {
      for (const item of await stub.stored().catch(() => [])) {
        const [key, reader] = JSON.parse(item.slice("200 ".length)).text.split(":");
        const readOwn = this.sources.some(
          ({ user, space, pages }) =>
            user === name && [...pages].some((page) => this.keyOf(space, page) === key),
        );
        const mine = [this.excused, this.gifts].some((set) => set.has(`${name} ${key}`)) || readOwn;
        this.check(reader ? reader === name : mine, `${name} sees ${item}`);
      }
    }
  }
}

const KINDS = {
  share: 3,
  unshare: 1,
  bind: 4,
  unbind: 1,
  open: 8,
  read: 9,
  agent: 2,
  transfer: 1,
  rights: 3,
  token: 1,
  age: 2,
};

test("what each person sees they could read, and nobody is locked out of what is theirs", async () => {
  const below = seededRandom(Number(process.env.SEED ?? 1));
  const kinds = Object.entries(KINDS).flatMap(([kind, weight]) => Array(weight).fill(kind));
  const seen = new Set();
  for (let number = 0; number < GAMES; number++) {
    const game = new Game(below, seen);
    await game.start(number);
    for (let step = 0; step < STEPS; step++) {
      const [kind, ...names] = [game.pick(kinds), game.pick(game.names), game.pick(game.names)];
      game.trail.push(`${kind} ${names}`);
      await game[kind](...names);
      await game.checkWhatIsSeen();
    }
    await game.age();
  }
  if (process.env.SEED) return;
  const all =
    "admitted,afresh,agent refused,allowed,blocked,carried,held,paused,refused,transferred,warned";
  assert.equal(String([...seen].sort()), all);
});
