// Cap'n Web: values, errors, pipelining, stubs and their lifetimes.
import { setTimeout as sleep } from "node:timers/promises";
import { RpcTarget } from "capnweb";
import { refused, thrown } from "../outcomes.mjs";

const COUNTER = `class Counter extends RpcTarget {
  #n; secret = "hidden";
  constructor(n) { super(); this.#n = n; }
  add(by = 1) { return (this.#n += by); }
  get value() { return this.#n; }
}`;

export const cases = {
  "rpc/values": {
    body: "echo(value) { return value; }",
    run: (gadget) =>
      Promise.all(
        [
          null,
          undefined,
          true,
          0.1,
          1e21,
          NaN,
          -Infinity,
          2n ** 70n,
          'é😀\n"',
          new Date(1e12),
          new Uint8Array([0, 255]),
          new Float64Array([1.5]),
          [],
          [[]],
          ["date", 1],
          { b: 1, a: [undefined] },
        ].map((value) => gadget.echo(value)),
      ),
  },
  "rpc/errors": {
    body: `sync() { throw new RangeError("too big"); } async later() { await null; throw new TypeError("bad"); } ok() { return 1; }`,
    run: async (gadget) => [
      await thrown(gadget.sync()),
      await thrown(gadget.later()),
      await refused(gadget.missing()),
      await gadget.ok(),
    ],
  },
  "rpc/private-stays-private": {
    top: COUNTER,
    body: "make() { return new Counter(1); }",
    run: async (gadget) => [
      await refused(gadget.make().secret),
      await refused(gadget.ctx.storage.get("a")),
    ],
  },
  "rpc/pipelining": {
    top: COUNTER,
    body: "make(n) { return new Counter(n); } user() { return { team: { name: 'ops' }, id: 7 }; } twice(n) { return 2 * n; }",
    run(gadget) {
      const counter = gadget.make(gadget.user().id);
      return Promise.all([counter.add(3), gadget.twice(counter.add()), gadget.user().team.name]);
    },
  },
  "rpc/map": {
    body: "ids() { return [1, 2, 3]; } name(id) { return 'n' + id; }",
    run: (gadget) => gadget.ids().map((id) => ({ id, name: gadget.name(id) })),
  },
  "rpc/order": {
    body: "seen = []; note(n) { this.seen.push(n); } all() { return this.seen; }",
    run(gadget) {
      for (let n = 0; n < 20; n++) gadget.note(n);
      return gadget.all();
    },
  },
  "rpc/callbacks": {
    body: "async apply(f, target) { return [await f(4), await target.greet('x')]; }",
    run: (gadget) =>
      gadget.apply(
        (n) => n * n,
        new (class extends RpcTarget {
          greet(who) {
            return `hi ${who}`;
          }
        })(),
      ),
  },
  "rpc/subscription-across-sessions": {
    body: "listen(f) { this.listener = f.dup(); } async say(text) { return await this.listener(text); }",
    async run(gadget, connect) {
      await gadget.listen((text) => text.toUpperCase());
      return connect().say("hello");
    },
  },
  "rpc/dispose": {
    body: `gone = 0;
      make() { const gadget = this; return new (class extends RpcTarget { [Symbol.dispose]() { gadget.gone++; } })(); }
      count() { return this.gone; }`,
    async run(gadget) {
      const stub = await gadget.make();
      const before = await gadget.count();
      stub[Symbol.dispose]();
      await sleep(200);
      return [before, await gadget.count()];
    },
  },
};
