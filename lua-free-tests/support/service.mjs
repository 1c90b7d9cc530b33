// A service on loopback that records what it is sent, and a small gatekeeper that drives it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { writeFolder } from "./util.mjs";

/**
 * `handle(request, response)` sees each request with its `body` read. What it returns, if anything,
 * is sent as JSON. `tls` is { key, cert }.
 */
export async function startService(handle, tls) {
  const service = { requests: [], connections: 0 };
  const server = (tls ? createTlsServer : createServer)(tls ?? {}, async (request, response) => {
    request.body = Buffer.concat(await request.toArray()).toString();
    service.requests.push(request);
    const answer = await handle(request, response);
    if (answer !== undefined) response.end(JSON.stringify(answer));
  });
  server.on("connection", () => service.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return Object.assign(service, {
    port,
    pair: `127.0.0.1:${port}`,
    url: `${tls ? "https" : "http"}://127.0.0.1:${port}`,
    /** The requests so far for this path. */
    sent: (path) => service.requests.filter((request) => request.url === path),
    stop: () => server.close().closeAllConnections(),
  });
}

const RELAY = `
import { RpcTarget } from "cloudflare:workers";
export const picker = "pick()";
export class Gatekeeper {
  constructor(ctx) { this.ctx = ctx; }
  describe() { return { title: JSON.stringify(this.ctx.resource) }; }
  async listResources({ query }) { return (await this.ctx.fetch(this.ctx.service.api + query)).json(); }
  startSession() {
    const { ctx } = this;
    return new (class extends RpcTarget {
      async read(url, init) {
        const reply = await ctx.fetch(url, init);
        await ctx.authorizeObservation({ title: "Read", description: url });
        return { status: reply.status, headers: Object.fromEntries(reply.headers), text: await reply.text() };
      }
      write(url, body) {
        const data = { method: "POST", url, body };
        return ctx.submitAction({ title: "Write", description: url, data, requests: [data] });
      }
    })();
  }
  async applyAction({ data }, grant) { await grant.fetch(data.url, data); }
}`;

/** A folder for COS_GATEKEEPERS, from { name: manifest }. Each offers read(url) and write(url, body). */
export function relayGatekeepers(manifests) {
  const files = Object.entries(manifests).map(([name, manifest]) => [
    `${name}.js`,
    `/*! gatekeeper ${JSON.stringify({ api: 1, title: name, ...manifest })} */${RELAY}`,
  ]);
  return writeFolder("gatekeepers", Object.fromEntries(files));
}

/** The manifest of a service whose resources are at SITE/books/NAME. */
export function booksManifest(site) {
  const url = "{api}/books/{name}/{...}";
  return {
    signIn: "required",
    service: { site, api: site, selfHostedApi: ["{site}/api/v3", "{site}"] },
    token: { header: "Authorization", prefix: "Bearer " },
    identity: { url: "{api}/me", field: "sub" },
    accountReads: [{ method: "GET", url: "{api}/shelves/{}" }],
    resources: [
      {
        kind: "book",
        url: "{site}/books/{name}",
        reads: [{ method: "GET", url }],
        writes: [{ method: "POST", url }],
      },
    ],
  };
}

/** A gadget whose `env.B` is bound to `url`. `daemon` is anything with ctl(). */
export async function boundGadget(daemon, user, url, ...options) {
  const ctl = (...args) => daemon.ctl("--as", user, ...args);
  const id = await ctl("push", writeFolder("relay", { "client.js": "" }));
  await ctl("bind", id, "B", url, ...options);
  const call = async (method, args) =>
    JSON.parse(await ctl("call", id, "invoke", `"B.${method}"`, JSON.stringify(args)));
  return {
    id,
    read: (...args) => call("read", args),
    /** Submits and approves a POST, and resolves to the action as it then is. */
    async write(...args) {
      await ctl("approve", id, String(await call("write", args))).catch(() => {});
      return JSON.parse(await ctl("--json", "actions", id)).at(-1);
    },
  };
}

export const tokenFile = (content) => join(writeFolder("secret", { token: content }), "token");

/** All that the private Redis has ever been told to store, and all that the servers have printed. */
export function allRecorded(cos) {
  const folder = join(cos.data, "redis/appendonlydir");
  const list = readFileSync(join(folder, "appendonly.aof.manifest"), "utf8");
  const files = [...list.matchAll(/^file (\S+)/gm)].map(([, name]) => join(folder, name));
  return files.map((file) => readFileSync(file, "latin1")).join("") + cos.log();
}

/** The Redis key that holds an account, and its record. */
export async function storedAccount(cos, id) {
  for (const key of (await cos.redis("keys", "*:accounts")).split("\n")) {
    const text = await cos.redis("hget", key, id);
    if (text) return [key, JSON.parse(text)];
  }
}
