// The release programs, with a gadget to load them. COS_SCALE=full runs each test at its full size.
import { connect } from "../bench/client.mjs";
import { startCos } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";

export const FULL = process.env.COS_SCALE === "full";

const SERVER = serverOf(`
  listeners = new Set();
  echo(value) { return value; }
  async bump() {
    const count = ((await this.ctx.storage.get("count")) ?? 0) + 1;
    await this.ctx.storage.put("count", count);
    return count;
  }
  listen(listener) {
    const hear = listener.dup();
    this.listeners.add(hear);
    hear.onRpcBroken(() => this.listeners.delete(hear));
  }
  shout(length) {
    for (const hear of this.listeners) hear("x".repeat(length)).catch(() => {});
    return this.listeners.size;
  }`);

/** Resolves to what `step(i)` gives for each i below `count`, with `width` of them under way. */
export async function each(count, step, width = 32) {
  const results = [];
  let next = 0;
  const work = async () => {
    for (let i = next++; i < count; i = next++) results[i] = await step(i);
  };
  await Promise.all(Array.from({ length: width }, work));
  return results;
}

/** Runs `use({ cos, create, open })` on a new stack. */
export async function withStack(env, use) {
  const cos = await startCos({ sanitized: false, env });
  const api = cos.api().authenticate();
  const sockets = new Set();
  const create = (count) => each(count, () => api.createGadget({ files: { "server.js": SERVER } }));
  async function open(id) {
    const call = await connect(cos, cos.rpcUrl(id));
    sockets.add(call.socket.on("close", () => sockets.delete(call.socket)));
    return call;
  }
  try {
    return await use({ cos, create, open });
  } finally {
    for (const socket of sockets) socket.destroy();
    await cos.stop();
  }
}
