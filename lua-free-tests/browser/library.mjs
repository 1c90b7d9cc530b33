// A library of books on loopback: its service, its OAuth provider, and gatekeepers for it.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import Provider from "oidc-provider";
import { booksManifest, startService } from "../support/service.mjs";

export const HOSTILE = `</bdi><img src=x onerror="alert(1)"><b>&amp; é`;

const GATEKEEPER = `
import { RpcTarget } from "cloudflare:workers";
export class Gatekeeper {
  constructor(ctx) { this.ctx = ctx; }
  describe() { return { title: this.ctx.resource.params.name + ${JSON.stringify(HOSTILE)} }; }
  async listResources({ query = "", cursor = 0 }) {
    const url = this.ctx.service.api + "/shelves/all?" + new URLSearchParams({ query, cursor });
    return (await this.ctx.fetch(url)).json();
  }
  async addObserver(id, verifier) {
    const reply = await verifier.fetch(this.ctx.resource.url);
    if (!reply.ok) throw new Error("That book is not theirs.");
  }
  startSession() { return new RpcTarget(); }
}`;

/** The provider's own sign-in page loads a font from the internet, so this one takes its place. */
async function interact(provider, request, response) {
  const answer = new URL(request.url, provider.issuer).searchParams.get("answer");
  if (!answer) {
    response.setHeader("Content-Type", "text/html");
    response.end(
      `<a id=allow href="?answer=allow">Allow</a> <a id=deny href="?answer=deny">Deny</a>`,
    );
    return;
  }
  const grant = new provider.Grant({ accountId: "reader", clientId: "cos" });
  grant.addOIDCScope("openid");
  const allowed = { login: { accountId: "reader" }, consent: { grantId: await grant.save() } };
  const result = answer === "allow" ? allowed : { error: "access_denied" };
  await provider.interactionFinished(request, response, result);
}

/** Signs in whoever allows it as "reader". */
async function startProvider(callback) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const provider = new Provider(`http://127.0.0.1:${server.address().port}`, {
    clients: [
      {
        client_id: "cos",
        client_secret: "secret",
        redirect_uris: [callback],
        token_endpoint_auth_method: "client_secret_post",
      },
    ],
    features: { devInteractions: { enabled: false } },
    renderError: (ctx, out) => (ctx.body = JSON.stringify(out)),
    pkce: { required: () => true },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  });
  const serve = provider.callback();
  server.on("request", (request, response) =>
    request.url.startsWith("/interaction/")
      ? interact(provider, request, response)
      : serve(request, response),
  );
  return { provider, stop: () => server.close().closeAllConnections() };
}

/**
 * Adds gatekeepers to the COS_GATEKEEPERS of `env`: "books", with OAuth, and one for each
 * [name, code] that `pickers(service's URL)` gives. Tokens start with "good" or are the provider's,
 * and work until they are in `revoked`. "good-stranger" may read no book.
 */
export async function startLibrary(env, publicUrl, pickers = () => ({})) {
  const { provider, stop } = await startProvider(`${publicUrl}/oauth/callback`);
  const revoked = new Set();
  const service = await startService(async (request, response) => {
    const token = request.headers.authorization?.slice("Bearer ".length) ?? "none";
    const sub = token.startsWith("good")
      ? HOSTILE
      : (await provider.AccessToken.find(token))?.accountId;
    if (!sub || revoked.has(token)) response.statusCode = 401;
    else if (token === "good-stranger" && request.url.startsWith("/books/"))
      response.statusCode = 403;
    const { query = "", cursor } = Object.fromEntries(
      new URL(request.url, service.url).searchParams,
    );
    const names = ["dune", "emma", "ulysses"].filter((name) => name.includes(query));
    const resources = names
      .map((name) => ({ url: `${service.url}/books/${name}`, title: name, snippet: HOSTILE }))
      .splice(Number(cursor), 2);
    return { sub, resources, cursor: cursor === "0" && names.length > 2 ? "2" : undefined };
  });

  function add(name, members, code = "") {
    const manifest = {
      api: 1,
      observers: "account",
      title: name,
      description: HOSTILE,
      ...booksManifest(service.url),
      ...members,
    };
    const file = `/*! gatekeeper ${JSON.stringify(manifest)} */${GATEKEEPER}${code}`;
    writeFileSync(join(env.COS_GATEKEEPERS, `${name}.js`), file);
  }
  const { issuer } = provider;
  const [authorizeUrl, tokenUrl] = [`${issuer}/auth`, `${issuer}/token`];
  add("books", {
    oauth: { authorizeUrl, tokenUrl, scopes: ["openid"], params: { prompt: "consent" } },
  });
  for (const [name, code] of Object.entries(pickers(service.url))) {
    add(name, { picker: true }, `export const picker = ${JSON.stringify(code)};`);
  }
  Object.assign(env, {
    COS_FETCH_ALLOW: [env.COS_FETCH_ALLOW, service.pair, new URL(issuer).host].join(),
    COS_OAUTH_BOOKS_CLIENT_ID: "cos",
    COS_OAUTH_BOOKS_CLIENT_SECRET: "secret",
  });
  return {
    service,
    revoked,
    stop() {
      stop();
      service.stop();
    },
  };
}
