// A service that takes webhooks, and a gadget that posts to it.
import { setTimeout as sleep } from "node:timers/promises";
import { serverOf } from "./gadgets.mjs";
import { startService } from "./service.mjs";

/** Its send() resolves to the action's id. */
export const POSTER = {
  "client.js": "",
  "server.js": serverOf(`async send(name, method, path) {
    return (await (await this.env[name].fetch(path, { method, body: "Hello" })).json()).action;
  }`),
};

/**
 * A path that ends in a status is answered with that, and with its query as headers. hold() has the
 * next write wait, and resolves, once that has arrived, to a function that lets it go.
 */
export async function startHooks() {
  const holds = [];
  const service = await startService(async ({ method, url }, response) => {
    const { pathname, searchParams } = new URL(url, service.url);
    await (method !== "GET" && holds.length ? new Promise(holds.shift()) : sleep(20));
    const status = Number(/\/(\d{3})$/.exec(pathname)?.[1] ?? 200);
    response.writeHead(status, Object.fromEntries(searchParams)).end();
  });
  return Object.assign(service, { hold: () => new Promise((arrived) => holds.push(arrived)) });
}

/** Stores these causes in an open action, for those that take an agent and an alarm to bring about. */
export async function causeAction(cos, gadget, id, causedBy) {
  const key = (await cos.redis("keys", `*{g:${gadget}}:open-actions`)).trim();
  const action = JSON.parse(await cos.redis("hget", key, `${id}`));
  await cos.redis("hset", key, `${id}`, JSON.stringify({ ...action, causedBy }));
}
