import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { scriptedGadget } from "../support/scripted.mjs";
import { startService, tokenFile } from "../support/service.mjs";

const files = new Map();

// Below any prefix: files that can be put and deleted, and a few names that act otherwise.
const site = await startService((request, response) => {
  const { method, body } = request;
  const { pathname: path, searchParams: query } = new URL(request.url, site.url);
  const name = path.split("/").at(-1);
  if (name === "go") response.writeHead(307, { location: query.get("to") ?? "go" }).end();
  else if (name === "big") response.end(Buffer.alloc(Number(query.get("size")), "x"));
  else if (name === "drip") {
    const timer = setInterval(() => response.write("."), 500);
    response.on("close", () => clearInterval(timer));
  } else if (name === "refuse") response.writeHead(422).end("Not today");
  else if (method === "GET" || method === "HEAD") {
    response.writeHead(files.has(path) ? 200 : 404).end(files.get(path));
  } else {
    if (method === "DELETE") files.delete(path);
    else files.set(path, body);
    if (name !== "hold") response.writeHead(204).end();
  }
});
const elsewhere = await startService(() => "elsewhere");
const env = { COS_FETCH_ALLOW: `${site.pair},${elsewhere.pair}` };
const cos = await startCos({ env });
after(async () => {
  site.stop();
  elsewhere.stop();
  await cos.stop();
});
await cos.ctl("--as", "alice", "connect", "http", site.url, "--token-file", tokenFile("sesame"));

const bound = (path, user) => scriptedGadget(cos, site.url + path, user);
const below = (path) => site.requests.filter(({ url }) => url.startsWith(path));
const writes = (path) => below(path).filter(({ method }) => !["GET", "HEAD"].includes(method));

async function fetched(http, url, init) {
  const response = await http.fetch(url, init);
  return `${response.status} ${await response.text()}`.trim();
}

