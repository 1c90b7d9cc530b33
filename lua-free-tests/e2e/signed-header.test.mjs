// cos_jwt, through deploy/recipes/signed-header. The link is TCP, for the sanitizers to see.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHmac, generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { freePort, startCos, until, writeFolder } from "../support/cos.mjs";
import { batch, handshake } from "../support/http.mjs";
import { nginxRecipe, recipe, withServers } from "../support/recipes.mjs";

function makeKey(kid, modulusLength) {
  const pair = modulusLength
    ? generateKeyPairSync("rsa", { modulusLength })
    : generateKeyPairSync("ec", { namedCurve: "P-256" });
  const jwk = { ...pair.publicKey.export({ format: "jwk" }), kid };
  return { ...pair, jwk, kid, alg: modulusLength ? "RS256" : "ES256" };
}

const [rsa, weak, ec] = [makeKey("rsa", 2048), makeKey("weak", 1024), makeKey("ec")];
const issuer = { keys: [rsa, weak, ec], fetches: 0, down: false };
const server = createServer((request, response) => {
  issuer.fetches++;
  response.statusCode = issuer.down || request.url !== "/cdn-cgi/access/certs" ? 500 : 200;
  response.end(JSON.stringify({ keys: issuer.keys.map(({ jwk }) => jwk) }));
}).listen(0, "127.0.0.1");
await once(server, "listening");

const REFRESH_MS = 1200;
const iss = `http://127.0.0.1:${server.address().port}`;
const port = await freePort();
const url = `http://127.0.0.1:${port}`;
const settings = recipe("signed-header/cosd.env", {
  "https://TEAM.cloudflareaccess.com": iss,
  APPLICATION_AUDIENCE_TAG: "ours",
});
const folder = writeFolder("keys", {
  link: randomBytes(32).toString("hex"),
  weak: JSON.stringify({ keys: [weak.jwk] }),
});
const cos = await startCos({
  env: {
    ...Object.fromEntries([...settings.matchAll(/^(\w+)=(.*)/gm)].map((match) => match.slice(1))),
    COS_JWT_REFRESH: `${REFRESH_MS}ms`,
    COS_JWT_GROUPS_CLAIM: "custom.groups",
    COS_LISTEN: `127.0.0.1:${await freePort()}`,
    COS_LINK_KEY_FILE: join(folder, "link"),
  },
  nginx: withServers(nginxRecipe("signed-header", { ":8080": `:${port}` })),
});
after(async () => {
  await cos.stop();
  server.close().closeAllConnections();
});

const ALICE = "alice@example.com";
const id = await cos.push(
  "echo",
  {
    "server.js": `import { DurableObject } from "cloudflare:workers";
      export class Gadget extends DurableObject { echo(value) { return value; } }`,
  },
  ALICE,
);
const rpcUrl = `ws://127.0.0.1:${port}/g/${id}/rpc`;

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

function unsigned(header, claims) {
  const usual = { iss, aud: ["other", "ours"], email: ALICE, exp: inSeconds(600) };
  return `${encode(header)}.${encode({ ...usual, ...claims })}`;
}

function token(claims, { alg, kid, privateKey } = ec, header = {}) {
  const text = unsigned({ alg, kid, ...header }, claims);
  const signature = sign("sha256", Buffer.from(text), {
    key: privateKey,
    dsaEncoding: "ieee-p1363",
  });
  return `${text}.${signature.toString("base64url")}`;
}

const carrying = (jwt) => ({ "Cf-Access-Jwt-Assertion": jwt });
const statusOf = async (jwt) => (await handshake(rpcUrl, carrying(jwt))).status;

test("a signed header names the user", async () => {
  for (const jwt of [
    token(),
    token({ aud: "ours", nbf: inSeconds(30) }, rsa),
    token({}, rsa, { kid: undefined }),
    `Bearer ${token()}`,
  ]) {
    assert.equal((await batch(`${url}/api`, carrying(jwt)).authenticate().whoami()).name, ALICE);
  }
  const large = "x".repeat(2 << 20);
  const headers = { ...carrying(token()), Origin: "https://apps.example.com" };
  assert.ok((await cos.connect(rpcUrl, headers).echo(large)) === large);
  assert.equal(await statusOf(token({ email: "bob@example.com" })), 404);
});

