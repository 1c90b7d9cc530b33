// OAuth against oidc-provider, which checks PKCE and ends a grant whose refresh token is used twice.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, beforeEach, test } from "node:test";
import Provider from "oidc-provider";
import { freePort, startCos, until } from "../support/cos.mjs";
import { startCosd } from "../support/daemon.mjs";
import {
  allRecorded,
  booksManifest,
  boundGadget,
  relayGatekeepers,
  startService,
  storedAccount,
} from "../support/service.mjs";

const CLIENT_SECRET = "client secret&1";
const secrets = [CLIENT_SECRET];
let cos, provider, server, service, issuer, env, book;
/** What the next tokens are like, and what has happened since the test began. */
let peer;

beforeEach(() => {
  peer = { refreshes: 0, edit: () => {}, intercept: async () => {} };
});

function createProvider(origin) {
  const created = new Provider(issuer, {
    clients: [
      {
        client_id: "cos",
        client_secret: CLIENT_SECRET,
        redirect_uris: [`${origin}/oauth/callback`],
        grant_types: ["authorization_code", "refresh_token"],
        token_endpoint_auth_method: "client_secret_post",
      },
    ],
    pkce: { required: () => true },
    features: { revocation: { enabled: true } },
    rotateRefreshToken: true,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  });
  created.use(async (ctx, next) => {
    if (ctx.path !== "/token") return await next();
    await peer.intercept(ctx);
    if (ctx.body) return;
    await next();
    const { grant_type: type, code_verifier: verifier } = ctx.oidc.params;
    peer.refreshes += type === "refresh_token";
    peer.token = ctx.body.access_token;
    secrets.push(...[peer.token, ctx.body.refresh_token, verifier].filter(Boolean));
    peer.edit(ctx.body, type);
  });
  return created;
}

before(async () => {
  server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  issuer = `http://127.0.0.1:${server.address().port}`;
  service = await startService(async (request, response) => {
    const token = await provider.AccessToken.find(request.headers.authorization.slice(7));
    if (!token || request.url.endsWith("/never")) response.statusCode = 401;
    return { sub: token?.accountId };
  });
  book = `${service.url}/books/a`;
  const oauth = {
    authorizeUrl: `${issuer}/auth`,
    tokenUrl: "{site}/overridden",
    revokeUrl: `${issuer}/elsewhere`,
    scopes: ["openid", "offline_access"],
    params: { prompt: "consent" },
  };
  env = {
    COS_GATEKEEPERS: relayGatekeepers({ books: { ...booksManifest(service.url), oauth } }),
    COS_FETCH_ALLOW: `${service.pair},${new URL(issuer).host}`,
    COS_SECRET_KEY: "0123456789abcdef".repeat(4),
    COS_OAUTH_BOOKS_CLIENT_ID: "cos",
    COS_OAUTH_BOOKS_CLIENT_SECRET: CLIENT_SECRET,
    COS_OAUTH_BOOKS_TOKEN_URL: `${issuer}/token`,
    COS_OAUTH_BOOKS_REVOKE_URL: `${issuer}/token/revocation`,
  };
  const port = await freePort();
  provider = createProvider(`http://127.0.0.1:${port}`);
  server.on("request", provider.callback());
  cos = await startCos({ env, port });
});
after(async () => {
  server.close().closeAllConnections();
  await Promise.all([cos.stop(), service.stop()]);
});

const cookiesOf = (reply) => reply.headers.getSetCookie().map((line) => line.split(";")[0]);

async function post(path, headers, body) {
  const reply = await fetch(cos.origin + path, { method: "POST", headers, body });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`${reply.status} ${text}`);
  return { value: JSON.parse(text), cookie: cookiesOf(reply)[0] };
}

/** Goes through the provider's own pages, and resolves to the query that it comes back with. */
async function authorize(start, login) {
  const jar = new Map();
  let url = start;
  let body;
  while (url.startsWith(issuer)) {
    const headers = { Cookie: [...jar.values()].join("; ") };
    const reply = await fetch(url, {
      method: body ? "POST" : "GET",
      body,
      headers,
      redirect: "manual",
    });
    for (const cookie of cookiesOf(reply)) jar.set(cookie.split("=")[0], cookie);
    const page = await reply.text();
    assert.ok(reply.status < 400, page);
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    body = prompt && new URLSearchParams({ prompt, login, password: "any" });
    url = new URL(reply.headers.get("location") ?? url, url).href;
  }
  assert.ok(url.startsWith(`${cos.origin}/oauth/callback?`), url);
  return new URL(url).search;
}

async function begin(user, { login = user, account, cookie } = {}) {
  const bearer = await cos.bearer(user);
  const options = JSON.stringify({ gatekeeper: "books", account });
  const started = await post("/oauth/start", { ...bearer, Cookie: cookie ?? "" }, options);
  const headers = { ...bearer, Cookie: started.cookie };
  const query = await authorize(started.value.url, login);
  const finish = async (overrides, body = query) =>
    (await post("/oauth/finish", { ...headers, ...overrides }, body)).value;
  return { query, finish, cookie: started.cookie };
}

