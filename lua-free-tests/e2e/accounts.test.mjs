// Accounts by token, and which of them a pasted URL leads to.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { startCos, writeFolder } from "../support/cos.mjs";
import { launchCosd, startCosd } from "../support/daemon.mjs";
import {
  allRecorded,
  booksManifest,
  boundGadget,
  relayGatekeepers,
  startService,
  storedAccount,
  tokenFile,
} from "../support/service.mjs";

const revoked = new Set();
let cos, main, hosted, env;

/** A token is "secret-PERSON-ANYTHING". */
const books = (root) => (request, response) => {
  const token = request.headers.authorization?.replace("Bearer ", "");
  const sub = !revoked.has(token) && /^secret-(\w+)-/.exec(token)?.[1];
  if (!request.url.startsWith(root)) response.statusCode = 404;
  else if (!sub) response.statusCode = 401;
  else if (request.url === "/shelves/good") return { resources: [{ url: "u", title: sub }] };
  else if (request.url === "/shelves/bad") return { resources: [{ url: 1 }] };
  else return { sub };
  return {};
};

before(async () => {
  [main, hosted] = await Promise.all(["/", "/api/v3/"].map((root) => startService(books(root))));
  env = {
    COS_FETCH_ALLOW: `${main.pair}, ${hosted.pair}`,
    COS_GATEKEEPERS: relayGatekeepers({
      books: booksManifest(main.url),
      pad: { signIn: "none", resources: [{ kind: "pad", url: "pad://{name}" }] },
    }),
  };
  cos = await startCos({ env });
});
after(() => Promise.all([cos, main, hosted].map((part) => part.stop())));

const connect = (user, token, ...url) =>
  cos.ctl("--as", user, "connect", "books", ...url, "--token-file", tokenFile(token));
const accounts = async (user) => JSON.parse(await cos.ctl("--as", user, "--json", "accounts"));
const apiOf = async (user) => cos.api(await cos.bearer(user)).authenticate();
const rejects = (call, pattern) => assert.rejects(async () => await call, pattern);
const reader = async (gadget, url) => JSON.parse((await gadget.read(url)).text).sub;

test("a token file works as people save it, and the same person keeps one account", async () => {
  const id = await connect("u1", "secret-one-a\n");
  for (const content of [
    "\ufeffsecret-one-b\r\n",
    Buffer.from("\ufeffsecret-one-b\r\n", "utf16le"),
  ]) {
    assert.equal(await connect("u1", content), id);
    assert.equal(main.requests.at(-1).headers.authorization, "Bearer secret-one-b");
  }
  assert.equal(
    await cos.ctl("--as", "u1", "accounts"),
    `${id}\tbooks\tconnected\t${main.url}\tone`,
  );
});

test("a bad token, site or gatekeeper is refused with the cause, and nothing is stored", async () => {
  await rejects(connect("u2", "wrong"), /refused the token \(HTTP 401\)/);
  await rejects(connect("u2", "secret-a-\nHost: b"), /one line/);
  await rejects(connect("u2", "\n"), /one line/);
  await rejects(connect("u2", "secret-a-", `${hosted.url}/wiki`), /did not answer as books does/);
  await rejects(connect("u2", "secret-a-", hosted.pair), /must start with https/);
  await rejects(cos.ctl("--as", "u2", "connect", "books"), /needs a token/);
  await rejects(cos.ctl("--as", "u2", "connect", "nope"), /no gatekeeper called "nope"/);
  await rejects(cos.ctl("connect", "books", "--token-file", "/"), /cannot read the token file/);
  assert.deepEqual(await accounts("u2"), []);
});

test("a self-hosted site is found from either address, and gets only its own token", async () => {
  const id = await connect("u3", "secret-inside-", `${hosted.url}/`);
  assert.equal(await connect("u3", "secret-inside-", `${hosted.url}/api/v3`), id);
  await rejects(boundGadget(cos, "u3", `${main.url}/books/a`), /Connect an account with books/);
  await connect("u3", "secret-outside-");
  const gadget = await boundGadget(cos, "u3", ` ${hosted.url}/books/a.git/?tab=1#top `);
  assert.equal(await reader(gadget, `${hosted.url}/api/v3/books/a`), "inside");
  await rejects(gadget.read(`${hosted.url}/api/v3/books/b`), /not a declared read/);
  await rejects(gadget.read(`${main.url}/books/a`), /not a declared read/);
  await rejects(boundGadget(cos, "u3", `${hosted.url}/settings`), /not a resource of books/);
});

