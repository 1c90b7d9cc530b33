// Stubs and promises: what can be reached, pipelining, map(), and lifetimes.
import { RpcStub, RpcTarget } from "capnweb";
import { until } from "../../support/util.mjs";
import { refused, thrown } from "../outcomes.mjs";

const ITEM = `class Base extends RpcTarget { inherited() { return "base"; } }
class Item extends Base {
  #n; #log; field = "hidden"; arrow = () => "hidden";
  constructor(n, log) { super(); this.#n = n; this.#log = log; }
  get n() { return this.#n; }
  get info() { return { n: this.#n, tags: ["a", "b"] }; }
  get next() { return new Item(this.#n + 1); }
  plus(n) { return this.#n + n; }
  fail() { throw new RangeError("item " + this.#n); }
  static secret() { return "hidden"; }
  [Symbol.dispose]() { this.#log?.push(this.#n); }
}`;

class Listener extends RpcTarget {
  heard = [];
  disposed = 0;
  hear(text) {
    return this.heard.push(text);
  }
  get name() {
    return "listener";
  }
  [Symbol.dispose]() {
    this.disposed++;
  }
}

const nothing = (promise) => promise.then((value) => value === undefined, Boolean);

export const cases = {
  "rpc/reachable": {
    top: ITEM,
    body: "item() { return new Item(1); }",
    async run(gadget) {
      const item = await gadget.item();
      return Promise.all([item.n, item.info.tags, item.next.next.plus(10), item.inherited()]);
    },
  },
  "rpc/unreachable": {
    top: ITEM,
    body: `field = () => "hidden"; item() { return new Item(1); } alarm() { return "hidden"; }`,
    async run(gadget) {
      const item = await gadget.item();
      const tries = [item.field, item.arrow(), item.secret(), item.plus.call(null, 1)];
      tries.push(item.plus.prototype, item.info.tags.push("c"), item.info.n.toFixed());
      tries.push(gadget.field(), gadget.env.x(), gadget.ctx.abort(), gadget.alarm());
      return Promise.all(tries.map(nothing));
    },
  },
  "rpc/functions-as-results": {
    body: "adder(n) { return (m) => n + m; } tools() { return { twice: (n) => 2 * n, list: [() => 'first'] }; }",
    run: async (gadget) => [
      await gadget.adder(1)(2),
      await (await gadget.adder(5))(5),
      await gadget.tools().twice(4),
      await (await gadget.tools()).list[0](),
    ],
  },
  "rpc/pipelining-on-slow-and-failed-calls": {
    top: ITEM,
    body: `async slow(n) { await new Promise((done) => setTimeout(done, 20)); return { item: new Item(n), n }; }
      async broken() { throw new TypeError("first"); } echo(value) { return value; }`,
    run: (gadget) =>
      Promise.all([
        gadget.slow(1).item.plus(gadget.slow(2).n),
        gadget.echo({ deep: [gadget.slow(3).n, { more: gadget.slow(4).item.plus(1) }] }),
        gadget.slow(1).missing,
        thrown(gadget.broken().item.plus(1)),
        thrown(gadget.echo([gadget.broken()])),
        thrown(gadget.slow(9).item.fail()),
        refused(gadget.slow(1).n()),
        refused(gadget.slow(1).missing.deeper),
      ]),
  },
  "rpc/order-through-a-promise": {
    body: `async log() {
      await new Promise((done) => setTimeout(done, 5));
      const seen = [];
      return new (class extends RpcTarget { add(n) { seen.push(n); } all() { return seen; } })();
    }`,
    async run(gadget) {
      const log = gadget.log();
      for (let n = 0; n < 60; n++) {
        log.add(n);
        if (n % 10 === 0) await new Promise((done) => setTimeout(done, 2));
      }
      return log.all();
    },
  },
  "rpc/map-shapes": {
    top: ITEM,
    body: `echo(value) { return value; } items() { return [new Item(1), new Item(2)]; }
      check(n) { if (n === 2) throw new RangeError("two"); return n; }`,
    run: (gadget) =>
      Promise.all([
        gadget.echo([]).map((n) => gadget.echo(n)),
        gadget.echo(null).map((n) => gadget.echo(n)),
        gadget.echo(undefined).map((n) => gadget.echo(n)),
        gadget.echo({ id: 3 }).map((one) => gadget.echo(one.id)),
        gadget.echo({ rows: [{ a: 1 }, { a: 2 }] }).rows.map((row) => [row.a, "x", 5n]),
        gadget.echo([[1, 2], [3]]).map((row) => row.map((n) => ({ n: gadget.echo(n), row }))),
        gadget.items().map((item) => item.plus(item.plus(1))),
        thrown(gadget.echo([1, 2]).map((n) => gadget.check(n))),
      ]),
  },
  "rpc/map-with-a-client-stub": {
    body: "ids() { return [1, 2]; }",
    run(gadget) {
      const square = new RpcStub((n) => n * n);
      return gadget.ids().map((id) => square(id));
    },
  },
  "rpc/calling-the-client": {
    body: `async use(listener, fail, make) {
      const error = await fail().catch((error) => [error instanceof RangeError, error.message]);
      return [await listener.name, error, await make(20).add(1), await make(1).plain.n];
    }`,
    run: (gadget) =>
      gadget.use(
        new Listener(),
        () => Promise.reject(new RangeError("client")),
        (n) => ({ add: (m) => n + m, plain: { n } }),
      ),
  },
  "rpc/lending-stubs": {
    top: ITEM,
    body: `async lend(callback) { return await callback(new Item(7), (n) => -n); }`,
    run: async (gadget) => [
      await gadget.lend(async (item, negate) => await negate(await item.plus(1))),
    ],
  },
  "rpc/stubs-between-clients": {
    body: "keep(stub) { this.kept = stub.dup(); } share() { return this.kept.dup(); }",
    async run(gadget, connect) {
      const listener = new Listener();
      await gadget.keep(listener);
      const theirs = await connect().share();
      return [await theirs.hear("direct"), await connect().share().hear("piped"), listener.heard];
    },
  },
  "rpc/arguments-end-with-the-call": {
    body: `keep(stub) { this.kept = stub; } async use() { return await this.kept.hear("late"); }`,
    async run(gadget) {
      const listener = new Listener();
      await gadget.keep(listener);
      await until(() => listener.disposed);
      return [await refused(gadget.use()), listener.heard, listener.disposed];
    },
  },
  "rpc/dup-counts": {
    body: `keep(stub) { this.kept = [stub.dup(), stub.dup()]; } drop() { this.kept.pop()[Symbol.dispose](); }
      async use() { return await this.kept[0].hear("x"); }`,
    async run(gadget) {
      const listener = new Listener();
      await gadget.keep(listener);
      await gadget.drop();
      const midway = [await gadget.use(), listener.disposed];
      await gadget.drop();
      return [midway, await until(() => listener.disposed)];
    },
  },
  "rpc/disposal-of-results": {
    top: ITEM,
    body: `log = []; pair(n) { return { a: new Item(n, this.log), b: [new Item(n + 1, this.log)] }; }
      gone() { return this.log.toSorted(); }`,
    async run(gadget, connect) {
      const gone = (count) => until(async () => (await gadget.gone()).length === count);
      const pair = await gadget.pair(1);
      const kept = pair.a.dup();
      pair[Symbol.dispose]();
      await gone(1);
      const first = [await gadget.gone(), await kept.plus(1)];
      const other = connect();
      await other.pair(5);
      other[Symbol.dispose]();
      await gone(3);
      return [first, await gadget.gone()];
    },
  },
  "rpc/local-stubs": {
    top: `import { RpcStub } from "cloudflare:workers"; ${ITEM}`,
    body: `async test() {
      const list = [1], stub = new RpcStub(new Item(1)), grow = new RpcStub((copy) => copy.push(2));
      return [await stub.plus(1), await stub.info.n, await grow(list), list, stub instanceof RpcStub, typeof stub];
    }`,
  },
  "rpc/callback-inside-block-concurrency": {
    body: `log = []; note() { this.log.push("note"); return this.log; }
      block(ask) { return this.ctx.blockConcurrencyWhile(async () => { this.log.push(await ask()); }); }`,
    run: (gadget) =>
      new Promise((resolve) => {
        const ask = async () => {
          resolve(Promise.resolve(gadget.note()));
          await new Promise((done) => setTimeout(done, 50));
          return "answer";
        };
        gadget.block(ask);
      }),
  },
};