/** Connects, and binds a gadget. With `stale`, cosd is told that the token has next to no life. */
async function connect(user, { stale } = {}) {
  if (stale) peer.edit = (body, type) => type !== "refresh_token" && (body.expires_in = 0.001);
  const { id } = await (await begin(user)).finish();
  const gadget = await boundGadget(cos, user, book);
  return {
    ...gadget,
    account: id,
    who: async () => JSON.parse((await gadget.read(book)).text).sub,
  };
}

const stateOf = async (user) =>
  JSON.parse(await cos.ctl("--as", user, "--json", "accounts"))[0].state;
const endToken = async () => (await provider.AccessToken.find(peer.token)).destroy();
const reply = (status, body) => (ctx) => Object.assign(ctx, { body, status });

/** Holds the provider's answers until the function that it returns is called. */
function holdRefreshes() {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  peer.waiting = 0;
  peer.intercept = () => ++peer.waiting && held;
  return release;
}

test("a flow is good once, for the user and the browser that began it", async () => {
  const flow = await begin("u1");
  const refused = /403 .*Start it again/s;
  await assert.rejects(flow.finish({ Cookie: "" }), refused);
  await assert.rejects(flow.finish({ Cookie: (await begin("u1")).cookie }), refused);
  await assert.rejects(flow.finish(await cos.bearer("bob")), refused);
  await assert.rejects(flow.finish({}, flow.query.replace("state=", "state=0")), refused);
  await assert.rejects(flow.finish({ Authorization: "" }), /401/);
  assert.equal((await fetch(`${cos.origin}/oauth/callback${flow.query}`)).status, 200);
  assert.equal(peer.token, undefined);

  const tab = await begin("u1", { cookie: flow.cookie });
  assert.equal(tab.cookie, flow.cookie);
  const results = await Promise.allSettled([flow.finish(), flow.finish(), flow.finish()]);
  const accounts = results.filter(({ value }) => value).map(({ value }) => value);
  assert.deepEqual(
    accounts.map(({ identity, method, state }) => [identity, method, state]),
    [["u1", "oauth", "connected"]],
  );
  assert.equal(results.filter(({ reason }) => refused.test(reason?.message)).length, 2);
  assert.equal((await tab.finish()).id, accounts[0].id);
});

test("a flow expires, and a code from another flow fails PKCE", async () => {
  const [mine, other] = [await begin("u2"), await begin("u2")];
  const swapped = new URLSearchParams(mine.query);
  swapped.set("code", new URLSearchParams(other.query).get("code"));
  await assert.rejects(mine.finish({}, swapped), /refused to issue a token \(invalid_grant\)/);

  const late = await begin("u2");
  for (const key of (await cos.redis("keys", "*:flows")).split("\n")) {
    const flow = JSON.parse(await cos.redis("lindex", key, "-1"));
    assert.ok(flow.expires <= Date.now() + 600_000 && Number(await cos.redis("pttl", key)) > 0);
    await cos.redis("lset", key, "-1", JSON.stringify({ ...flow, expires: Date.now() }));
  }
  await assert.rejects(late.finish(), /Start it again/);
});

test("refusals are explained, also one that comes as HTTP 200", async () => {
  const denied = await begin("u3");
  const query = denied.query.replace(/code=[^&]+/, "error=access_denied");
  await assert.rejects(denied.finish({}, query), /did not grant access \(access_denied\)/);
  peer.intercept = reply(200, { error: "bad_verification_code" });
  await assert.rejects((await begin("u3")).finish(), /\(bad_verification_code\)/);
  peer.intercept = reply(200, { access_token: "a\r\nHost: b" });
  await assert.rejects((await begin("u3")).finish(), /did not issue a token/);
  assert.equal(await cos.ctl("--as", "u3", "accounts"), "");

  await assert.rejects(post("/oauth/start", cos.headers, "{"), /400/);
  const agent = { Authorization: `Bearer ${await cos.ctl("token", "u3", "--agent", "bot")}` };
  await assert.rejects(post("/oauth/start", agent, '{"gatekeeper":"books"}'), /403/);
});

test("many calls on two nodes make one refresh, and its tokens are stored", async (t) => {
  const first = await connect("u4", { stale: true });
  const node = await startCosd({ ...env, COS_REDIS: `unix:${cos.redisSocket}` });
  t.after(() => node.stop());
  const second = await boundGadget(node, "u4", book);
  const release = holdRefreshes();
  const reads = [first, second, first, second].map((gadget) => gadget.read(book));
  // Those who wait ask Redis for the account again and again.
  const polls = async () =>
    Number(/hget:calls=(\d+)/.exec(await cos.redis("info", "commandstats"))[1]);
  const start = await polls();
  await until(async () => peer.waiting > 1 || (await polls()) > start + 150);
  release();
  for (const { status } of await Promise.all(reads)) assert.equal(status, 200);
  assert.equal(peer.refreshes, 1);

  await cos.kill("cosd");
  await endToken();
  assert.equal(await first.who(), "u4");
  assert.equal(peer.refreshes, 2);
});

