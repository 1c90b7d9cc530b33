// How MCP clients sign in. Here the test posts what the consent page would; see browser/consent.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { root, startCos, tempFolder, until } from "../support/cos.mjs";
import { CLIENTS, memoryProvider, signInMcp } from "../support/mcp-clients.mjs";
import { person, withSso } from "../support/people.mjs";
import { allRecorded, startService } from "../support/service.mjs";

const folder = tempFolder();
const [key, cert, users] = ["key", "cert", "users"].map((name) => join(folder, name));
const certify = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=client
  -addext subjectAltName=IP:127.0.0.1 -keyout ${key} -out ${cert}`;
execFileSync("openssl", certify.split(/\s+/), { stdio: "pipe" });
const tls = { key: readFileSync(key), cert: readFileSync(cert) };
const documents = {};
const site = await startService(({ url }) => documents[url] ?? {}, tls);
const unlisted = await startService(() => ({}), tls);

// /cos/ is behind a password, with the lines that docs/agents.md gives.
writeFileSync(users, "alice:{PLAIN}secret\n");
execFileSync("chmod", ["-R", "a+rX", folder]);
const manual = readFileSync(join(root, "docs/agents.md"), "utf8");
const [inside, beside] = [...manual.matchAll(/```nginx\n(.*?)```/gs)].map(([, text]) =>
  text.replace("unix:/var/lib/cos/link.sock", "@LINK@"),
);
const guarded = `location /cos/ {
  auth_basic cos; auth_basic_user_file ${users}; cos_identity $remote_user; cos_pass @LINK@;
  ${inside}
} ${beside}`;

const cos = await startCos({
  env: { COS_MCP_CLIENT_DOCUMENTS: "on", COS_FETCH_ALLOW: site.pair, COS_FETCH_CA: cert },
  nginx: (text) => withSso(text).replace("location / {", (rest) => `${guarded} ${rest}`),
});
after(async () => {
  site.stop();
  unlisted.stop();
  await cos.stop();
});
const alice = person(cos, "alice");
const agent = await agentOf(cos, alice);

const REDIRECT = "http://127.0.0.1:4000/back";
const VERIFIER = "v".repeat(43);
const sha256 = (text, encoding) => createHash("sha256").update(text).digest(encoding);

async function send(url, body, headers) {
  const reply = await fetch(url, { method: "POST", body, headers });
  const text = await reply.text();
  return { status: reply.status, text, ...(text.startsWith("{") && JSON.parse(text)) };
}

const formOf = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
const register = (metadata) => send(`${cos.origin}/mcp/register`, JSON.stringify(metadata));
const { client_id } = await register({ client_name: "Desk", redirect_uris: [REDIRECT] });
const other = await register({ client_name: "Other", redirect_uris: [REDIRECT] });

const queryOf = (changes) =>
  `${formOf({
    client_id,
    redirect_uri: REDIRECT,
    response_type: "code",
    code_challenge: sha256(VERIFIER, "base64url"),
    code_challenge_method: "S256",
    ...changes,
  })}`;
const ALLOW = { allow: true, agent: agent.id };
const consent = (query, decision = ALLOW, headers = cos.headers, base = cos.origin) =>
  send(`${base}/oauth/consent`, JSON.stringify({ query, ...decision }), headers);
const newCode = async (changes, decision) =>
  new URL((await consent(queryOf(changes), decision)).url).searchParams.get("code");
const token = (fields) => send(`${cos.origin}/mcp/token`, formOf({ client_id, ...fields }));
const redeem = (code, changes) =>
  token({
    grant_type: "authorization_code",
    code,
    code_verifier: VERIFIER,
    redirect_uri: REDIRECT,
    ...changes,
  });
const refresh = ({ refresh_token }, changes) =>
  token({ grant_type: "refresh_token", refresh_token, ...changes });
const bearer = (secret) => ({ Authorization: `Bearer ${secret}` });
const works = async (secret) =>
  (await send(`${cos.origin}/mcp`, '{"jsonrpc":"2.0","id":1,"method":"ping"}', bearer(secret)))
    .status === 200;

const keyEnding = async (ending, secret) =>
  await cos.redis("keys", `*{u:${/[0-9a-f]{32}/.exec(secret)[0]}}:${ending}`);
const codesKept = async () => await cos.redis("llen", await keyEnding("flows", agent.token.token));

const allowAt = (base, headers) => async (address) => {
  assert.equal(address.origin + address.pathname, `${base}/oauth/authorize`);
  return (await consent(address.search.slice(1), ALLOW, headers, base)).url;
};

for (const kind of CLIENTS) {
  for (const [where, base, headers] of [
    ["at the root", cos.origin, cos.headers],
    ["under a sub-path with nothing added to nginx", alice.base, alice.headers],
    ["past a password", `${cos.origin}/cos`, { Authorization: `Basic ${btoa("alice:secret")}` }],
  ]) {
    test(`${kind.name} needs only the URL ${where}, and renews its token`, async () => {
      const provider = memoryProvider(REDIRECT);
      const mcp = await signInMcp(kind, `${base}/mcp`, provider, allowAt(base, headers));
      assert.equal(await mcp.run("return self.id;"), agent.id);
      const first = provider.held;
      provider.held = { ...first, access_token: "cos_expired" };
      assert.equal(await mcp.run("return self.user;"), "alice");
      assert.notEqual(provider.held.refresh_token, first.refresh_token);
      assert.equal(await works(first.access_token), false);
    });
  }
}

test("the manual's lines serve the metadata at the host's root, and open nothing else", async () => {
  const get = (path) => fetch(cos.origin + path);
  const metadata = async (path) => await (await get(`/.well-known/oauth-${path}`)).json();
  assert.equal((await metadata("authorization-server/cos")).issuer, `${cos.origin}/cos`);
  assert.equal((await metadata("protected-resource/cos/mcp")).resource, `${cos.origin}/cos/mcp`);
  for (const path of ["/cos/oauth/authorize", "/cos/mcpx", "/cos/mcp/..%2f"]) {
    assert.match((await get(path)).headers.get("www-authenticate"), /^Basic/, path);
  }
  // Where the password is not checked, nginx takes the name unproven.
  const claim = { Authorization: `Basic ${btoa("alice:wrong")}` };
  assert.equal((await send(`${cos.origin}/cos/mcp`, "{}", claim)).status, 401);
});

test("a token is the chosen agent's, is listed and audited, and can be revoked", async () => {
  const code = await newCode();
  const held = await redeem(code);
  assert.deepEqual([held.token_type, held.expires_in], ["Bearer", 3600]);
  const me = await cos.api(bearer(held.access_token)).authenticate().whoami();
  assert.equal(me.agent.id, agent.id);
  assert.equal(await works(held.refresh_token), false);
  const recorded = allRecorded(cos);
  for (const secret of [code, held.access_token, held.refresh_token]) {
    assert.ok(!recorded.includes(secret.slice(-32)));
  }
  const listed = (await alice.api.listTokens()).tokens.at(-1);
  assert.deepEqual([listed.label, listed.agent.id], ["Desk", agent.id]);
  assert.match(await cos.ctl("--json", "audit"), new RegExp(listed.id));
  await alice.api.revokeToken(listed.id);
  assert.equal(await works(held.access_token), false);
  assert.equal((await refresh(held)).error, "invalid_grant");
});

test("a code works once, even when it is sent many times at once", async () => {
  const code = await newCode();
  const answers = await Promise.all(Array.from({ length: 8 }, () => redeem(code)));
  assert.deepEqual(answers.map(({ error = "" }) => error).sort(), [
    "",
    ...Array(7).fill("invalid_grant"),
  ]);
});

test("a code needs its verifier, client and redirect URI, and a wrong try spends it", async () => {
  for (const changes of [
    { code_verifier: undefined },
    { code_verifier: "w".repeat(43) },
    { code_verifier: sha256(VERIFIER, "base64url") },
    { client_id: other.client_id },
    { redirect_uri: REDIRECT.replace("4000", "4001") },
  ]) {
    const code = await newCode();
    assert.equal((await redeem(code, changes)).error, "invalid_grant", JSON.stringify(changes));
    assert.equal((await redeem(code)).error, "invalid_grant");
  }
  const weak = await newCode({ code_challenge: sha256("short", "base64url") });
  assert.equal((await redeem(weak, { code_verifier: "short" })).error, "invalid_grant");
  const code = await newCode();
  assert.equal((await redeem(code.slice(0, -1))).error, "invalid_grant");
  assert.equal((await redeem(code, { resource: "https://a.test/mcp" })).error, "invalid_target");
  assert.ok(await works((await redeem(code, { redirect_uri: undefined })).access_token));
});

test("a code ends after five minutes, and with its agent", async () => {
  const before = Date.now();
  const code = await newCode();
  const flows = await keyEnding("flows", code);
  const flow = JSON.parse(await cos.redis("lindex", flows, "-1"));
  assert.ok(flow.expires - 300_000 >= before && flow.expires - 300_000 <= Date.now());
  await cos.redis("lset", flows, "-1", JSON.stringify({ ...flow, expires: before }));
  assert.equal((await redeem(code)).error, "invalid_grant");

  const brief = await agentOf(cos, alice);
  const orphan = await newCode({}, { allow: true, agent: brief.id });
  await brief.control.delete();
  assert.equal((await redeem(orphan)).error, "invalid_grant");
});

test("only the signed-in user's POST gives a code, and only for an agent of theirs", async () => {
  const kept = await codesKept();
  const query = queryOf();
  const get = (path) => fetch(`${cos.origin}${path}`, { headers: cos.headers, redirect: "manual" });
  const page = await get(`/oauth/authorize?${query}&allow=true&agent=${agent.id}`);
  assert.equal(page.status, 200);
  assert.match(page.headers.get("content-security-policy"), /frame-ancestors 'none'/);
  for (const path of ["/oauth/consent", "/mcp/token", "/mcp/register", "/mcp/revoke"]) {
    assert.equal((await get(`${path}?${query}`)).status, 405);
  }
  const bobs = await agentOf(cos, person(cos, "bob"));
  for (const [status, decision, headers] of [
    [401, ALLOW, {}],
    [403, ALLOW, agent.headers],
    [403, {}, agent.headers],
    [403, ALLOW, { ...cos.headers, Origin: "https://other.test" }],
    [404, { allow: true, agent: bobs.id }],
    [404, { allow: true, agent: "" }],
    [400, { allow: true }],
    [400, { agent: agent.id }],
    [400, { allow: false, agent: agent.id }],
  ]) {
    assert.equal(
      (await consent(query, decision, headers)).status,
      status,
      JSON.stringify(decision),
    );
  }
  const { name, redirect, url } = await consent(query, {});
  assert.deepEqual([name, redirect, url], ["Desk", REDIRECT, undefined]);
  assert.equal(
    (await consent(queryOf({ state: "a&b" }), { allow: false })).url,
    `${REDIRECT}?error=access_denied&state=a%26b&iss=${encodeURIComponent(cos.origin)}`,
  );
  assert.equal(await codesKept(), kept);
});

test("a bad request leads nowhere, and says what is wrong", async () => {
  const web = await register({ redirect_uris: ["https://a.test/back?x=1", "desk://a/back"] });
  const to = (redirect_uri) => queryOf({ client_id: web.client_id, redirect_uri });
  for (const [query, cause] of [
    [queryOf({ code_challenge: undefined }), /PKCE/],
    [queryOf({ code_challenge_method: "plain" }), /PKCE/],
    [queryOf({ code_challenge_method: undefined }), /PKCE/],
    [queryOf({ response_type: "token" }), /response_type/],
    [queryOf({ client_id: "stranger" }), /does not know the client/],
    [queryOf({ redirect_uri: undefined }), /redirect_uri/],
    [queryOf({ redirect_uri: `${REDIRECT}/more` }), /has registered/],
    [queryOf({ redirect_uri: "http://localhost:4000/back" }), /has registered/],
    [to("https://a.test/back"), /has registered/],
    [to("https://a.test:444/back?x=1"), /has registered/],
    [to("https://a.test.other.test/back?x=1"), /has registered/],
    [queryOf({ resource: "https://other.test/mcp" }), /not this server/],
    [`${queryOf()}&redirect_uri=https://other.test/`, /redirect_uri is repeated/],
    [`${queryOf()}&state=%00`, /state is repeated, or is not text/],
    [`${queryOf()}&state=%ff`, /state is repeated, or is not text/],
  ]) {
    for (const decision of [{}, ALLOW, { allow: false }]) {
      const { status, text } = await consent(query, decision);
      assert.deepEqual([status, cause.test(text)], [400, true], `${query}: ${text}`);
    }
  }
  assert.match((await consent(to("https://a.test/back?x=1"))).url, /^https:[^&]+x=1&code=/);
  assert.match((await consent(to("desk://a/back"))).url, /^desk:\/\/a\/back\?code=/);
  const moved = queryOf({ redirect_uri: REDIRECT.replace("4000", "4001") });
  assert.match((await consent(moved)).url, /^http:\/\/127\.0\.0\.1:4001\/back\?code=/);
});

