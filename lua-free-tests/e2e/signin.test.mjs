// Which credential decides who is asking, and the life of links, sessions and tokens.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { Link } from "../support/frames.mjs";
import { batch, handshake } from "../support/http.mjs";

// /sso/ is the same kernel, behind a proxy that names the user in X-User.
const cos = await startCos({
  env: { COS_ADMINS: "root, Carol ", COS_LOGIN_LIFETIME: "1h" },
  nginx: (text) =>
    text.replace(
      "location / {",
      "location /sso/ { cos_pass @LINK@; cos_identity $http_x_user; } $&",
    ),
});
after(() => cos.stop());
const id = await cos.push("page", { "client.js": "" });

const post = (path, body, headers) => fetch(cos.origin + path, { method: "POST", body, headers });
const secretFor = async (...args) => (await cos.ctl("login", ...args)).split("#")[1];
const whoami = (headers, base = "") =>
  batch(`${cos.origin}${base}/api`, headers).authenticate().whoami();
const nameOf = async (headers, base) => (await whoami(headers, base)).name;

async function signIn(user) {
  const reply = await post("/login", await secretFor(user));
  return { Cookie: reply.headers.get("set-cookie").split(";")[0] };
}

/** The key under which a secret is kept. */
async function keyOf(kind, secret) {
  const hash = Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from(secret)));
  return `cos:${kind}:{${hash.toString("hex")}}`;
}

test("a link signs in once, by POST, and leads where it was made to", async () => {
  const secret = await secretFor("alice", "--open", id);
  const page = await fetch(`${cos.origin}/login?${secret}`);
  assert.equal(page.status, 200);
  assert.equal(page.headers.get("set-cookie"), null);

  const replies = await Promise.all(Array.from({ length: 8 }, () => post("/login", secret)));
  assert.deepEqual(replies.map((reply) => reply.status).sort(), [200, ...Array(7).fill(401)]);
  const won = replies.find((reply) => reply.ok);
  assert.deepEqual(await won.json(), { next: `/g/${id}` });
  assert.match(
    won.headers.get("set-cookie"),
    /^cos_session=\w{64}; Max-Age=2592000; Path=\/; HttpOnly; SameSite=Lax$/,
  );
  const home = await post("/sso/login", `${await secretFor("alice")}\r\n`);
  assert.deepEqual(await home.json(), { next: "/" });
  assert.match(home.headers.get("set-cookie"), /; Path=\/sso;/);
});

test("anything else posted to /login is refused", async () => {
  const { Cookie } = await signIn("alice");
  const token = await cos.ctl("token", "alice");
  for (const body of [undefined, "", "0".repeat(64), Cookie.split("=")[1], token])
    assert.equal((await post("/login", body)).status, 401);
  assert.equal((await post("/login", "x".repeat(1025))).status, 413);
});

test("Redis holds no secret, and forgets links and sessions in time", async () => {
  const link = await secretFor("alice");
  const session = (await signIn("alice")).Cookie.split("=")[1];
  for (const [kind, secret, seconds] of [
    ["login:link", link, 3600],
    ["session", session, 30 * 86400],
  ]) {
    const key = await keyOf(kind, secret);
    const expires = await cos.redis("zscore", "cos:logins", key.slice("cos:".length));
    const left = (Number(expires) - Date.now()) / 1000;
    assert.ok(left <= seconds && left > seconds - 300, `${kind}: ${left}`);
    assert.ok(!(await cos.redis("get", key)).includes(secret.slice(-32)));
    assert.equal(await cos.redis("keys", `*${secret.slice(-32)}*`), "");
  }
});

test("a token decides alone, then the identity, then the cookie", async () => {
  const [token, cookie, identity] = [cos.headers, await signIn("bob"), { "X-User": "dave" }];
  const badToken = { Authorization: "bearer  cos_0000" };
  const foreign = { Authorization: "Bearer somebody-elses" };
  assert.equal(await nameOf({ ...token, ...identity, ...cookie }, "/sso"), "alice");
  assert.equal(await nameOf({ ...token, ...cookie }, "/sso"), "alice");
  assert.equal(await nameOf({ ...foreign, ...identity, ...cookie }, "/sso"), "dave");
  assert.equal(await nameOf({ ...foreign, ...identity, ...cookie }), "bob");
  assert.equal(await nameOf({ Cookie: `a=1; x${cookie.Cookie}0;${cookie.Cookie}; b=2` }), "bob");

  const status = async (base, headers) => (await post(`${base}/api`, "", headers)).status;
  assert.equal(await status("", { ...badToken, ...cookie }), 401);
  assert.equal(await status("/sso", { ...badToken, ...identity }), 401);
  assert.equal(await status("/sso", cookie), 401);
  assert.equal(await status("/sso", { "X-User": "OPERATOR" }), 403);
  assert.equal(await status("/sso", { "X-User": "x".repeat(257) }), 400);
  for (const stranger of [{}, foreign, { Cookie: "cos_session=stale" }, identity])
    await assert.rejects(async () => whoami(stranger), { code: "signed-out" });
});

