// Users for the tests of sharing, known to nginx by two headers.
import assert from "node:assert/strict";

/** For startCos(): /sso/ believes X-User and X-Groups. */
export const withSso = (text) =>
  text.replace(
    "location / {",
    "location /sso/ { cos_pass @LINK@; cos_identity $http_x_user; cos_groups $http_x_groups; } $&",
  );

export const refused = (call, expected) => assert.rejects(async () => await call, expected);

/** The key in a share link. */
export const keyOf = (link) => link.url.split("#")[1];

/** Counts, so that a restart shows; has a call and an export that never end. */
export const COUNTER = {
  "client.js": "",
  "server.js": `
    import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      count = 0;
      hung = 0;
      add() { return ++this.count; }
      hang() { this.hung++; return new Promise((resolve) => (this.kept = resolve)); }
      hanging() { return this.hung; }
    }
    export class ExportHandler extends WorkerEntrypoint {
      getExportFormats() {
        return [{ id: "csv", label: "CSV", mode: "server", contentType: "text/csv", fileExtension: ".csv" }];
      }
      export() { return new ReadableStream({ start: (c) => c.enqueue(new Uint8Array(100000)) }); }
    }`,
};

/** `groups` is what nginx says of them, until setGroups(). */
export function person(cos, name, groups = "") {
  const base = `${cos.origin}/sso`;
  const headers = { "X-User": name, "X-Groups": groups };
  const socket = (path) => cos.session(base.replace("http", "ws") + path, headers);
  let api;
  const self = {
    name,
    base,
    headers,
    socket,
    get api() {
      api ??= socket("/api").stub.authenticate();
      return api;
    },
    setGroups(text) {
      headers["X-Groups"] = text;
    },
    async status(id) {
      const reply = await fetch(`${base}/g/${id}`, { headers });
      await reply.arrayBuffer();
      return reply.status;
    },
    role: (id) =>
      self.api
        .openGadget(id)
        .getMetadata()
        .then(
          ({ role }) => role,
          (error) => (error.code === "not-found" ? null : Promise.reject(error)),
        ),
    /** Resolves to a session that has had an answer. */
    async join(id) {
      const session = socket(`/g/${id}/rpc`);
      await session.stub.hanging();
      return session;
    },
    /** Resolves to a new gadget's id and GadgetApi. */
    async create(files = COUNTER) {
      const id = await self.api.createGadget({ files });
      return { id, gadget: await self.api.openGadget(id) };
    },
  };
  return self;
}

/** The records of a gadget's observers, and their Redis key. */
export async function observersOf(cos, id) {
  const key = await cos.redis("keys", `*${id}*:observers`);
  const rows = key ? (await cos.redis("hvals", key)).split("\n").filter(Boolean) : [];
  return [rows.map((row) => JSON.parse(row)), key];
}

/** Makes the verdicts on a gadget's observers as old as if their lifetime had passed. */
export async function ageVerdicts(cos, id) {
  const [observers, key] = await observersOf(cos, id);
  for (const observer of observers) {
    for (const clearance of Object.values(observer.entries)) clearance.checked &&= 1;
    await cos.redis("hset", key, observer.user, JSON.stringify(observer));
  }
}