test("a forged or unfit token is refused, with the reason", async () => {
  const hmac = unsigned({ alg: "HS256", kid: "rsa" });
  const secret = rsa.publicKey.export({ type: "spki", format: "pem" });
  const bobs = token({ email: "bob@example.com" }).split(".")[2];
  const own = makeKey("own");
  for (const [jwt, reason] of [
    ["alice@example.com", /not a signed JWT/],
    ["..", /not a signed JWT/],
    [`${unsigned({ alg: "none" })}.`, /neither RS256 nor ES256/],
    [`${hmac}.${createHmac("sha256", secret).update(hmac).digest("base64url")}`, /neither RS256/],
    [`${unsigned(ec.jwk)}.${bobs}`, /neither RS256/],
    [`${unsigned({ alg: "ES256", kid: "ec" })}.`, /signature is malformed/],
    [`${unsigned({ alg: "ES256", kid: "ec" })}.${bobs}`, /signature is wrong/],
    [`${unsigned({ alg: "ES256", kid: "ec" })}.${"A".repeat(86)}`, /signature is wrong/],
    [`${unsigned({ alg: "RS256", kid: "rsa" })}.${bobs}`, /signature is wrong/],
    [token({}, own, { kid: "ec" }), /signature is wrong/],
    [token({}, own, { jwk: own.jwk }), /unknown key/],
    [token({}, rsa, { alg: "ES256" }), /unknown key/],
    [token({}, weak), /unknown key/],
    [token({}, ec, { crit: ["b64"] }), /needs an extension/],
    [token({ iss: `${iss}/` }), /another issuer/],
    [token({ aud: "ours2" }), /another audience/],
    [token({ aud: undefined }), /another audience/],
    [token({ exp: inSeconds(-1) }), /has expired/],
    [token({ exp: undefined }), /no expiry/],
    [token({ exp: String(inSeconds(600)) }), /no expiry/],
    [token({ nbf: inSeconds(300) }), /not valid yet/],
    [token({ email: undefined }), /names no user/],
    [token({ email_verified: false }), /unverified/],
  ]) {
    const { status, text } = await handshake(rpcUrl, carrying(jwt));
    assert.match(`${status} ${text}`, new RegExp(`^401 .*${reason.source}`), jwt);
  }
  assert.equal(await statusOf(token({ email: "operator" })), 403);
});

test("without it, only a token of ours gets in", async () => {
  const body = (await cos.ctl("login", ALICE)).split("#")[1];
  const [Cookie] = (await fetch(`${url}/login`, { method: "POST", body })).headers
    .get("set-cookie")
    .split(";");
  assert.equal((await handshake(cos.rpcUrl(id), { Cookie })).status, 101);
  const claimed = { Cookie, "Cf-Access-Authenticated-User-Email": ALICE, jwt: token() };
  assert.equal((await handshake(rpcUrl, claimed)).status, 401);
  assert.equal((await handshake(rpcUrl, await cos.bearer(ALICE))).status, 101);
  const both = { ...carrying(token()), Authorization: "Bearer cos_false" };
  assert.equal((await handshake(rpcUrl, both)).status, 401);
});

test("a claim names the groups", async () => {
  await cos.ctl("--as", ALICE, "share", id, "--group", "design", "use");
  const carol = (groups) => statusOf(token({ email: "carol@example.com", custom: { groups } }));
  assert.equal(await carol(["sales,design"]), 404);
  assert.equal(await carol(["sales", "design"]), 101);
  assert.equal(await carol(undefined), 404);
});

test("a socket closes when its token expires", async () => {
  // On a loaded machine a short-lived token may be over before it is used.
  let seconds = 1;
  const { closed, exp } = await until(async () => {
    const exp = inSeconds(++seconds);
    const { stub, closed } = cos.session(rpcUrl, carrying(token({ exp })));
    return (await stub.echo(1).catch(() => false)) && { closed, exp };
  });
  assert.equal((await closed).code, 4401);
  assert.ok(Date.now() > exp * 1000 - 500);
});

test("keys rotate, and unknown ones do not make a fetch each", async () => {
  const next = makeKey("next");
  const jwt = token({}, next);
  const [started, before] = [Date.now(), issuer.fetches];
  for (let i = 0; i < 40; i++) assert.equal(await statusOf(jwt), 401);
  assert.ok(issuer.fetches - before <= (Date.now() - started) / (REFRESH_MS / 60) + 2);

  issuer.keys = [rsa, next];
  await until(async () => (await statusOf(jwt)) === 101);
  assert.equal(await statusOf(token()), 401);

  issuer.keys = [rsa];
  await until(async () => (await statusOf(jwt)) === 401);
});

test("old keys outlast a short outage of the issuer, but not a long one", async () => {
  const jwt = token({}, rsa);
  const fetches = issuer.fetches;
  await until(async () => (await statusOf(jwt)) === 101 && issuer.fetches > fetches);
  issuer.down = true;
  await until(async () => (await statusOf(jwt)) && /COS_JWT_KEYS: .*status 500/.test(cos.log()));
  assert.equal(await statusOf(jwt), 101);
  await until(async () => (await statusOf(jwt)) === 503);
  assert.equal((await handshake(rpcUrl, await cos.bearer(ALICE))).status, 101);
  issuer.down = false;
  await until(async () => (await statusOf(jwt)) === 101);
});

test("cosd does not start on settings that would check too little", () => {
  for (const [change, message] of [
    [{ COS_JWT_AUDIENCE: "" }, /COS_JWT_AUDIENCE/],
    [{ COS_JWT_ISSUER: "" }, /COS_JWT_ISSUER/],
    [{ COS_JWT_KEYS: "http://keys.invalid/" }, /must use https/],
    [{ COS_JWT_KEYS: join(folder, "weak") }, /2048 bits or more/],
  ]) {
    const env = { ...cos.env, COS_DATA: folder, COS_REDIS: `unix:${folder}/none`, ...change };
    const { status, stderr } = spawnSync(join(cos.bin, "cosd"), { env, timeout: 30_000 });
    assert.equal(status, 1);
    assert.match(String(stderr), message);
  }
});
