// The GitHub emulator, behind a proxy that records requests and can answer some itself.
import assert from "node:assert/strict";
import { createEmulator } from "emulate";
import { scriptedGadget } from "./scripted.mjs";
import { startService, tokenFile } from "./service.mjs";
import { freePort } from "./util.mjs";

const TOKEN = "token-of-alice";

/** `apiPath` is where the API is served: "/api/v3" for GitHub Enterprise. */
export async function startGitHub(apiPath = "") {
  const proxy = await startService(async (request, response) => {
    if (!request.url.startsWith(`${apiPath}/`)) return void response.writeHead(404).end();
    request.path = request.url.slice(apiPath.length);
    const reply = await github.intercept(request, () => forward(request));
    if (!reply) return void response.destroy();
    const headers = Object.fromEntries(reply.headers);
    delete headers["transfer-encoding"];
    // As on GitHub, a page's link names the repository by a number.
    headers.link &&= headers.link.replace(/\/repos\/[^/]+\/[^/]+/g, "/repositories/1");
    response.writeHead(reply.status, JSON.parse(JSON.stringify(headers))).end(await reply.text());
  });
  const emulator = await createEmulator({
    service: "github",
    hostname: "127.0.0.1",
    port: await freePort(),
    seed: {
      tokens: { [TOKEN]: { login: "alice" }, "token-of-bob": { login: "bob" } },
      github: { users: [{ login: "alice" }, { login: "bob" }] },
    },
  });
  const direct = (method, path, body, authorization) =>
    fetch(`http://127.0.0.1:${new URL(emulator.url).port}${path}`, {
      method,
      body: body || undefined,
      headers: { "content-type": "application/json", ...(authorization && { authorization }) },
    });
  function forward({ method, path, body, headers }) {
    if (method !== "GET") arrived.push({ method, path, body });
    return direct(method, path, body, headers.authorization);
  }
  const arrived = [];
  const passOn = (_request, next) => next();
  let repos = 0;

  const github = {
    ...proxy,
    /** (request, next) => a Response, or nothing to drop the connection. */
    intercept: passOn,
    /** Sets `intercept` for the rest of the test `t`, for the requests that match. */
    on(t, pattern, handle) {
      const rest = github.intercept;
      github.intercept = (request, next) =>
        pattern.test(`${request.method} ${request.path}`)
          ? handle(request, () => rest(request, next))
          : rest(request, next);
      t.after(() => (github.intercept = passOn));
    },
    connect: (cos) =>
      cos.ctl("--as", "alice", "connect", "github", proxy.url, "--token-file", tokenFile(TOKEN)),

    /** A new private repository, and the means to reach it without the proxy. */
    async repo() {
      const name = `repo${++repos}`;
      const root = `/repos/alice/${name}`;
      const call = async (method, path, body) => {
        const reply = await direct(method, path, JSON.stringify(body), `Bearer ${TOKEN}`);
        assert.ok(reply.ok, `${method} ${path}: ${reply.status}`);
        return reply.status === 204 ? undefined : reply.json();
      };
      await call("POST", "/user/repos", { name, private: true, auto_init: true });
      const url = `${proxy.url}/alice/${name}`;
      const own = () => arrived.filter(({ path }) => path.startsWith(`${root}/`));
      return {
        url,
        root,
        fullName: `alice/${name}`,
        get: (path) => call("GET", root + path),
        send: (method, path, body) => call(method, root + path, body),
        /** The writes that have reached the emulator through the proxy. */
        writes: () => own().map(({ method, path }) => `${method} ${path.slice(root.length)}`),
        bodies: () => own().map(({ body }) => body && JSON.parse(body)),
        gadget: (cos, path = "") => scriptedGadget(cos, url + path),
      };
    },
    async stop() {
      proxy.stop();
      await emulator.close();
    },
  };
  return github;
}

/** A body as people see it on GitHub. */
export const visible = (body) => body.replace(/\s*<!--.*-->$/, "");