test("an unsafe redirect URI is refused, also in a client's id that was made by hand", async () => {
  for (const uri of [
    "http://a.test/",
    "http://localhost.a.test/",
    "http://127.0.0.1:80@a.test/",
    "http://127.0.0.1:65536/",
    "https://user@a.test/",
    "https://a.test/#part",
    "https://a.test\\@b.test/",
    "javascript://%0aalert(1)",
    "JavaScript://%0aalert(1)",
    " javascript://%0aalert(1)",
    "data:/,x",
    "//a.test/",
    `https://a.test/${"a".repeat(1024)}`,
  ]) {
    assert.equal((await register({ redirect_uris: [uri] })).error, "invalid_redirect_uri", uri);
    const made = `mcp.QQ.${sha256(uri, "hex").slice(0, 32)}`;
    const { text } = await consent(queryOf({ client_id: made, redirect_uri: uri }));
    assert.match(text, /A redirect URI must be/, uri);
  }
  for (const redirect_uris of [undefined, [], [7], Array(11).fill(REDIRECT)]) {
    assert.equal((await register({ redirect_uris })).error, "invalid_redirect_uri");
  }
  assert.equal((await register("text")).error, "invalid_client_metadata");
  assert.equal((await register({ client_name: "a".repeat(17_000) })).status, 413);
  const odd = await register({ client_name: "a\nb", redirect_uris: [REDIRECT] });
  assert.equal(odd.client_name, "MCP client");
});