test("with two accounts at a site the user chooses, and only among their own", async () => {
  const url = `${main.url}/books/a`;
  await connect("u4", "secret-work-");
  const home = await connect("u4", "secret-home-");
  await rejects(boundGadget(cos, "u4", url), /several accounts/);
  assert.equal(await reader(await boundGadget(cos, "u4", url, "--account", home), url), "home");
  await rejects(boundGadget(cos, "bob", url, "--account", home), /no such account/);
  await rejects(cos.ctl("--as", "bob", "disconnect", home), /no such account/);
  await rejects(cos.ctl("disconnect", home), /no such account/);
});

test("a gatekeeper that needs no sign-in binds at once, under either spelling", async () => {
  for (const url of ["pad:my notes", "pad://my%20notes/"]) {
    const { id } = await boundGadget(cos, "u5", url);
    const [{ title }] = JSON.parse(await cos.ctl("--json", "bindings", id));
    const resource = { kind: "pad", url: "pad://my%20notes", params: { name: "my notes" } };
    assert.deepEqual(JSON.parse(title), resource);
  }
  await rejects(boundGadget(cos, "u5", "ftp://a"), /No gatekeeper takes/);
});

test("a confirmed 401 expires the account, and reconnecting keeps its bindings", async () => {
  const url = `${main.url}/books/expiry`;
  const id = await connect("u6", "secret-six-old");
  const gadget = await boundGadget(cos, "u6", url);
  revoked.add("secret-six-old");
  await rejects(gadget.read(url), /has expired; reconnect/);
  assert.equal((await accounts("u6"))[0].state, "expired");
  assert.equal((await gadget.write(url, "x")).state, "failed");
  assert.equal(main.sent("/books/expiry").length, 1);

  const account = (await apiOf("u6")).openAccount(id);
  await rejects(
    account.reconnect({ token: "secret-other-" }),
    /is other's, but the account is six's/,
  );
  assert.equal((await account.reconnect({ token: "secret-six-new" })).state, "connected");
  assert.equal(await reader(gadget, url), "six");

  await cos.ctl("--as", "u6", "disconnect", id);
  await rejects(account.getMetadata(), { code: "not-found" });
  await connect("u6", "secret-six-again");
  await rejects(gadget.read(url), /disconnected/);
});

test("an account lists resources, with only its own reads", async () => {
  const api = await apiOf("u7");
  const { id } = await api.connectAccount({ gatekeeper: "books", token: "secret-seven-" });
  const account = api.openAccount(id);
  assert.deepEqual(await account.listResources({ query: "/shelves/good" }), {
    resources: [{ url: "u", title: "seven" }],
    cursor: null,
  });
  await rejects(account.listResources({ query: "/shelves/bad" }), /url must be a string/);
  await rejects(account.listResources({ query: "/books/a" }), /not a declared read/);
  assert.equal(await account.getPicker(), "pick()");
  const { gatekeepers } = await api.listGatekeepers();
  const { site, token, oauth } = gatekeepers.find(({ name }) => name === "books");
  assert.deepEqual({ site, token, oauth }, { site: main.url, token: true, oauth: false });

  const bearer = await cos.ctl("token", "u7", "--agent", "bot");
  const agent = cos.api({ Authorization: `Bearer ${bearer}` }).authenticate();
  const denied = { code: "denied" };
  await rejects(agent.listAccounts(), denied);
  await rejects(agent.openAccount(id), denied);
  await rejects(agent.connectAccount({ gatekeeper: "books", token: "secret-seven-" }), denied);
});

