// What the fakes of vendors share: tokens, faults that a test injects, and a crash at a write.
import assert from "node:assert/strict";
import { startService, tokenFile } from "./service.mjs";
import { until } from "./util.mjs";

/** `serve(request)` gives a Response. `request.user` is whose token it has, if anyone's. */
export async function startVendor(name, serve) {
  const faults = [];
  const service = await startService(async (request, response) => {
    request.user = /token-of-(\w+)$/.exec(request.headers.authorization ?? "")?.[1];
    const at = faults.findIndex(([pattern]) => pattern.test(`${request.url} ${request.body}`));
    const next = () => serve(request);
    const reply = await (at < 0 ? next() : faults.splice(at, 1)[0][1](next));
    if (!reply) return void response.destroy();
    const body = await reply.text();
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(body);
  });
  /** `handle(next)` answers the next request that matches; with nothing, to drop the connection. */
  const once = (pattern, handle) => void faults.push([pattern, handle]);
  return Object.assign(service, {
    once,
    /** The next request that matches gets no answer, whether it `arrives` or not. */
    lose: (pattern, arrives) => once(pattern, async (next) => void (arrives && (await next()))),
    connect(cos, user = "alice") {
      const file = tokenFile(`token-of-${user}`);
      return cos.ctl("--as", user, "connect", name, service.url, "--token-file", file);
    },
    /** Approves all, kills cosd at the request that matches, and waits for the next to settle. */
    async crashAt(cos, gadget, pattern, arrives) {
      const killed = new Promise((resolve) =>
        once(pattern, async (next) => {
          if (arrives) await next();
          resolve(await cos.kill("cosd"));
        }),
      );
      await assert.rejects(gadget.ctl("approve", "--all"));
      await killed;
      await until(async () => {
        const states = await gadget.states();
        return states.includes("unknown") || !states.includes("pending");
      });
    },
  });
}

/** What `user` is told when verified: "verified", "refused", "unreachable" and so on. */
export async function verdictOn(cos, gadget, user) {
  const api = cos.api(await cos.bearer(user)).authenticate();
  const [{ state }] = await api.openGadget(gadget.id).getVerification();
  return state;
}

/** Approves all, or retries one, and expects that to leave the first open action in `state`. */
export async function assertStops(gadget, state, error, ...command) {
  await gadget.ctl(...(command.length ? command : ["approve", "--all"])).catch(() => {});
  const action = (await gadget.actions()).find((one) => one.error);
  assert.equal(action?.state, state);
  assert.match(action.error, error);
  assert.doesNotMatch(action.error, /Part of it/);
}
