// A deployment in which alice has `size` times the usual amount of everything. Ten times is at or
// near the limits.

import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { agentOf } from "../support/agents.mjs";
import { fillAudit } from "../support/audit.mjs";
import { startCos, tempFolder, writeFolder } from "../support/cos.mjs";
import { NOTES_GADGET, startNotes } from "../support/notes.mjs";
import { person, withSso } from "../support/people.mjs";
import { booksManifest, relayGatekeepers, startService } from "../support/service.mjs";
import { assets, many } from "./common.mjs";

export const SMALL = { "client.js": "" };

async function startServers() {
  const notes = await startNotes();
  // A token is its user's name.
  const books = await startService(({ url, headers }) =>
    url === "/me" ? { sub: headers.authorization.slice("Bearer ".length) } : { resources: [] },
  );
  const manifest = { ...booksManifest(books.url), observers: "account" };
  cpSync(relayGatekeepers({ books: manifest }), notes.env.COS_GATEKEEPERS, { recursive: true });
  const COS_FETCH_ALLOW = `${notes.env.COS_FETCH_ALLOW},${books.pair}`;
  const env = { ...notes.env, COS_FETCH_ALLOW, COS_ADMINS: "alice" };
  const cos = await startCos({ sanitized: false, nginx: withSso, env });
  const stop = () => cos.stop().finally(() => [notes, books].map((service) => service.stop()));
  return { cos, notes, books, stop };
}

/** `gadget` has the large code, the versions, the log and the grants. */
async function addGadget(w, size) {
  const { alice } = w;
  w.files = () => ({ ...NOTES_GADGET, "client.js": "0", ...assets(size * 1.5e6) });
  Object.assign(w, await alice.create(w.files()));
  for (let i = 1; i < size * 9; i++)
    await w.gadget.changeFiles({ "client.js": `${i};`.repeat(50_000 / `${i};`.length) });
  const entry = { level: "log", text: "x".repeat(900) };
  await w.gadget.appendLogs(Array(size * 100).fill(entry));
  await many(size * 95, 1, (i) => w.gadget.share({ user: `user${i}`, role: "use" }));
  w.folder = writeFolder("large", w.files());
  w.archive = await w.gadget.exportArchive();
  w.archiveFile = join(tempFolder(), "large.gadget");
  writeFileSync(w.archiveFile, w.archive);
  w.blueprintId = (await w.gadget.publishBlueprint()).id;
  w.blueprint = await alice.api.openBlueprint(w.blueprintId);
}

/** `busy` has the bindings and the pending actions. */
async function addActions(w, size) {
  ({ id: w.busyId, gadget: w.busy } = await w.alice.create(NOTES_GADGET));
  w.board = w.notes.newBoard();
  await w.busy.bind("BOARD", w.board.url);
  await many(size * 5, 1, (i) => w.busy.bind(`KV${i}`, `kv://store${i}`));
  w.stub = w.cos.connect(w.busyId);
  await w.stub.addMany(size * 95);
}

async function addAgents(w, size, ids) {
  w.agent = await agentOf(w.cos, w.alice);
  await many(size * 9, 1, (i) => w.alice.api.createAgent(`agent${i}`));
  await many(size * 90, 1, () => w.agent.control.createToken());
  for (const id of [w.id, ...ids.slice(0, size * 18)])
    await w.agent.control.introduceGadget(id, "build");
  await w.agent.give("KV", "kv://agent");
}

export async function startWorld(size) {
  const w = await startServers();
  try {
    const { cos } = w;
    const alice = person(cos, "alice");
    Object.assign(w, { alice, api: alice.api, admin: alice.api.getAdminApi() });
    const sessions = Array.from({ length: 16 }, () => person(cos, "alice").api);
    w.ids = await many(size * 990, 16, (i, lane) =>
      sessions[lane].createGadget({ title: `Gadget ${i}`, files: SMALL }),
    );
    await addGadget(w, size);
    await addActions(w, size);
    await addAgents(w, size, w.ids);
    const description = "A description. ".repeat(100);
    await many(size * 9, 1, () => w.api.openGadget(w.ids[0]).publishBlueprint({ description }));
    const accounts = await many(size * 9, 1, (i) =>
      w.api.connectAccount({ gatekeeper: "books", token: `reader${i}` }),
    );
    w.accountId = accounts[0].id;
    w.account = await w.api.openAccount(w.accountId);
    w.book = `${w.books.url}/books/first`;
    w.readers = Array.from({ length: size * 99 }, (_, i) => `user${i}`);
    w.lender = person(cos, "lender").api;
    await w.lender.connectAccount({ gatekeeper: "books", token: "lender" });
    const giver = person(cos, "giver");
    await many(size * 20, 1, () => giver.create(SMALL));
    await person(cos, "taker").api.whoami();
    fillAudit(cos, size * 10_000, (n) => ({ event: "observation", user: "bob", title: `${n}` }));
    return w;
  } catch (error) {
    await w.stop();
    throw error;
  }
}
