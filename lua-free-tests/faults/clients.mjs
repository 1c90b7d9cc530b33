// The load of a fault run: clients that keep trying through every door, and note what they saw.
import { setTimeout as sleep } from "node:timers/promises";
import { person } from "../support/people.mjs";
import { until } from "../support/util.mjs";

const GADGETS = 4;
const RETRY_MS = 50;

const FILES = {
  "server.js": `
    import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      length() { return this.ctx.storage.kv.get("length") ?? 0; }
      append(value) {
        const length = this.length() + 1;
        this.ctx.storage.kv.put("entry" + length, value);
        this.ctx.storage.kv.put("length", length);
        return length;
      }
      list() {
        const entries = new Map(this.ctx.storage.kv.list());
        return Array.from({ length: this.length() }, (_, i) => entries.get("entry" + (i + 1)));
      }
      async note(text) { return await this.env.BOARD.add(text); }
    }`,
};

/** Runs `use` on a socket of its own, which is given up after 10 s. */
async function onSocket(door, path, use) {
  const { stub, socket } = person(door, "alice").socket(path);
  const timer = setTimeout(() => socket.terminate(), 10_000);
  try {
    return await use(stub);
  } finally {
    clearTimeout(timer);
    socket.terminate();
  }
}

const textOf = ({ title }) => title.slice("Add ".length);

const onApi = (door, id, use) =>
  onSocket(door, "/api", (root) => use(root.authenticate().openGadget(id)));

/** Resolves to { operations, gadgets, finish() }; that stops the load and gives the history. */
export async function startClients({ doors, nodes, any, board }, random) {
  const operations = [];
  const create = async (door) => {
    const id = await onSocket(door, "/api", (root) =>
      root.authenticate().createGadget({ files: FILES }),
    );
    await onSocket(door, `/g/${id}/rpc`, (stub) => stub.length());
    return id;
  };
  const gadgets = [];
  for (let i = 0; i < GADGETS; i++) gadgets.push(await create(nodes[i % nodes.length]));
  const notes = await create(any);
  await onApi(any, notes, (api) => api.bind("BOARD", board.url));
  const told = {};
  let serial = 0;
  let running = true;

  /** Resolves to whether it was answered. */
  async function record(fields, call) {
    const op = { ...fields, began: performance.now(), ok: false };
    operations.push(op);
    try {
      const result = await call();
      if (typeof result === "number") op.length = result;
      op.ok = true;
    } catch (error) {
      op.error = error.message;
    }
    op.ended = performance.now();
    return op.ok;
  }

  async function write(door, gadget) {
    const { stub, socket } = person(door, "alice").socket(`/g/${gadget}/rpc`);
    const where = { door: door.name, gadget };
    // Reads go on behind a write that hangs, as they would from a page.
    const reader = setInterval(() => record({ kind: "read", ...where }, () => stub.length()), 100);
    for (let ok = true; ok && running; await sleep(20)) {
      const value = `v${serial++}`;
      ok = await record({ kind: "append", value, ...where }, () => stub.append(value));
    }
    clearInterval(reader);
    socket.terminate();
  }

  /** Discards the actions that hold back the rest, as their person would. Gives those still open. */
  async function unblock(api) {
    const { actions } = await api.listActions({ open: true });
    for (const action of actions.filter(({ state }) => state !== "pending")) {
      told[textOf(action)] = action.state;
      await api.rejectActions([action.id]);
    }
    return actions.filter(({ state }) => state === "pending").sort((x, y) => x.id - y.id);
  }

  // Both nodes are asked at once, so that they race for the action.
  async function approve() {
    const door = random.pick(doors);
    const next = (await onApi(door, notes, unblock)).find(({ approved }) => !approved);
    if (!next) {
      await onSocket(door, `/g/${notes}/rpc`, (stub) => stub.note(`n${serial++}`));
      return;
    }
    const through = (node) =>
      record({ kind: "approve", text: textOf(next), door: node.name }, () =>
        onApi(node, notes, (api) => api.approveActions([next.id])),
      );
    await Promise.race(nodes.map(through));
  }

  // Its calls do not wait for each other, so some are under way when a paused node wakes.
  function visit(door, gadget, guest) {
    const { stub, closed } = person(door, guest).socket(`/g/${gadget}/rpc`);
    const call = () => record({ kind: "visit", guest, door: door.name }, () => stub.length());
    const timer = setInterval(call, 50).unref();
    closed.then(() => clearInterval(timer));
    return call;
  }

  // A guest is always waiting with open sockets, whenever a fault begins.
  async function revoke(door) {
    const [guest, gadget] = [`guest${serial++}`, random.pick(gadgets)];
    await onApi(door, gadget, (api) => api.share({ user: guest, role: "use" }));
    const calls = nodes.map((node) => visit(node, gadget, guest));
    await sleep(600);
    const unshare = () =>
      record({ kind: "unshare", guest, door: door.name }, () =>
        onApi(door, gadget, (api) => api.unshare({ user: guest })),
      );
    while (!(await unshare()) && running) await sleep(RETRY_MS);
    for (const call of calls) call();
  }

  async function repeat(step, pauseMs = RETRY_MS) {
    for (; running; await sleep(pauseMs)) await step().catch(() => {});
  }
  const loops = [
    ...gadgets.flatMap((gadget) => doors.map((door) => repeat(() => write(door, gadget)))),
    ...nodes.map((node) => repeat(() => revoke(node), 0)),
    repeat(approve, 20),
  ];

  /** By their notes' text; or false while some are approved and have yet to be applied. */
  async function actionStates(api) {
    if ((await unblock(api)).some(({ approved }) => approved)) return false;
    const all = [];
    for (let cursor; cursor !== null; ) {
      const page = await api.listActions(cursor ? { cursor } : {});
      all.push(...page.actions);
      cursor = page.cursor;
    }
    return { ...Object.fromEntries(all.map((action) => [textOf(action), action.state])), ...told };
  }

  async function finish() {
    running = false;
    await Promise.all(loops);
    const surely = (ask) => until(() => ask().catch(() => false), "the final state");
    const actions = await surely(() => onApi(any, notes, actionStates));
    const lists = {};
    for (const gadget of gadgets) {
      // Stopped first, so that the list comes from Redis and not from a cache.
      await surely(() => onSocket(any, "/api", (root) => stop(root, gadget)));
      lists[gadget] = await surely(() => onSocket(any, `/g/${gadget}/rpc`, (stub) => stub.list()));
    }
    return { operations, lists, actions, received: board.notes.map(({ text }) => text) };
  }
  return { operations, gadgets, finish };
}

async function stop(root, gadget) {
  await root.authenticate().getAdminApi().stopGadget(gadget);
  return true;
}