test("a refresh token works once and for its client; a second use ends its successor", async () => {
  const first = await redeem(await newCode());
  assert.equal((await refresh(first, { client_id: other.client_id })).error, "invalid_grant");
  assert.equal((await refresh({ refresh_token: first.access_token })).error, "invalid_grant");
  const second = await refresh(first);
  assert.equal(await works(second.access_token), true);
  assert.equal((await refresh(first)).error, "invalid_grant");
  assert.equal(await works(second.access_token), false);
  assert.equal((await refresh(second)).error, "invalid_grant");
  assert.equal((await token({ grant_type: "password" })).error, "unsupported_grant_type");
  assert.equal((await token({})).error, "invalid_request");
});

test("a client can give up its token by either secret, but not by a guess", async () => {
  const revoke = (secret) => send(`${cos.origin}/mcp/revoke`, formOf({ token: secret }));
  for (const member of ["access_token", "refresh_token"]) {
    const held = await redeem(await newCode());
    assert.equal((await revoke(held[member].slice(0, -1))).status, 200);
    assert.equal(await works(held.access_token), true);
    assert.equal((await revoke(held[member])).status, 200);
    assert.equal(await works(held.access_token), false);
    assert.equal((await refresh(held)).error, "invalid_grant");
  }
  assert.equal((await revoke(undefined)).error, "invalid_request");
});

