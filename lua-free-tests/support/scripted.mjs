// A gadget with one binding, which runs the functions that a test gives it.
import { serverOf } from "./gadgets.mjs";

const SERVER = serverOf(
  "run(code, args) { return (0, eval)(code).call(this, this.env.B, ...args); }",
  `globalThis.pages = async (cursor) => {
    const all = [];
    for (let page; (page = await cursor.next()); ) all.push(page);
    return all;
  };
  globalThis.all = async (cursor) => (await pages(cursor)).flat();`,
);

/** In the gadget, `all(cursor)` and `pages(cursor)` read a cursor to its end. */
export async function scriptedGadget(cos, url, user = "alice", ...options) {
  const id = await cos.push("scripted", { "server.js": SERVER }, user);
  const headers = user === "alice" ? cos.headers : await cos.bearer(user);
  const ctl = (command, ...args) => cos.ctl("--as", user, command, id, ...args.map(String));
  const actions = async () => JSON.parse(await ctl("actions", "--json"));
  await ctl("bind", "B", url, ...options);
  return {
    id,
    /** A cosctl command about this gadget, as its owner. */
    ctl,
    actions,
    states: async () => (await actions()).map(({ state }) => state),
    /** Calls `script(binding, ...args)` in the gadget, with the gadget as `this`. */
    async run(script, ...args) {
      // A connection of its own, so that it works after cosd has been killed.
      const { stub, socket } = cos.session(id, headers);
      try {
        return await stub.run(`(${script})`, args);
      } finally {
        socket.close();
      }
    },
    /** The titles of its observations so far. */
    async observed() {
      const entries = (await cos.ctl("audit", id)).split("\n").map((line) => JSON.parse(line));
      return entries.filter(({ event }) => event === "observation").map(({ title }) => title);
    },
  };
}
