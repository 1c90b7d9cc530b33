// What a 401 does to an account, what is revoked when one is disconnected, and what comes back.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { after, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { agentOf } from "../support/agents.mjs";
import { startCos, until } from "../support/cos.mjs";
import { startCosd } from "../support/daemon.mjs";
import { person, refused, withSso } from "../support/people.mjs";
import {
  allRecorded,
  booksManifest,
  boundGadget,
  relayGatekeepers,
  startService,
  tokenFile,
} from "../support/service.mjs";

const CLIENT = { id: "cos.app", secret: "client-secret" };
/** A token is "secret-PERSON-ANYTHING", and works until it is here. */
const ended = new Set();
const personOf = (token) => !ended.has(token) && /^secret-(\w+)-/.exec(token)?.[1];
/** By path, what answers in the service's place. It may return nothing, to let the request by. */
let intercept;
let serial = 0;
let lifetime;

function issue(response, { code, refresh_token }) {
  const name = code ?? personOf(refresh_token);
  if (!name) return answer(response, 400, { error: "invalid_grant" });
  ended.add(refresh_token);
  const [access, refresh] = ["a", "r"].map((kind) => `secret-${name}-${kind}${++serial}`);
  return { access_token: access, refresh_token: refresh, expires_in: lifetime };
}

function answer(response, status, body = {}) {
  response.statusCode = status;
  return body;
}

/** It stands in for each vendor, and for its provider. A code is the name of who signs in. */
const service = await startService(async (request, response) => {
  const { url, body, headers } = request;
  const instead = await intercept[url]?.(response);
  if (instead) return instead;
  await sleep(5 + Math.random() * 20);
  const form = Object.fromEntries(new URLSearchParams(body));
  if (url === `/api/v3/applications/${CLIENT.id}/token` && request.method === "DELETE") {
    if (headers.authorization !== `Basic ${btoa(`${CLIENT.id}:${CLIENT.secret}`)}`)
      return answer(response, 401);
    const token = JSON.parse(body).access_token;
    return personOf(token) ? ended.add(token) && answer(response, 204) : answer(response, 404);
  }
  if (/token$/.test(url)) return issue(response, form);
  if (/revoke$/.test(url)) {
    if (!personOf(form.token)) return answer(response, 400, { error: "invalid_token" });
    return ended.add(form.token) && {};
  }
  const sub = personOf(headers.authorization?.replace("Bearer ", ""));
  if (!sub || url.includes("/locked")) return answer(response, 401, { got: headers.authorization });
  return { sub, login: sub, email: sub, data: { viewer: { url: sub } } };
});
const site = service.url;
const book = `${site}/books/a`;
const oauth = { authorizeUrl: "{site}/a", tokenUrl: "{site}/token", revokeUrl: "{api}/revoke" };
const books = {
  ...booksManifest(site),
  oauth,
  observers: "account",
  actionKinds: [{ tag: "note", label: "Note" }],
};
const env = {
  COS_FETCH_ALLOW: service.pair,
  COS_SECRET_KEY: "0123456789abcdef".repeat(4),
  COS_GATEKEEPERS: relayGatekeepers({
    books,
    shared: books,
    twin: books,
    nameless: { ...books, identity: undefined },
    // As with Google, its provider is at an address of its own.
    moved: { ...books, oauth: { ...oauth, revokeUrl: `${site}/vendor/revoke` } },
    quiet: books,
  }),
  COS_OAUTH_GITHUB_SITE: site,
  COS_OAUTH_LINEAR_SITE: site,
  COS_OAUTH_GOOGLE_SITE: site,
  COS_OAUTH_GOOGLE_AUTHORIZE_URL: `${site}/google/a`,
  COS_OAUTH_GOOGLE_TOKEN_URL: `${site}/google/token`,
  COS_OAUTH_GOOGLE_REVOKE_URL: `${site}/google/revoke`,
  COS_OAUTH_MOVED_TOKEN_URL: `${site}/other/token`,
  COS_OAUTH_QUIET_REVOKE_URL: "off",
};
for (const name of "BOOKS SHARED TWIN NAMELESS MOVED QUIET GITHUB GOOGLE LINEAR".split(" ")) {
  env[`COS_OAUTH_${name}_CLIENT_ID`] = CLIENT.id;
  env[`COS_OAUTH_${name}_CLIENT_SECRET`] = CLIENT.secret;
}
appendFileSync(
  `${env.COS_GATEKEEPERS}/shared.js`,
  `Gatekeeper.prototype.addObserver = async function (id, verifier) {
    for (const each of [this.ctx, verifier]) if (!(await each.fetch("${book}")).ok) throw new Error("No.");
  };`,
);
const cos = await startCos({ env, nginx: withSso });
after(() => Promise.all([cos.stop(), service.stop()]));
beforeEach(() => {
  intercept = {};
  lifetime = undefined;
  service.requests.length = 0;
});

