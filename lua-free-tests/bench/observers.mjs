// Times verifying and reading through `http`, against a wiki whose replies vary.
//
// usage: node lua-free-tests/bench/observers.mjs
import { startCos } from "../support/cos.mjs";
import { withSso } from "../support/people.mjs";
import { startWiki } from "../support/wiki.mjs";

const LATENCY_MS = 150;
const READER = {
  "client.js": "",
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      hanging() {}
      async get(page) { return (await this.env.WIKI.fetch(String(page))).status; }
    }`,
};

const wiki = await startWiki();
const env = { COS_FETCH_ALLOW: wiki.service.pair };
const cos = await startCos({ nginx: withSso, env, sanitized: false });
const alice = await wiki.member(cos, "alice");
const crowd = [];
for (let n = 0; n < 200; n++) crowd.push(await wiki.member(cos, `user${n}`));

async function time(label, space, work, rounds = 1) {
  const start = performance.now();
  const requests = await space.cost(async () => {
    for (let round = 0; round < rounds; round++) await work(round);
  });
  const each = (performance.now() - start) / rounds;
  console.log(`  ${label}: ${each.toFixed(1)} ms, ${requests / rounds} requests`);
}

async function admit(gadget, id, user) {
  await gadget.share({ user: user.name, role: "use" });
  while ((await user.status(id)) !== 200);
}

for (const [past, observers] of [
  [50, 1],
  [50, 200],
  [4900, 1],
]) {
  console.log(`${past} past reads, ${observers} observing`);
  const space = wiki.newSpace("alice", ...crowd.map(({ name }) => name));
  const { id, gadget } = await alice.create(READER);
  await gadget.bind("WIKI", space.url);
  const { stub } = await alice.join(id);
  for (let page = 0; page < past; page++) await stub.get(page);
  const [last, ...others] = crowd.slice(0, observers);
  for (const user of others) await admit(gadget, id, user);

  space.latency = LATENCY_MS;
  await time(`a first open, at ${LATENCY_MS} ms`, space, () => admit(gadget, id, last));
  await time("a later open", space, () => last.status(id), 50);
  await time("a renewal", space, () => last.api.openGadget(id).getVerification(), 3);
  await time("a new read", space, (round) => stub.get(`new${round}`), 3);
  space.latency = 0;
  await time("a repeated read, at once", space, (round) => stub.get(round), 50);
}
wiki.service.stop();
await cos.stop();