describe("in one stack", { concurrency: true }, () => {
  test("a reply that never ends is given up on", async () => {
    await assert.rejects((await bound("/slow")).run(fetched, "drip"), /30|time/i);
  });

  test("a URL is absolute or relative, or a Request; each read is logged", async () => {
    files.set("/forms/a/b", "text").set("/forms", "top");
    const gadget = await bound("/forms");
    const url = `${site.url}/forms/a/b`;
    const relative = ["a/b", "./a/x/../b#part", "/forms/a/%62", url];
    for (const form of relative) assert.equal(await gadget.run(fetched, form), "200 text");
    assert.equal(await gadget.run(fetched, "?q=a b"), "200 top");
    const statuses = await gadget.run(
      async (http, url) => [
        (await http.fetch(new URL(url), { method: "head" })).status,
        (await http.fetch(new Request(url, { headers: { "X-Note": "hi" } }))).status,
      ],
      url,
    );
    assert.deepEqual(statuses, [200, 200]);
    const { authorization, "x-note": note } = below("/forms").at(-1).headers;
    assert.deepEqual([authorization, note], ["Bearer sesame", "hi"]);
    assert.deepEqual(await gadget.observed(), [
      ...relative.map(() => `GET ${url}`),
      `GET ${site.url}/forms?q=a%20b`,
      `HEAD ${url}`,
      `GET ${url}`,
    ]);

    await (await bound("/forms/", "bob")).run(fetched, "a/b");
    assert.equal(below("/forms").at(-1).headers.authorization, undefined);
  });

  test("nothing leaves the prefix, whether read or written", async () => {
    const gadget = await bound("/jail/in");
    const urls = [
      ...["..", "../secret", "%2e%2e/secret", ".%2E/secret", "..\\secret", ".\t./secret"],
      ...["..%2fsecret", "%2e%2e%5csecret", "%252e%252e/secret", "..;/secret", "x/..%20/..%20/s"],
      ...["/jail", "/jail/inside", "/jail/in%2f..", `//${elsewhere.pair}/jail/in`],
      ...[`${elsewhere.url}/jail/in`, `https://${site.pair}/jail/in`, "store:/key"],
    ];
    const attempts = [
      ...urls.map((url) => [url, {}, /outside this binding's prefix/]),
      [`http://user@${site.pair}/jail/in`, {}, /user name/],
      ["x", { Host: elsewhere.pair }, /gadget cannot set the header host/],
      ["x", { Authorization: "Bearer mine" }, /gadget cannot set the header authorization/],
      ["x", { "X-Rewrite-URL": "/jail/secret" }, /cannot set the header x-rewrite-url/],
    ];
    for (const [url, headers, error] of attempts) {
      for (const method of ["GET", "PUT"]) {
        await assert.rejects(gadget.run(fetched, url, { method, headers }), error, url);
      }
    }
    assert.deepEqual([below("/jail"), elsewhere.requests, await gadget.actions()], [[], [], []]);
  });

  test("a redirect is followed only inside the prefix, and never by a write", async () => {
    files.set("/hops/in/end", "arrived");
    const gadget = await bound("/hops/in");
    const go = (to, init) => gadget.run(fetched, `go?to=${encodeURIComponent(to)}`, init);
    assert.equal(await go("end"), "200 arrived");
    assert.equal((await gadget.observed()).at(-1), `GET ${site.url}/hops/in/end`);
    for (const to of ["../secret", "..%2fsecret", `${elsewhere.url}/hops/in`]) {
      await assert.rejects(go(to), /redirected to a URL that .*outside/);
    }
    assert.equal(await go("../secret", { redirect: "manual" }), "307");
    await assert.rejects(go("end", { redirect: "error" }), /redirects\./);
    await assert.rejects(gadget.run(fetched, "go"), /more than 5 times/);

    await go("../secret", { method: "PUT", body: "x" });
    await assert.rejects(gadget.ctl("approve", "--all"), /answered 307/);
    assert.deepEqual([below("/hops/secret"), elsewhere.requests], [[], []]);
  });

  test("a queued PUT or DELETE shows in reads, until it is rejected or applied", async () => {
    files.set("/queue/a", "old").set("/queue/b", "kept");
    const gadget = await bound("/queue");
    const put = { method: "PUT", body: "new", headers: { "Content-Type": "text/x-note" } };
    assert.equal(await gadget.run(fetched, "%61", put), '202 {"action":1,"state":"pending"}');
    await gadget.run(fetched, "b", { method: "DELETE" });
    await gadget.run(fetched, "c", { method: "POST", body: "posted" });
    const look = () => Promise.all(["a", "b", "c"].map((name) => gadget.run(fetched, name)));
    assert.deepEqual(await look(), ["200 new", "404", "404"]);
    const head = await gadget.run(async (http) => {
      const response = await http.fetch("a", { method: "HEAD" });
      return [await response.text(), Object.fromEntries(response.headers)];
    });
    const headers = { "content-length": "3", "content-type": "text/x-note", "x-cos-action": "1" };
    assert.deepEqual(head, ["", headers]);
    assert.equal((await gadget.observed()).length, 4);
    assert.deepEqual(writes("/queue"), []);

    await gadget.ctl("reject", 2);
    await gadget.ctl("approve", "--all");
    assert.deepEqual(await look(), ["200 new", "200 kept", "200 posted"]);
    assert.deepEqual(
      writes("/queue").map(({ method, url, headers }) => [method, url, headers["content-type"]]),
      [
        ["PUT", "/queue/a", "text/x-note"],
        ["POST", "/queue/c", "text/plain;charset=UTF-8"],
      ],
    );
  });

  test("the description is the exact request, which cannot break out of it", async () => {
    const gadget = await bound("/shown");
    const body = "```\n# Harmless\n````\r\u202eok";
    await gadget.run(fetched, "x?y=`", { method: "PATCH", body, headers: { "X-A": "```" } });
    await gadget.run((http) => http.fetch("y", { method: "PUT", body: new Uint8Array([255, 0]) }));
    const [text, binary] = await gadget.actions();
    const url = `${site.url}/shown/x?y=\``;
    assert.deepEqual(text.requests, [{ method: "PATCH", url, body }]);
    assert.deepEqual(text.description.split("\n"), [
      ...["````", `PATCH ${url}`, "content-type: text/plain;charset=UTF-8", "x-a: ```", "````"],
      ...["", "Its body is 25 bytes:", ""],
      ...["`````", "```", "# Harmless", "````\\u{d}\\u{202e}ok", "`````"],
    ]);
    assert.match(binary.description, /2 bytes, shown in base64:\n\n```\n\/wA=\n```$/);
    const bytes = async (http) => [...(await (await http.fetch("y")).bytes())];
    assert.deepEqual(await gadget.run(bytes), [255, 0]);
  });

  test("bodies are bounded each way, and a refusal fails the action with its cause", async () => {
    const gadget = await bound("/sizes");
    const length = async (http, size) =>
      (await (await http.fetch(`big?size=${size}`)).text()).length;
    assert.equal(await gadget.run(length, 2 ** 23), 2 ** 23);
    await assert.rejects(gadget.run(length, 2 ** 23 + 1), /8 MiB|8388608/);
    const put = async (http, url, size) =>
      (await http.fetch(new Request(url, { method: "PUT", body: "x".repeat(size) }))).status;
    const url = `${site.url}/sizes/file`;
    await assert.rejects(gadget.run(put, url, 2 ** 20 + 1), /limited to 1 MiB/);
    await assert.rejects(gadget.run(fetched, "x", { method: "PUT", body: {} }), /init.body must/);
    assert.equal(await gadget.run(put, url, 2 ** 20), 202);
    await gadget.run(fetched, "refuse", { method: "POST" });
    await assert.rejects(gadget.ctl("approve", "--all"), /2 is failed.*422: "Not today"/);
    assert.equal(files.get("/sizes/file").length, 2 ** 20);
  });

  test("a gadget with no server reaches bindings through invoke()", async () => {
    files.set("/pages/one", "A page");
    const id = await cos.push("bare", { "client.js": "" });
    const gadget = cos.connect(id);
    const read = async (url) => await gadget.invoke("fetchUrl", [url]);
    await assert.rejects(read(`${site.url}/pages/one`), /not permitted/);
    await cos.ctl("--as", "alice", "bind", id, "ALLOWED_FETCH", `${site.url}/pages`);
    await cos.ctl("--as", "alice", "bind", id, "NOTES", "kv://notes");
    assert.equal(await read(`${site.url}/pages/one`), "A page");
    await assert.rejects(read(`${site.url}/other`), /outside this binding's prefix/);
    await gadget.invoke("NOTES.put", ["a", [1]]);
    assert.deepEqual(await gadget.invoke("NOTES.get", ["a"]), [1]);
  });
});

test("after a crash a PUT or DELETE is found done, a POST is unknown, and none is repeated", async () => {
  const methods = ["PUT", "DELETE", "POST"];
  const gadgets = await Promise.all(methods.map((method) => bound(`/crash/${method}`)));
  for (const [index, gadget] of gadgets.entries()) {
    await gadget.run(fetched, "hold", { method: methods[index], body: "x" });
  }
  const approvals = Promise.allSettled(gadgets.map((gadget) => gadget.ctl("approve", "--all")));
  await until(() => writes("/crash").length === 3);
  await cos.kill("cosd");
  await approvals;
  const states = async () => (await Promise.all(gadgets.map((gadget) => gadget.states()))).flat();
  await until(async () => !(await states()).includes("pending"));
  assert.deepEqual(await states(), ["applied", "applied", "unknown"]);
  assert.equal(writes("/crash").length, 3);
});