const count = (path) => service.sent(path).length;
const lastToken = () => service.requests.at(-1).headers.authorization.slice("Bearer ".length);
const stateOf = async (user) => (await user.api.listAccounts()).accounts[0].state;
const goneOf = async (user) => (await user.api.listDisconnectedAccounts()).accounts;
const disconnect = async (user, { id }) => await user.api.openAccount(id).disconnect();
const connect = async (user, token, gatekeeper = "books") =>
  await user.api.connectAccount({ gatekeeper, url: site, token: `secret-${token}` });
const bind = (user, vendor = "books") => boundGadget(cos, user.name, book, "--vendor", vendor);
const reader = async (gadget) => JSON.parse((await gadget.read(book)).text).sub;

async function signIn(user, gatekeeper = "books", code = user.name) {
  const post = (path, body, more) =>
    fetch(user.base + path, { method: "POST", body, headers: { ...user.headers, ...more } });
  const start = await post("/oauth/start", JSON.stringify({ gatekeeper }));
  const state = new URL((await start.json()).url).searchParams.get("state");
  const Cookie = start.headers.get("set-cookie").split(";")[0];
  return await (await post("/oauth/finish", `state=${state}&code=${code}`, { Cookie })).json();
}

/** Holds the answers at `path` until the function that it returns is called. */
function hold(path) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  intercept[path] = () => held;
  return release;
}

/** A gadget that calls env.B as it is told to, many at once if need be. */
const CALLER = {
  "client.js": "",
  "server.js": `
    import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      hanging() {}
      read(urls) { return Promise.all(urls.map(async (url) => (await this.env.B.read(url)).status)); }
      async fetchText(url) {
        const reply = await this.env.B.fetch(url);
        return reply.status + " " + await reply.text();
      }
    }`,
};

async function caller(user, url, options) {
  const { id, gadget } = await user.create(CALLER);
  await gadget.bind("B", url, options);
  return { id, gadget, stub: (await user.join(id)).stub };
}

test("a 401 from one path is passed on, for a read or a write, and expires nothing", async () => {
  for (const [name, begin] of [
    ["pasted", (user) => connect(user, "pasted-1")],
    ["signed", signIn],
  ]) {
    const user = person(cos, name);
    await begin(user);
    const gadget = await bind(user);
    const { status, text } = await gadget.read(`${book}/locked`);
    assert.equal(status, 401);
    assert.match(text, /"Bearer \*+"/);
    await gadget.write(`${book}/locked/${name}`, "x");
    assert.equal(count(`/books/a/locked/${name}`), 1);
    assert.deepEqual([await stateOf(user), await reader(gadget)], ["connected", name]);
  }
  assert.equal(count("/token"), 1);
});

test("confirmations are joined and few, and a loop does not hide a token's end", async () => {
  const user = person(cos, "looper");
  const { id } = await connect(user, "looper-1");
  const { stub } = await caller(user, book, { gatekeeper: "books" });
  const began = Date.now();
  const release = hold("/me");
  const crowd = stub.read(Array(8).fill(`${book}/locked`)).then((all) => all);
  await until(() => count("/books/a/locked") === 8 && count("/me") > 1);
  await stub.read([book]);
  assert.equal(count("/me"), 2);
  release();
  assert.deepEqual(await crowd, Array(8).fill(401));
  for (let i = 0; i < 15; i++) assert.deepEqual(await stub.read([`${book}/locked`]), [401]);
  ended.add("secret-looper-1");
  const words = `The books account of looper has expired; reconnecting it is up to looper, at ${cos.origin}/connectors?reconnect=${id}`;
  await refused(stub.read([book]), { message: words, code: "denied" });

  await connect(user, "looper-2");
  const before = count("/me");
  for (let i = 0; i < 30; i++) await stub.read([`${book}/locked/${i}`]);
  assert.ok(count("/me") - before <= 4 * Math.ceil((Date.now() - began) / 10_000));
});

