// What leaves cosd, and what comes back. Every address here is one of this file's own listeners.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { startCos, tempFolder, until } from "../support/cos.mjs";
import { boundGadget, relayGatekeepers, startService, tokenFile } from "../support/service.mjs";

const MAX = 8 * 1024 * 1024;
const TOKEN = "secret/to+ken";
let cos, open, closed, trusted, untrusted, gadget;

function certificate() {
  const [key, file] = [join(tempFolder(), "key"), join(tempFolder(), "cert")];
  const options = "req -x509 -newkey ed25519 -nodes -subj /CN=peer -addext".split(" ");
  const args = [...options, "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", file];
  execFileSync("openssl", args, { stdio: "ignore" });
  return { key: readFileSync(key), cert: readFileSync(file), file };
}

function handle(request, response) {
  const [, route, argument] = request.url.split("/");
  const given = request.headers.authorization;
  switch (route) {
    case "redirect":
      return void response.writeHead(302, { Location: `${open.url}/target` }).end();
    case "echo":
      response.writeHead(200, { "X-Echo": given, "Set-Cookie": "a=b", "X-Two": ["1", "2"] });
      return void response.end(
        `${given} ${encodeURIComponent(given)} ${given.replace("/", "\\/")}`,
      );
    case "zeros":
      response.writeHead(200, { "Content-Encoding": "gzip" });
      return void response.end(gzipSync(Buffer.alloc(Number(argument), "0")));
    case "headers":
      for (let i = 0; i < 70; i++) response.setHeader(`X-${i}`, "x".repeat(1000));
      return {};
    case "drop":
      return void request.socket.destroy();
    case "cut":
      return void response
        .writeHead(200, { "Content-Length": 9 })
        .write("half", () => response.destroy());
    case "hang":
      return;
    case "locked":
      response.statusCode = 401;
      return {};
    default:
      return {};
  }
}

before(async () => {
  const [good, bad] = [certificate(), certificate()];
  const services = [undefined, undefined, good, bad].map((tls) => startService(handle, tls));
  [open, closed, trusted, untrusted] = await Promise.all(services);
  const url = "{prefix}/{...}";
  const [reads, writes] = [[{ method: "GET", url }], [{ method: "*", url }]];
  const web = {
    signIn: "optional",
    token: { header: "Authorization", prefix: "Bearer " },
    resources: [{ kind: "prefix", url: "{prefix}", reads, writes }],
  };
  cos = await startCos({
    env: {
      COS_GATEKEEPERS: relayGatekeepers({ web }),
      COS_FETCH_ALLOW: [open, trusted, untrusted].map(({ pair }) => pair).join(),
      COS_FETCH_CA: good.file,
      all_proxy: untrusted.url.replace("https", "http"),
      no_proxy: "",
    },
  });
  await connect(`${open.url}/any/page`);
  gadget = await bind(open.url);
});
after(() => Promise.all([cos, open, closed, trusted, untrusted].map((part) => part.stop())));

const bind = (url, user = "alice") => boundGadget(cos, user, url, "--vendor", "web");
const connect = (url, user = "alice", token = TOKEN) =>
  cos.ctl("--as", user, "connect", "web", url, "--token-file", tokenFile(token));
const readAt = async (url, user) => (await bind(url, user)).read(url);

test("the normalised request is what is sent, with the credential and through no proxy", async () => {
  await gadget.read(`${open.url.toUpperCase()}/%61 b?c#d`, { headers: { "X-Empty": "" } });
  const [{ headers }] = open.sent("/a%20b?c");
  assert.equal(headers.authorization, `Bearer ${TOKEN}`);
  assert.equal(headers.host, open.pair);
  assert.equal(headers["x-empty"], "");
  assert.equal((await gadget.read(`${open.url}/head`, { method: "HEAD" })).text, "");
  assert.equal((await gadget.write(`${open.url}/post`, "a\0é")).state, "applied");
  assert.equal(open.sent("/post")[0].body, "a\0é");
  assert.equal(untrusted.connections, 0);
});

