// What each role may call, and whose account a builder acts on.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { root, startCos } from "../support/cos.mjs";
import { person, refused, withSso } from "../support/people.mjs";

const writes = [];
const site = createServer((request, response) => {
  if (request.method !== "GET") writes.push(`${request.url} ${request.headers.authorization}`);
  response.end("ok");
});
await once(site.listen(0, "127.0.0.1"), "listening");
const host = `127.0.0.1:${site.address().port}`;
const cos = await startCos({ nginx: withSso, env: { COS_FETCH_ALLOW: host } });
after(async () => {
  site.closeAllConnections();
  site.close();
  await cos.stop();
});
const [alice, bob, carol] = ["alice", "bob", "carol"].map((name) => person(cos, name));

/** Every method of GadgetApi: the least role that has it, and arguments of the right types. */
const METHODS = {
  getMetadata: ["use"],
  getUiBundle: ["use"],
  getExportFormats: ["use"],
  appendLogs: ["use", []],
  getVerification: ["use"],
  chooseAccount: ["use", "X", "X"],
  listSources: ["use"],
  setReaders: ["use", "X", []],
  watch: ["use", () => {}],
  listPresent: ["use"],
  getTypes: ["use"],
  setTitle: ["build", "X"],
  getFiles: ["build"],
  changeFiles: ["build", {}],
  rollBack: ["build", 1],
  listVersions: ["build"],
  checkCode: ["build"],
  setFiles: ["build", { "client.js": "" }],
  beginImport: ["build"],
  getLogs: ["build"],
  publishBlueprint: ["build"],
  exportArchive: ["build"],
  listBindings: ["build"],
  bind: ["build", "X", "nonsense"],
  unbind: ["use", "X"],
  getBindingTypes: ["build", "X"],
  listActions: ["build"],
  countPendingActions: ["use"],
  approveActions: ["use", [1]],
  rejectActions: ["use", [1]],
  retryAction: ["use", 1],
  revertAction: ["use", 1],
  listRules: ["use"],
  setRule: ["use", "X", "kind", true],
  share: ["build", { user: "dave", role: "use" }],
  previewUnshare: ["build", { user: "dave" }],
  unshare: ["build", { user: "dave" }],
  createShareLink: ["build", { role: "use" }],
  listShares: ["build"],
  startAfresh: ["owner"],
  delete: ["owner"],
};