test("an identity URL that is down or slow expires nothing; a write's 401 is confirmed too", async () => {
  const user = person(cos, "patient");
  await connect(user, "patient-1");
  const gadget = await bind(user);
  ended.add("secret-patient-1");
  intercept["/me"] = (response) => answer(response, 503);
  assert.equal((await gadget.read(book)).status, 401);
  const release = hold("/me");
  assert.equal((await gadget.read(book)).status, 401);
  assert.equal(await stateOf(user), "connected");
  release();
  assert.match((await gadget.write(book, "x")).error, /account of patient has expired/);
  assert.equal(await stateOf(user), "expired");
});

test("with no identity URL a 401 is passed on, and causes one refresh at most", async () => {
  const user = person(cos, "nameless");
  await connect(user, "web-1", "http");
  const { stub } = await caller(user, book, { gatekeeper: "http" });
  assert.match(await stub.fetchText(`${book}/locked`), /^401 {"got":"Bearer \*+"}/);
  assert.equal(await stateOf(user), "connected");

  await signIn(user, "nameless");
  const gadget = await bind(user, "nameless");
  await gadget.read(book);
  ended.add(lastToken());
  assert.equal(await reader(gadget), "nameless");
  for (let i = 0; i < 3; i++) assert.equal((await gadget.read(`${book}/locked`)).status, 401);
  assert.equal(count("/token"), 2);
});

test("a new token that the identity URL refuses too ends the refreshing", async () => {
  const user = person(cos, "barred");
  await signIn(user);
  const gadget = await bind(user);
  intercept["/me"] = (response) => answer(response, 401);
  await refused(gadget.read(`${book}/locked`), /has expired/);
  assert.equal(count("/token"), 2);
});

test("a suspended user's token verifies others as it is, and is not refreshed", async () => {
  const [holder, owner, guest, late] = ["holder", "owner", "guest", "last"].map((name) =>
    person(cos, name),
  );
  const { id, gadget } = await owner.create(CALLER);
  for (const user of [owner, guest, late]) await connect(user, `${user.name}-1`, "shared");
  for (const { name } of [holder, guest, late]) await gadget.share({ user: name, role: "build" });
  lifetime = 0.001;
  await signIn(holder, "shared");
  await holder.api.openGadget(id).bind("B", book, { gatekeeper: "shared" });
  await (await holder.join(id)).stub.read([book]);

  await cos.ctl("admin", "suspend", "holder");
  service.requests.length = 0;
  assert.equal(await guest.status(id), 200);
  const used = service.requests.map(({ headers }) => headers.authorization?.slice(7));
  ended.add(used.find((token) => personOf(token) === "holder"));
  assert.equal(await late.status(id), 403);
  assert.equal(count("/token"), 0);

  await cos.ctl("admin", "restore", "holder");
  assert.deepEqual(await (await person(cos, "holder").join(id)).stub.read([book]), [200]);
});