test("a credential is for one user and one origin, and may have its own scheme", async () => {
  assert.equal((await readAt(`${open.url}/locked`, "bob")).status, 401);
  await readAt(`${trusted.url}/other`);
  for (const { headers } of [...open.sent("/locked"), ...trusted.sent("/other")])
    assert.equal(headers.authorization, undefined);
  await connect(trusted.url, "bob", "Basic YTpi");
  assert.match((await readAt(`${trusted.url}/echo`, "bob")).text, /^Basic \*{4} /);
  assert.equal(trusted.sent("/echo")[0].headers.authorization, "Basic YTpi");
  await assert.rejects(bind(`${open.url}/a?key=1`), /cannot have a query/);
});

test("a private address is refused under each of its names, unless it is listed", async () => {
  for (const host of ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"])
    await assert.rejects(
      readAt(`http://${host}:${closed.port}/`),
      /private address.*COS_FETCH_ALLOW/,
    );
  assert.equal((await (await bind(closed.url)).write(closed.url, "x")).state, "failed");
  await assert.rejects(connect(closed.url), /only over https/);
  assert.equal(closed.connections, 0);
  assert.equal((await readAt(`http://localhost:${open.port}/`)).status, 200);
});

test("a certificate must be trusted, and name the host", async () => {
  await assert.rejects(readAt(untrusted.url), /Cannot reach.*certificate/);
  await assert.rejects(readAt(`https://localhost:${trusted.port}/misnamed`), /certificate/);
  assert.equal((await (await bind(untrusted.url)).write(untrusted.url, "x")).state, "failed");
  assert.deepEqual([...untrusted.requests, ...trusted.sent("/misnamed")], []);
});

test("a redirect is handed back, not followed", async () => {
  const { status, headers } = await gadget.read(`${open.url}/redirect`);
  assert.deepEqual([status, headers.location], [302, `${open.url}/target`]);
  assert.deepEqual(open.sent("/target"), []);
});

test("an actor gets neither an echoed credential nor a cookie", async () => {
  const { headers, text } = await gadget.read(`${open.url}/echo`);
  assert.match(text, /^Bearer \*+ Bearer%20\*+ Bearer \*+$/);
  assert.match(headers["x-echo"], /^Bearer \*+$/);
  assert.equal(headers["set-cookie"], undefined);
  assert.equal(headers["x-two"], "1, 2");
});

test("a reply is whole, and bounded after decompression", async () => {
  const { text, headers } = await gadget.read(`${open.url}/zeros/100000`);
  assert.deepEqual([text.length, headers["content-encoding"]], [100000, undefined]);
  await assert.rejects(gadget.read(`${open.url}/zeros/${MAX + 1}`), /too large/);
  await assert.rejects(gadget.read(`${open.url}/headers`), /headers are over the limit/);
  await assert.rejects(gadget.read(`${open.url}/cut`), /No complete reply/);
});

test("reads share a connection, but a write whose connection dies is not sent again", async () => {
  const anonymous = await bind(open.url, "carol");
  await anonymous.read(`${open.url}/first`);
  await anonymous.read(`${open.url}/second`);
  assert.equal(open.sent("/first")[0].socket, open.sent("/second")[0].socket);
  assert.equal((await anonymous.write(`${open.url}/drop`, "once")).state, "unknown");
  assert.equal(open.sent("/drop").length, 1);
});

test("a silent service holds up nobody else, and is given up on", async () => {
  const hanging = assert.rejects(gadget.read(`${open.url}/hang`), /timed out/);
  await until(() => open.sent("/hang").length);
  assert.equal((await gadget.read(`${open.url}/meanwhile`)).status, 200);
  assert.equal(open.sent("/hang")[0].socket.destroyed, false);
  await hanging;
});
