// A loopback wiki for `http` bindings. As real services do, it takes its time, and no two of its
// answers are the same.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { person } from "./people.mjs";
import { startService } from "./service.mjs";
import { keeperOf } from "./vault.mjs";

/**
 * A token is its user's name, perhaps with a dot and more after it. A space has `readers`;
 * `secrets`, {page: its only readers}; `gone`, a set of pages; `answers`, {page: (user) => body};
 * `before(user, page)`, which is awaited and may give a status; its `latency` and content `type`; whether it is
 * `steady`; and `asked`, the users of its requests. `expired` has the tokens that no longer work.
 */
export async function startWiki({ latency = 0 } = {}) {
  const spaces = [];
  const expired = new Set();
  const service = await startService(async (request, response) => {
    const token = request.headers.authorization?.slice("Bearer ".length);
    const user = token?.split(".")[0];
    const [, index, page] = /^\/(\d+)\/(.*)/.exec(request.url);
    const space = spaces[index];
    space.asked.push(user);
    const forced = await space.before?.(user, page);
    if (space.latency) await sleep(space.latency);

    const allowed = (space.secrets[page] ?? space.readers).includes(user);
    const status = space.gone.has(page) ? 404 : allowed ? 200 : 403;
    response.statusCode = forced ?? (!token || expired.has(token) ? 401 : status);
    response.setHeader("content-type", space.type ?? "application/json");
    const stamp = space.steady ? {} : { at: new Date(), requestId: randomUUID() };
    if (response.statusCode === 302) return "Please sign in.";
    if (response.statusCode !== 200) return { error: `${user} cannot have ${page}`, ...stamp };
    return { text: space.answers[page]?.(user) ?? `${index}/${page}`, ...stamp };
  });

  function newSpace(...readers) {
    const url = `${service.url}/${spaces.length}`;
    const space = { url, readers, latency, secrets: {}, gone: new Set(), answers: {}, asked: [] };
    /** Resolves to how many requests came while `work` ran. */
    space.cost = async (work) => {
      const before = space.asked.length;
      await work();
      return space.asked.length - before;
    };
    spaces.push(space);
    return space;
  }

  const connect = (user, token = user.name) =>
    user.api.connectAccount({ gatekeeper: "http", url: service.url, token });

  /** A person() who has an account here. */
  async function member(door, name) {
    const self = person(door, name);
    self.account = await connect(self);
    return self;
  }

  /** One of `owner`'s gadgets, bound to a new space as WIKI and shared with `others`. */
  async function gadgetOf(owner, ...others) {
    const space = newSpace(...[owner, ...others].map(({ name }) => name));
    const made = await keeperOf(owner);
    await made.gadget.bind("WIKI", space.url);
    for (const { name } of others) await made.gadget.share({ user: name, role: "use" });
    const get = (page) => made.call("WIKI", "fetch", String(page));
    const readPages = (count) => Promise.all(Array.from({ length: count }, (_, n) => get(n)));
    return { ...made, space, get, readPages };
  }
  return { service, expired, newSpace, connect, member, gadgetOf };
}