test("connecting again offers to bring back bindings, rules and waiting actions", async (t) => {
  const [user, host] = [person(cos, "returner"), person(cos, "host")];
  const old = await connect(user, "ret-1");
  const gadget = await bind(user);
  await cos.ctl("--as", "returner", "rules", gadget.id, "B", "note", "on");
  const args = JSON.stringify([`${book}/waited`, "x"]);
  const action = await cos.ctl("--as", "returner", "call", gadget.id, "invoke", '"B.write"', args);
  const agent = await agentOf(cos, user, "helper");
  await agent.give("B", book, { gatekeeper: "books" });
  const past = await bind(user);
  await past.read(book);
  await user.api.openGadget(past.id).unbind("B");
  await user.create();
  const lost = await host.create();
  await lost.gadget.share({ user: "returner", role: "build" });
  await user.api.openGadget(lost.id).bind("B", book, { gatekeeper: "books" });
  await cos.ctl("--as", "host", "unshare", lost.id, "returner");

  await disconnect(user, old);
  const words = `The books account of returner has been disconnected; connecting it again is up to returner, at ${cos.origin}/connectors?reconnect=${old.id}`;
  await refused(gadget.read(book), (error) => error.message.includes(words));
  assert.equal(await agent.failure(`await env.B.read("${book}");`), words);
  assert.doesNotMatch(
    await cos.redis("hvals", await cos.redis("keys", "*:disconnected")),
    /secret/,
  );

  const stranger = await connect(user, "stranger-1");
  assert.equal((await goneOf(user))[0].successor, null);
  await refused(user.api.restoreAccount(old.id), /First connect an account at .* as ret again/);
  await disconnect(user, stranger);
  await connect(host, "ret-2");
  for (const method of ["restoreAccount", "forgetAccount", "listAccountUses"]) {
    await refused(host.api[method](old.id), { code: "not-found" });
    await refused(agent.api[method](old.id), { code: "denied" });
  }

  const file = tokenFile("secret-ret-3");
  const told = await cos.tryCtl(["--as", "returner", "connect", "books", "--token-file", file]);
  const fresh = told.stdout.trim();
  assert.match(told.stderr, new RegExp(`account restore ${old.id}.*agent ${agent.id} helper`, "s"));
  assert.doesNotMatch(told.stderr, /all that is known/);
  await refused(gadget.read(book), /disconnected/);
  const since = await bind(user);

  await cos.restart();
  const again = person(cos, "returner");
  assert.match((await cos.tryCtl(["--as", "returner", "accounts"])).stderr, /account restore/);
  const uses = JSON.parse(await cos.ctl("--as", "returner", "--json", "account", "uses", old.id));
  assert.deepEqual(
    uses.map((use) => [use.id, use.agent, use.bindings, use.rules, use.waiting]),
    [
      [past.id, false, [], 0, 0],
      [gadget.id, false, ["B"], 1, 1],
      [agent.id, true, ["B"], 0, 0],
    ],
  );

  const node = await startCosd({ ...env, COS_REDIS: `unix:${cos.redisSocket}` });
  t.after(() => node.stop());
  await refused(gadget.read(book), /disconnected/);
  assert.equal(await node.ctl("--as", "returner", "account", "restore", old.id), old.id);
  assert.deepEqual([await reader(gadget), await reader(since)], ["ret", "ret"]);
  assert.equal(lastToken(), "secret-ret-3");
  assert.equal(count("/books/a/waited"), 0);
  await cos.ctl("--as", "returner", "approve", gadget.id, action);
  assert.equal(count("/books/a/waited"), 1);
  const { accounts } = await again.api.listAccounts();
  assert.deepEqual(
    accounts.map(({ id, otherIds }) => [id, otherIds]),
    [[old.id, [fresh]]],
  );
  await boundGadget(cos, "returner", book, "--account", fresh);

  // Both its ids go with it, and come back with it.
  await cos.ctl("--as", "returner", "disconnect", fresh);
  for (const each of [gadget, since]) await refused(each.read(book), /disconnected/);
  await connect(again, "ret-4");
  await again.api.restoreAccount(fresh);
  assert.deepEqual([await reader(gadget), await reader(since)], ["ret", "ret"]);
});

test("an http account comes back for a source with no binding, so that others can be verified", async () => {
  const [owner, guest] = [person(cos, "webber"), person(cos, "visitor")];
  const old = await connect(owner, "same-1", "http");
  const { id, gadget, stub } = await caller(owner, book, { gatekeeper: "http" });
  await stub.fetchText(book);
  await gadget.unbind("B");
  await disconnect(owner, old);
  await connect(guest, "same-2", "http");
  await gadget.share({ user: "visitor", role: "use" });
  assert.equal(await guest.status(id), 403);

  const file = tokenFile("secret-same-3");
  const { stderr } = await cos.tryCtl([
    "--as",
    "webber",
    "connect",
    "http",
    site,
    "--token-file",
    file,
  ]);
  assert.match(stderr, /the site is all that is known/);
  await owner.api.restoreAccount(old.id);
  await until(async () => (await guest.status(id)) === 200);
});

test("an observer's choice of account comes back, under either of its ids", async () => {
  const [owner, guest] = [person(cos, "lender"), person(cos, "chooser")];
  await connect(owner, "lender-1", "shared");
  await connect(guest, "home-1", "shared");
  const old = await connect(guest, "work-1", "shared");
  async function choose(account) {
    const { id, gadget, stub } = await caller(owner, book, { gatekeeper: "shared" });
    await stub.read([book]);
    await gadget.share({ user: "chooser", role: "use" });
    const theirs = guest.api.openGadget(id);
    await theirs.chooseAccount((await theirs.getVerification())[0].source, account.id);
    return theirs;
  }
  const before = await choose(old);
  await disconnect(guest, old);
  const since = await choose(await connect(guest, "work-2", "shared"));
  await guest.api.restoreAccount(old.id);
  for (const gadget of [before, since]) {
    const [{ state, account }] = await gadget.getVerification();
    assert.deepEqual([state, account], ["verified", old.id]);
  }
});

