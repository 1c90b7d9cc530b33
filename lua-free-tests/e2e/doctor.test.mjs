// What `cosctl doctor` finds by fetching the pages. One proxy in front does each kind of harm in
// turn; e2e/monitoring has the checks of cosd and Redis.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { freePort, startCos, tempFolder } from "../support/cos.mjs";
import { startCosd } from "../support/daemon.mjs";

const folder = tempFolder();
const [key, cert, users, file] = ["key", "cert", "users", "file"].map((name) => join(folder, name));
const making = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=cos
  -addext subjectAltName=IP:127.0.0.1`.split(/\s+/);
execFileSync("openssl", [...making, "-keyout", key, "-out", cert], { stdio: "pipe" });
writeFileSync(users, "ann:{PLAIN}secret\n");

const port = await freePort();
const address = `https://127.0.0.1:${port}/cos/`;
const mount = (inside = "") =>
  `location /cos/ { cos_public_url ${address}; cos_pass @LINK@; ${inside} }`;
const password = `auth_basic_user_file ${users}; auth_basic`;

/** nginx's servers, by name. */
const SERVERS = {
  sound: `${mount()} add_header Content-Security-Policy "default-src 'self'" always;
    location ~* \\.(js|css)$ { expires 7d; }`,
  unaware: "location /cos/ { cos_pass @LINK@; }",
  taken: `${mount()} location ~ \\.css$ { deny all; } location ~ /api { return 404; }
    location /cos/frame { return 200 other; }`,
  dotless: `${mount()} location ~ /\\. { deny all; }`,
  locked: mount(`${password} cos;`),
  recipe: mount(`${password} $realm;`),
};
const servers = Object.entries(SERVERS).map(
  ([name, text]) => `server { listen 127.0.0.1:@PORT@; server_name ${name}; ${text} }`,
);
const cos = await startCos({
  env: { COS_PUBLIC_URL: address, COS_FETCH_CA: cert },
  nginx: (text) =>
    text.replace(
      /\}\s*$/,
      () => `map $http_authorization $realm { "~^Bearer cos_" off; default cos; }
        ${servers.join("\n")} }`,
    ),
});

/** What the proxy does now: which server it asks, and the headers that it sets or drops each way. */
let harm;
const changed = (headers, changes) =>
  Object.fromEntries(Object.entries({ ...headers, ...changes }).filter(([, value]) => value));
const inward = ({ headers }) => changed(headers, { host: harm.server ?? "sound", ...harm.request });

const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (from, to) => {
  const options = { host: "127.0.0.1", port: cos.port, path: from.url, headers: inward(from) };
  request(options, (reply) => {
    const headers = changed(reply.headers, { ...harm.reply, "content-length": "" });
    to.writeHead(reply.statusCode, [...Object.entries(headers), ...(harm.add ?? [])].flat());
    if (from.url.includes("/frame?")) to.write(harm.inject ?? "");
    reply.pipe(to);
  }).end();
}).on("upgrade", (from, socket) => {
  const lines = Object.entries(inward(from)).map((header) => `${header.join(": ")}\r\n`);
  const inner = connect(cos.port, "127.0.0.1").on("error", () => {});
  inner.write(`GET ${from.url} HTTP/1.1\r\n${lines.join("")}\r\n`);
  socket.on("error", () => {}).on("close", () => inner.destroy());
  socket.pipe(inner).pipe(socket);
});
await once(proxy.listen(port, "127.0.0.1"), "listening");
after(() => cos.stop().finally(() => proxy.close()));

const OUTSIDE = ["nginx", "origin", "pages", "websocket"];

/** The findings from outside, as "LEVEL CHECK MESSAGE FIX". */
async function doctor(changes, args = [], data = cos.data) {
  harm = changes;
  const env = { ...cos.env, COS_DATA: data };
  const { status, stdout } = await cos.tryCtl(["--json", "doctor", ...args], { env });
  const findings = JSON.parse(stdout);
  assert.equal(status, findings.some(({ level }) => level === "problem") ? 1 : 0);
  assert.ok(findings.every((finding) => !("site" in finding)));
  return findings
    .filter(({ check }) => OUTSIDE.includes(check))
    .map(({ level, check, message, fix = "" }) => `${level} ${check} ${message} ${fix}`);
}