test("the table above has every method", () => {
  const source = readFileSync(`${root}/control/kernel/api/table_gadget.c`, "utf8");
  const [table] = /struct method gadget_methods\[\] = \{.*?\n\};/s.exec(source);
  const names = [...table.matchAll(/^ {4}ROW\((?:BULKY\()?"(\w+)"/gm)].map(([, name]) => name);
  assert.deepEqual(names.sort(), Object.keys(METHODS).sort());
});

test("each role has exactly its methods", async () => {
  const { id, gadget } = await alice.create();
  await gadget.share({ user: "bob", role: "build" });
  await gadget.share({ user: "carol", role: "use" });
  const ranks = ["use", "build", "owner"];
  for (const [rank, user] of [carol, bob, alice].entries()) {
    const stub = await user.api.openGadget(id);
    for (const [method, [least, ...args]] of Object.entries(METHODS)) {
      const error = await stub[method](...args).then(
        () => null,
        (thrown) => thrown,
      );
      const what = `${ranks[rank]}: ${method}: ${error}`;
      assert.equal(error?.code === "denied", rank < ranks.indexOf(least), what);
      assert.doesNotMatch(error?.message ?? "", /must be|has no method/, what);
    }
  }
});

test("only the methods that show nothing are left to someone who cannot be verified", async () => {
  const blind = [
    ...["getMetadata", "appendLogs", "getVerification", "chooseAccount", "countPendingActions"],
    ...["unbind", "rejectActions", "share", "previewUnshare", "unshare", "createShareLink"],
    ...["listShares", "listSources", "setReaders", "startAfresh", "delete"],
  ];
  const { id, gadget } = await alice.create({ "client.js": "" });
  await gadget.share({ user: "bob", role: "build" });
  await bob.api.openGadget(id).bind("HIS", "kv://his");
  await bob.api.setReaders("kv://his", ["alice"]);
  await bob.socket(`/g/${id}/rpc`).stub.invoke("HIS.get", ["key"]);
  await bob.api.setReaders("kv://his", []);
  for (const [method, [, ...args]] of Object.entries(METHODS)) {
    const error = await gadget[method](...args).then(
      () => null,
      (thrown) => thrown,
    );
    assert.equal(error?.code === "unverified", !blind.includes(method), `${method}: ${error}`);
  }
});

test("an agent's own record has only the methods for bindings, actions and verification", async () => {
  const had = [
    ...["getMetadata", "getVerification", "chooseAccount", "listRules", "setRule"],
    ...["listSources", "setReaders"],
    ...["listBindings", "bind", "unbind", "getBindingTypes", "listActions", "countPendingActions"],
    ...["approveActions", "rejectActions", "retryAction", "revertAction"],
  ];
  const record = await alice.api.openGadget((await alice.api.createAgent("helper")).id);
  for (const [method, [, ...args]] of Object.entries(METHODS)) {
    const error = await record[method](...args).then(
      () => null,
      (thrown) => thrown,
    );
    const absent = error?.message === `That is an agent, which has no ${method}().`;
    assert.equal(absent, !had.includes(method), `${method}: ${error}`);
  }
});

test("a stub keeps its role when its holder is raised; an import stops when they are lowered", async () => {
  const { id, gadget } = await alice.create();
  await gadget.share({ user: "bob", role: "use" });
  const stub = await bob.api.openGadget(id);
  await gadget.share({ user: "bob", role: "build" });
  await refused(stub.getFiles(), /does not allow getFiles/);

  const upload = await bob.api.openGadget(id).beginImport();
  await upload.write(await gadget.exportArchive());
  await gadget.share({ user: "bob", role: "use" });
  await refused(upload.finish(), { code: "denied" });
  assert.equal((await gadget.getMetadata()).version, 1);
});

test("a binding uses its maker's account, and only its maker decides", async () => {
  const { id, gadget } = await alice.create({
    "server.js": `
      import { DurableObject } from "cloudflare:workers";
      export class Gadget extends DurableObject {
        async post(name, url) { await this.env[name].fetch(url, { method: "POST", body: "x" }); }
      }`,
  });
  const url = `http://${host}`;
  const connect = (user) =>
    user.api.connectAccount({ gatekeeper: "http", url, token: `of-${user.name}` });
  const [account] = [await connect(alice), await connect(bob)];
  await gadget.share({ user: "bob", role: "build" });
  const open = (user) => user.api.openGadget(id);
  await refused(open(bob).bind("B", `${url}/b`, { account: account.id }), { code: "not-found" });
  await open(alice).bind("A", `${url}/a`);
  await open(bob).bind("B", `${url}/b`);
  const running = bob.socket(`/g/${id}/rpc`).stub;
  await running.post("A", `${url}/a`);
  await running.post("B", `${url}/b`);

  for (const [user, action, binding, only] of [
    [bob, 1, "A", /Only alice/],
    [alice, 2, "B", /Only bob/],
  ]) {
    await refused(open(user).approveActions([action]), only);
    await refused(open(user).rejectActions([action]), only);
    await refused(open(user).retryAction(action), only);
    await refused(open(user).revertAction(action), only);
    await refused(open(user).setRule(binding, "write", true), only);
  }
  assert.deepEqual(writes, []);
  await open(bob).approveActions([2]);
  await open(alice).approveActions([1]);
  assert.deepEqual(writes, ["/b Bearer of-bob", "/a Bearer of-alice"]);
});