test("after a 401 the token is refreshed; a read goes again, and a write does not", async () => {
  peer.edit = (body) => delete body.expires_in;
  const gadget = await connect("u5");
  assert.equal(await gadget.who(), "u5");
  assert.equal(peer.refreshes, 0);
  await endToken();
  const action = await gadget.write(`${book}/write`, "x");
  assert.deepEqual([action.state, service.sent("/books/a/write").length], ["failed", 1]);
  await cos.ctl("--as", "u5", "retry", gadget.id, String(action.id));
  assert.deepEqual([peer.refreshes, service.sent("/books/a/write").length], [1, 2]);

  assert.equal((await gadget.read(`${book}/never`)).status, 401);
  assert.deepEqual([peer.refreshes, service.sent("/books/a/never").length], [1, 1]);
});

test("disconnecting revokes the access token and the refresh token, by RFC 7009", async () => {
  let refreshToken;
  peer.edit = (body) => (refreshToken = body.refresh_token);
  const { account } = await connect("u11");
  const held = () =>
    Promise.all([provider.AccessToken.find(peer.token), provider.RefreshToken.find(refreshToken)]);
  assert.ok((await held()).every(Boolean));
  const gone = JSON.parse(await cos.ctl("--as", "u11", "--json", "disconnect", account));
  assert.deepEqual([gone.revocation, ...(await held())], ["revoked", undefined, undefined]);
});

test("a provider's outage is not an expiry, but a dead grant is, until it is reconnected", async () => {
  const gadget = await connect("u6", { stale: true });
  peer.intercept = reply(503, "down");
  await assert.rejects(gadget.who(), /did not issue a token \(HTTP 503\)/);
  peer.intercept = reply(401, { error: "invalid_client" });
  await assert.rejects(gadget.who(), /invalid_client/);
  assert.equal(await stateOf("u6"), "connected");

  peer.intercept = () => {};
  await provider.RefreshToken.revokeByGrantId(
    (await provider.AccessToken.find(peer.token)).grantId,
  );
  await assert.rejects(gadget.who(), /has expired; reconnect/);
  assert.equal(await stateOf("u6"), "expired");
  const { account } = gadget;
  await assert.rejects(begin("bob", { account }), /404/);
  await assert.rejects((await begin("u6", { account, login: "bob" })).finish(), /as a new account/);
  assert.equal((await (await begin("u6", { account })).finish()).id, account);
  assert.equal(await gadget.who(), "u6");
});

test("a refresh that ends after a disconnection does not bring the account back", async () => {
  const gadget = await connect("u7", { stale: true });
  const release = holdRefreshes();
  const read = assert.rejects(gadget.read(`${book}/late`), /disconnected/);
  await until(() => peer.waiting);
  await cos.ctl("--as", "u7", "disconnect", gadget.account);
  await read;
  release();
  await until(() => peer.refreshes);
  await connect("u8");
  assert.equal(await cos.ctl("--as", "u7", "accounts"), "");
  assert.deepEqual(service.sent("/books/a/late"), []);
});

test("a new token is not used before Redis has stored it, nor lost if that takes a while", async () => {
  const gadget = await connect("u9", { stale: true });
  const release = holdRefreshes();
  const read = gadget.read(`${book}/stored`);
  await until(() => peer.waiting);
  await cos.redis("acl", "setuser", "default", "-hset");
  release();
  await until(async () =>
    /hset:.*rejected_calls=([2-9]|\d\d)/.test(await cos.redis("info", "commandstats")),
  );
  assert.deepEqual(service.sent("/books/a/stored"), []);
  await cos.redis("acl", "setuser", "default", "+hset");
  assert.deepEqual([(await read).status, peer.refreshes], [200, 1]);
});

test("the claim of a node that died is honoured until it lapses", async () => {
  const gadget = await connect("u10", { stale: true });
  const claim = { id: "gone", until: Date.now() + 1000 };
  const [key, record] = await storedAccount(cos, gadget.account);
  await cos.redis("hset", key, gadget.account, JSON.stringify({ ...record, claim }));
  assert.equal(await gadget.who(), "u10");
  assert.ok(Date.now() >= claim.until);
});

test("no token, verifier or client secret reaches Redis or a log", () => {
  const recorded = allRecorded(cos);
  assert.ok(secrets.length > 20 && recorded.includes('"method":"oauth"'));
  assert.deepEqual(
    secrets.filter((secret) => recorded.includes(secret)),
    [],
  );
});