/** The findings that are not `ok` must be just these. */
function complains(findings, ...patterns) {
  const complaints = findings.filter((finding) => !finding.startsWith("ok "));
  assert.equal(complaints.length, patterns.length, findings.join("\n"));
  for (const [i, pattern] of patterns.entries()) assert.match(complaints[i], pattern);
}

const passes = (findings) =>
  assert.deepEqual(
    findings.map((finding) => finding.split(" ", 2).join(" ")),
    OUTSIDE.map((check) => `ok ${check}`),
    findings.join("\n"),
  );

test("a company's server passes, behind TLS and harmless headers", async () => {
  const add = [
    ["Strict-Transport-Security", "max-age=60"],
    ["X-Content-Type-Options", "nosniff"],
    ["X-Frame-Options", "DENY"],
  ];
  const findings = await doctor({ add });
  passes(findings);
  assert.match(findings[3], /A WebSocket opens/);
});

test("a header that a proxy adds is named once, with the pages that have it", async () => {
  complains(
    await doctor({ add: [["Content-Security-Policy", "default-src 'self'"]] }),
    /^problem pages .*`content-security-policy: default-src 'self'`.* \/login, \/g\/check, \/frame, .*\/assets\/workshop\.js.* leave that header off/,
  );
  const add = [
    ["Content-Security-Policy", "upgrade-insecure-requests"],
    ["Cross-Origin-Embedder-Policy", "require-corp"],
  ];
  complains(
    await doctor({ add }),
    /^warning pages .*`content-security-policy: upgrade-insecure-requests`/,
    /^problem pages .*`cross-origin-embedder-policy: require-corp`/,
  );
});

test("so is what it takes away or changes", async () => {
  const reply = { "cache-control": "max-age=600", "connection-allowlist": "" };
  complains(
    await doctor({ reply, inject: "<script></script>" }),
    /^warning pages .*replaces the header cache-control/,
    /^problem pages .*connection-allowlist, which confines gadgets. Seen at \/frame, /,
    /^warning pages A proxy changes the body. Seen at \/frame Have/,
  );
  complains(await doctor({ reply: { "cos-address": "" } }), /^warning nginx .*Restart nginx/);
});

test("a rewritten Host gets the line that mends it", async () => {
  complains(
    await doctor({ server: "unaware" }),
    new RegExp(`^problem origin .*http://unaware/cos/.*\`cos_public_url ${address};\``),
  );
});

test("paths that other locations take are listed", async () => {
  complains(
    await doctor({ server: "taken" }),
    /^problem pages .*status 200. Seen at \/frame, \/frame\/strict, \/frame\/export .*\^~/,
    /^problem pages .*status 403. Seen at \/assets\/shell.css, \/assets\/workshop.css /,
    /^problem websocket .*status 404.*no other location/,
  );
  complains(await doctor({ server: "dotless" }), /^warning pages .*MCP clients.*\.well-known/);
});

test("a proxy that does not pass a WebSocket's headers", async () => {
  complains(await doctor({ request: { upgrade: "" } }), /^problem websocket .*405.*Upgrade/);
  complains(
    await doctor({ request: { "sec-websocket-protocol": "" } }),
    /^problem websocket .*drops the header Sec-WebSocket-Protocol/,
  );
});

test("behind a login it says how to be let in, unless tokens are", async () => {
  const server = "locked";
  complains(await doctor({ server }), /^warning nginx .*401.*could not be checked.*--header-file/);
  writeFileSync(file, `Authorization: Basic ${btoa("ann:secret")}\r\n`);
  passes(await doctor({ server }, ["--header-file", file]));
  passes(await doctor({ server: "recipe" }));

  writeFileSync(file, "a-bare-secret\n");
  const { status, stderr } = await cos.tryCtl(["doctor", "--header-file", file]);
  assert.equal(status, 2);
  assert.doesNotMatch(stderr, /a-bare-secret/);
});

test("a certificate that is not trusted, and an nginx that is down", async (t) => {
  const other = await startCosd({ COS_REDIS: `unix:${cos.redisSocket}`, COS_PUBLIC_URL: address });
  t.after(() => other.stop());
  complains(await doctor({}, [], other.data), /^problem nginx .*certificate.*COS_FETCH_CA/);
  proxy.close();
  complains(await doctor({}), /^problem nginx .*cannot be fetched.*connect.*Start nginx/);
});