test("a client can name itself by a document, which is fetched only for a user", async () => {
  const clientMetadataUrl = `${site.url}/desk.json`;
  const described = { client_id: clientMetadataUrl, client_name: "Far", redirect_uris: [REDIRECT] };
  documents["/desk.json"] = documents["/copy.json"] = described;
  const query = (changes) => queryOf({ client_id: clientMetadataUrl, ...changes });
  assert.equal((await consent(query(), {}, {})).status, 401);
  assert.equal(site.requests.length, 0);

  const provider = memoryProvider(REDIRECT, { clientMetadataUrl });
  await signInMcp(CLIENTS[1], `${cos.origin}/mcp`, provider, allowAt(cos.origin));
  const { label, client } = (await alice.api.listTokens()).tokens.at(-1);
  assert.deepEqual([label, client], ["Far", clientMetadataUrl]);
  for (const [changes, cause] of [
    [{ redirect_uri: "https://other.test/" }, /has registered/],
    [{ client_id: `${site.url}/copy.json` }, /not a description of this client/],
    [{ client_id: `http://${site.pair}/desk.json` }, /plain HTTPS URL/],
    [{ client_id: `${unlisted.url}/desk.json` }, /cannot be fetched/],
  ]) {
    assert.match((await consent(query(changes))).text, cause);
  }
  assert.equal(unlisted.connections, 0);
});

test("a suspended user's refresh token and code do not work until they are restored", async () => {
  const [held, code] = [await redeem(await newCode()), await newCode()];
  await cos.ctl("admin", "suspend", "alice");
  const replies = [await refresh(held), await redeem(code)];
  await cos.ctl("admin", "restore", "alice");
  for (const { status, error, error_description } of replies) {
    assert.deepEqual([status, error], [400, "access_denied"]);
    assert.match(error_description, /suspended.*an admin/);
  }
  assert.equal(await works((await refresh(held)).access_token), true);
  assert.equal(await works((await redeem(code)).access_token), true);
});

test("a code and a client's tokens outlast a backup and a restore", async () => {
  const [held, code] = [await redeem(await newCode()), await newCode()];
  const file = join(folder, "backup");
  await cos.ctl("backup", file);
  await cos.redis("del", await keyEnding("flows", code));
  await send(`${cos.origin}/mcp/revoke`, formOf({ token: held.access_token }));
  await cos.ctl("restore", file, "--force");
  await until(cos.healthy);
  assert.ok(Number(await cos.redis("ttl", await keyEnding("flows", code))) > 0);
  assert.equal(await works((await redeem(code)).access_token), true);
  assert.equal(await works((await refresh(held)).access_token), true);
});