test("a credential opens only for its own account and site, under its own key", async () => {
  const url = `${main.url}/books/sealed`;
  const [mine, theirs] = [
    await connect("u8", "secret-mine-"),
    await connect("u9", "secret-theirs-"),
  ];
  const gadget = await boundGadget(cos, "u8", url);
  const [key, record] = await storedAccount(cos, mine);
  const [, other] = await storedAccount(cos, theirs);
  const flipped = record.secret.slice(0, 30) + (record.secret[30] === "A" ? "B" : "A");
  const changes = [
    { secret: other.secret },
    { secret: flipped + record.secret.slice(31) },
    { api: hosted.url },
  ];
  for (const change of changes) {
    await cos.redis("hset", key, mine, JSON.stringify({ ...record, ...change }));
    await rejects(gadget.read(url), /cannot be decrypted/);
  }
  await cos.redis("hset", key, mine, JSON.stringify(record));

  const node = { ...env, COS_REDIS: `unix:${cos.redisSocket}` };
  const rekeyed = await startCosd({ ...node, COS_SECRET_KEY: "k".repeat(32) });
  await rejects(
    (await boundGadget(rekeyed, "u8", url)).read(url),
    /books account of u8 .*COS_SECRET_KEY.*reconnect=/,
  );
  await rekeyed.stop();
  const keyless = await startCosd(node);
  const file = tokenFile("secret-x-");
  await rejects(keyless.ctl("connect", "books", "--token-file", file), /sets COS_SECRET_KEY/);
  await keyless.stop();
  assert.equal(main.sent("/books/sealed").length, 0);

  await cos.restart();
  assert.equal(await reader(gadget, url), "mine");
  assert.equal(statSync(join(cos.data, "secret.key")).mode & 0o777, 0o600);
});

test("no token reaches Redis, a log or an API result", async () => {
  const shown = await connect("u10", "secret-ten-", "--json");
  const recorded = allRecorded(cos) + shown + JSON.stringify(await accounts("u10"));
  assert.match(recorded, /"identity":"ten","site"/);
  assert.doesNotMatch(recorded, /secret-\w+-/);
  assert.doesNotMatch(shown, /secret/);
});

test("a bad setting or gatekeeper stops cosd, with its name and the cause", async () => {
  const folder = (files) => ({ COS_GATEKEEPERS: writeFolder("bad", files) });
  const oauth = { authorizeUrl: "{site}/a", tokenUrl: "{site}/t" };
  const cases = [
    [{ COS_SECRET_KEY: "short" }, /COS_SECRET_KEY must be at least 32/],
    [{ COS_FETCH_ALLOW: "a:1,b" }, /COS_FETCH_ALLOW.*'b'/],
    [{ COS_FETCH_CA: "/absent" }, /COS_FETCH_CA.*No such file/],
    [{ COS_GATEKEEPERS: "/absent" }, /COS_GATEKEEPERS.*No such file/],
    [folder({ "a.js": "export {}" }), /a\.js: The manifest must be in the file/],
    [folder({ "My Notes.js": "" }), /My Notes\.js: A gatekeeper's name/],
    [
      {
        COS_GATEKEEPERS: relayGatekeepers({
          a: { ...booksManifest(main.url), oauth: { ...oauth, revokeStyle: "mine" } },
        }),
      },
      /must have a revokeStyle/,
    ],
    [{ ...env, COS_OAUTH_PAD_CLIENT_ID: "a" }, /COS_OAUTH_PAD_CLIENT_ID .* without OAuth/],
    [
      {
        COS_GATEKEEPERS: relayGatekeepers({ "my-books": { ...booksManifest(main.url), oauth } }),
        COS_OAUTH_MY_BOOKS_CLIENT_ID: "a",
        COS_OAUTH_MY_BOOKS_TOKEN_URL: "token",
      },
      /COS_OAUTH_MY_BOOKS_TOKEN_URL is wrong/,
    ],
  ];
  for (const [settings, message] of cases) {
    const cosd = launchCosd({ COS_REDIS: `unix:${cos.redisSocket}`, ...settings });
    assert.equal(await cosd.exited, 1);
    assert.match(cosd.log(), message);
  }
});
