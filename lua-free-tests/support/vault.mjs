// A loopback service of rooms and papers that knows who may read each, and gatekeepers for it.
import { serverOf } from "./gadgets.mjs";
import { person } from "./people.mjs";
import { startService } from "./service.mjs";
import { writeFolder } from "./util.mjs";

const CODE = `
import { RpcTarget } from "cloudflare:workers";
const attempt = (call) => call.then((reply) => reply.status, (error) => error.message);

export class Gatekeeper {
  constructor(ctx) { this.ctx = ctx; }
  describe() { return { title: "A room" }; }
  async addObserver(id, verifier) {
    const { url } = this.ctx.resource;
    const papers = await this.ctx.listTracked();
    for (const path of ["door?" + id, ...papers.map((paper) => "papers/" + paper)]) {
      if (!(await verifier.fetch(url + "/" + path)).ok) throw new Error("No way into " + url);
    }
  }
  async removeObserver(id) { await this.ctx.fetch(this.ctx.resource.url + "/exit?" + id); }
  async applyAction({ data }, grant) { await grant.fetch(data.url, data); }
  startSession() {
    const { ctx } = this;
    const { url } = ctx.resource;
    let kept;
    return new (class extends RpcTarget {
      async read(paper) {
        const [checkedObservers, excludeObservers] = [[], []];
        for (const { id, verifier } of await ctx.listObservers()) {
          checkedObservers.push(id);
          if ((await attempt(verifier.fetch(url + "/papers/" + paper))) !== 200) excludeObservers.push(id);
        }
        await ctx.authorizeObservation({ title: "Read", track: [paper], checkedObservers, excludeObservers });
        return (await ctx.fetch(url + "/papers/" + paper)).json();
      }
      write(body) {
        const data = { method: "POST", url: url + "/papers/new", body };
        return ctx.submitAction({ title: "Write " + body, data, requests: [data], actionKind: "write", autoApprovable: true });
      }
      observe(observation) { return ctx.authorizeObservation({ title: "Observed", ...observation }); }
      tally() { return new Map(); }
      peek() { return attempt(ctx.fetch(url + "/door")); }
      async keepVerifier() { [{ verifier: kept }] = await ctx.listObservers(); }
      useVerifier(...args) { return attempt(kept.fetch(...args)); }
    })();
  }
}`;

function gatekeeperFile(title, site, observers) {
  const url = "{api}/rooms/{room}/{...}";
  const manifest = {
    api: 1,
    title,
    signIn: "required",
    observers,
    service: { site, api: site, selfHostedApi: ["{site}"] },
    token: { header: "Authorization", prefix: "Bearer " },
    identity: { url: "{api}/me", field: "user" },
    actionKinds: [{ tag: "write", label: "Write" }],
    resources: [
      {
        kind: "room",
        url: "{site}/rooms/{room}",
        reads: [{ method: "GET", url }],
        writes: [{ method: "POST", url }],
      },
    ],
  };
  return `/*! gatekeeper ${JSON.stringify(manifest)} */${CODE}`;
}

/** Its `call(NAME, method, ...args)` calls a binding, and adds the result to `stored()`. */
export const KEEPER = {
  "client.js": "",
  "server.js": `${serverOf(`
    hanging() { return 0; }
    async call(name, method, ...args) {
      let value = await this.env[name][method](...args);
      if (value instanceof Response) value = value.status + " " + (await value.text());
      return this.keep(value);
    }
    keep(value) {
      this.ctx.storage.kv.put("all", [...this.stored(), value]);
      return value;
    }
    stored() { return this.ctx.storage.kv.get("all") ?? []; }`)}
    import { WorkerEntrypoint } from "cloudflare:workers";
    export class ExportHandler extends WorkerEntrypoint {
      getExportFormats() {
        return [{ id: "csv", label: "CSV", mode: "server", contentType: "text/csv", fileExtension: ".csv" }];
      }
      export() { return new Response("a,b").body; }
    }`,
};

/**
 * The gatekeepers are "vault" and "annex", which admit observers, and "closet", which does not. A
 * token is its user's name. A room has `readers`; `secrets`, {paper: its only readers}; `entered`
 * and `left`, the ids that addObserver() and removeObserver() were given; `writes`; and `before`, a
 * function to await before each answer, which may give a status.
 */
export async function startVault() {
  const rooms = [];
  const service = await startService(async (request, response) => {
    const user = request.headers.authorization?.slice("Bearer ".length);
    if (request.url === "/me") return { user };
    const [, index, part, rest] = /^\/rooms\/(\d+)\/(\w+)[/?]?(.*)/.exec(request.url) ?? [];
    const room = rooms[index];
    if (part === "door" && rest) room.entered.push(rest);
    if (part === "exit") room.left.push(rest);
    if (request.method === "POST") room.writes.push(`${user}: ${request.body}`);
    const readers = (part === "papers" && room.secrets[rest]) || room?.readers;
    const status = readers?.includes(user) ? 200 : 403;
    response.statusCode = (await room?.before?.(user, part)) ?? status;
    if (part === "whoami") return user;
    return response.statusCode === 200 ? `${index}/${rest}` : "no";
  });
  const files = {
    "vault.js": gatekeeperFile("Vault", service.url, "account"),
    "annex.js": gatekeeperFile("Annex", service.url, "account"),
    "closet.js": gatekeeperFile("Closet", service.url),
  };
  return {
    service,
    env: {
      COS_GATEKEEPERS: writeFolder("vault", files),
      COS_FETCH_ALLOW: `${service.pair},localhost:${service.port}`,
    },
    newRoom(...readers) {
      const url = `${service.url}/rooms/${rooms.length}`;
      rooms.push({ url, readers, secrets: {}, entered: [], left: [], writes: [] });
      return rooms.at(-1);
    },
  };
}

/** A person() who has an account with "vault". */
export async function member(cos, name, groups) {
  const self = person(cos, name, groups);
  self.account = await self.api.connectAccount({ gatekeeper: "vault", token: name });
  return self;
}

/** One of `owner`'s gadgets, with each of {NAME: room} bound through "vault". */
export async function keeperOf(owner, rooms = {}) {
  const { id, gadget } = await owner.create(KEEPER);
  for (const [name, { url }] of Object.entries(rooms)) {
    await gadget.bind(name, url, { gatekeeper: "vault" });
  }
  const { stub } = await owner.join(id);
  return { id, gadget, call: async (...args) => await stub.call(...args) };
}