test("a refresh that is under way survives a restoration", async () => {
  const user = person(cos, "racer");
  const old = await connect(user, "racer-1");
  await disconnect(user, old);
  lifetime = 0.001;
  await signIn(user);
  const gadget = await bind(user);
  const release = hold("/token");
  const read = reader(gadget);
  await until(() => count("/token") === 2);
  await user.api.restoreAccount(old.id);
  release();
  assert.equal(await read, "racer");
  assert.equal(await reader(gadget), "racer");
});

test("only the latest 100 are remembered, and one that is forgotten stays off", async () => {
  const user = person(cos, "churner");
  const ids = [];
  for (let i = 0; i < 101; i++) {
    ids.push((await disconnect(user, await connect(user, "c-1", "http"))).id);
  }
  const kept = (await goneOf(user)).map(({ id }) => id);
  assert.deepEqual([kept.length, kept[0], kept.includes(ids[0])], [100, ids[100], false]);
  await connect(user, "c-1", "http");
  await cos.ctl("--as", "churner", "account", "forget", ids[100]);
  await refused(user.api.restoreAccount(ids[100]), { code: "not-found" });
});

test("each vendor's sign-in is revoked in its own way", async () => {
  const user = person(cos, "leaver");
  for (const [vendor, path, requests] of [
    ["github", `/api/v3/applications/${CLIENT.id}/token`, 1],
    ["google", "/google/revoke", 2],
    ["linear", "/oauth/revoke", 2],
  ]) {
    const account = await signIn(user, vendor);
    const token = lastToken();
    const { revocation, advice } = await disconnect(user, account);
    assert.deepEqual([revocation, count(path), ended.has(token)], ["revoked", requests, true]);
    assert.match(advice, /^(GitHub|Google Docs|Linear) has revoked/);
  }
  assert.match(
    service.sent("/oauth/revoke")[0].body,
    /^token=secret-leaver-r\d+&token_type_hint=refresh_token/,
  );

  // GitHub does not know a token that has run out.
  lifetime = 0.001;
  const idle = await signIn(user, "github");
  ended.add(lastToken());
  assert.equal((await disconnect(user, idle)).revocation, "revoked");
});

test("a pasted token, a shared grant and another provider's token are not revoked", async () => {
  const user = person(cos, "careful");
  const outcome = async (account) => (await disconnect(user, account)).revocation;
  const { id } = await connect(user, "careful-1");
  assert.match(
    (await cos.tryCtl(["--as", "careful", "disconnect", id])).stderr,
    /delete it in your/,
  );
  assert.equal(await outcome(await signIn(user, "moved")), "unsupported");
  assert.equal(await outcome(await signIn(user, "quiet")), "unsupported");
  const [first, second] = [await signIn(user), await signIn(user, "twin")];
  await signIn(user, "books", "other");
  assert.equal(await outcome(first), "shared");
  assert.equal(service.requests.filter(({ url }) => url.includes("revoke")).length, 0);
  assert.equal(await outcome(second), "revoked");
});

test("a provider that fails or is slow does not stop a disconnection, and that is told", async () => {
  const user = person(cos, "hasty");
  intercept["/revoke"] = (response) => answer(response, 503);
  const failed = await disconnect(user, await signIn(user));
  assert.match(failed.advice, /has not confirmed .* remove this server's access/);

  const release = hold("/revoke");
  assert.equal((await disconnect(user, await signIn(user))).revocation, "unconfirmed");
  assert.deepEqual((await user.api.listAccounts()).accounts, []);
  release();
  await until(async () => (await goneOf(user))[0].revocation === "revoked");
  assert.equal((await goneOf(user))[1].revocation, "unconfirmed");
});

test("tokens that a refresh gets after the disconnection are revoked too", async () => {
  const user = person(cos, "late");
  lifetime = 0.001;
  const account = await signIn(user);
  const gadget = await bind(user);
  const release = hold("/token");
  const read = refused(gadget.read(book), /disconnected/);
  await until(() => count("/token") === 2);
  assert.equal((await disconnect(user, account)).revocation, "unconfirmed");
  release({ access_token: "secret-late-access", refresh_token: "secret-late-refresh" });
  await read;
  await until(() => ended.has("secret-late-access") && ended.has("secret-late-refresh"));
  assert.doesNotMatch(allRecorded(cos), /secret-\w+-|client-secret/);
});