test("names ignore ASCII case and surrounding spaces, and nothing else", async () => {
  assert.deepEqual(await whoami(await cos.bearer("  CAROL ")), { name: "carol", admin: true });
  assert.deepEqual(await whoami(await cos.bearer("Éva B")), { name: "Éva b", admin: false });
  const page = await fetch(`${cos.origin}/sso/g/${id}`, { headers: { "X-User": "ALICE" } });
  assert.equal(page.status, 200);
  await assert.rejects(cos.bearer("  "), /name cannot be empty/);
  await assert.rejects(cos.bearer("a\nb"), /control characters/);
});

test("a user first mentioned many times at once is one user", async () => {
  const api = () => batch(`${cos.origin}/sso/api`, { "X-User": "newcomer" }).authenticate();
  const files = { "client.js": "" };
  await Promise.all(Array.from({ length: 12 }, async () => api().createGadget({ files })));
  assert.equal((await api().listGadgets()).gadgets.length, 12);
});

test("signing out ends that session's sockets, and no others", async () => {
  const [leaving, staying] = [await signIn("alice"), await signIn("alice")];
  const sessions = [cos.session(id, leaving), cos.session(`${cos.origin}/api`, leaving)];
  const other = cos.connect(id, staying);
  await Promise.all([sessions[0].stub.read("k"), sessions[1].stub.authenticate(), other.read("k")]);

  assert.equal((await fetch(`${cos.origin}/logout`, { headers: leaving })).status, 405);
  const reply = await post("/logout", undefined, leaving);
  assert.match(reply.headers.get("set-cookie"), /^cos_session=; Max-Age=0;/);
  for (const { closed } of sessions) assert.equal((await closed).code, 4401);
  assert.equal((await handshake(cos.rpcUrl(id), leaving)).status, 401);
  await other.write("k", 1);
  assert.equal(await other.read("k"), 1);
});

test("a socket closes when its session expires", async () => {
  const cookie = await signIn("alice");
  const key = await keyOf("session", cookie.Cookie.split("=")[1]);
  const record = JSON.parse(await cos.redis("get", key));
  assert.equal(record.expires - record.created, 30 * 86400_000);
  await cos.redis("set", key, JSON.stringify({ ...record, expires: Date.now() + 300 }));
  const link = await Link.connect(join(cos.data, "link.sock"));
  const { status, channel } = await link.open("/api", {
    upgrade: "",
    "header:cookie": cookie.Cookie,
  });
  assert.deepEqual([status, (await link.closure(channel)).code], ["101", 4401]);
  link.socket.destroy();
});

test("only the operator's socket makes an operator", async () => {
  for (const user of ["alice", "carol", "operator"])
    assert.equal(await cos.api(await cos.bearer(user)).getOperatorApi(), null);
  const asUser = await fetch(`${cos.origin}/g/${id}`, { headers: await cos.bearer("operator") });
  assert.equal(asUser.status, 404);

  const link = await Link.connect(join(cos.data, "link.sock"));
  assert.equal((await link.open(`/g/${id}`, { as: "alice" })).status, "401");
  link.socket.destroy();
  const mode = (name) => statSync(join(cos.data, name)).mode & 0o777;
  assert.deepEqual([mode("cosctl.sock"), mode("link.sock")], [0o600, 0o660]);
});

test("an agent's token has none of its user's rights", async () => {
  const token = async (user) => ({
    Authorization: `Bearer ${await cos.ctl("token", user, "--agent", "helper")}`,
  });
  assert.equal((await whoami(await token("carol"))).admin, false);
  const headers = await token("alice");
  const api = cos.api(headers).authenticate();
  assert.deepEqual(await api.listGadgets(), { gadgets: [], cursor: null });
  await assert.rejects(async () => api.openGadget(id), { code: "not-found" });
  assert.equal((await handshake(cos.rpcUrl(id), headers)).status, 404);
});
