// Verdicts age while sessions are open.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { startCos, until } from "../support/cos.mjs";
import { startGitHub } from "../support/github.mjs";
import { withSso } from "../support/people.mjs";
import { keeperOf } from "../support/vault.mjs";
import { startWiki } from "../support/wiki.mjs";

const [wiki, github] = [await startWiki(), await startGitHub()];
const env = {
  COS_FETCH_ALLOW: `${wiki.service.pair},${github.pair}`,
  COS_VERIFY_LIFETIME: "500ms",
};
const cos = await startCos({ nginx: withSso, env });
after(async () => {
  wiki.service.stop();
  await github.stop();
  await cos.stop();
});
const [alice, bob] = [await wiki.member(cos, "alice"), await wiki.member(cos, "bob")];

test("someone who is removed from a repository loses the tab that he has open", async () => {
  await github.connect(cos);
  const repo = await github.repo();
  await repo.send("PUT", "/collaborators/bob", { permission: "pull" });
  await bob.api.connectAccount({ gatekeeper: "github", url: github.url, token: "token-of-bob" });
  const { id, gadget } = await keeperOf(alice);
  await gadget.bind("REPO", repo.url);
  await gadget.share({ user: "bob", role: "use" });
  const session = await bob.join(id);
  await repo.send("DELETE", "/collaborators/bob");
  assert.equal((await session.closed).code, 4428);
  assert.equal(await bob.status(id), 403);
  await repo.send("PUT", "/collaborators/bob", { permission: "pull" });
  assert.equal(await bob.status(id), 200);
});

test("a session outlasts many checks, and ends when a page that is read again is no longer his", async () => {
  const { id, space, get, readPages } = await wiki.gadgetOf(alice, bob);
  await readPages(150);
  const session = await bob.join(id);
  const asked = () => space.asked.filter((user) => user === "bob").length;
  const first = asked();
  await until(() => asked() >= first + 8);
  assert.equal((await session.stub.stored()).length, 150);

  space.secrets[7] = ["alice"];
  await get(7);
  const before = asked();
  assert.equal((await session.closed).code, 4428);
  assert.ok(asked() - before <= 12, `it took ${asked() - before} requests`);
});

test("an agent that stays gives the owner no more once she cannot pass", async () => {
  const { id, gadget } = await keeperOf(alice);
  await gadget.share({ user: "bob", role: "use" });
  const space = wiki.newSpace("alice", "bob");
  const agent = await agentOf(cos, bob);
  await agent.give("WIKI", space.url);
  await agent.run(`for (const page of "0123456") await env.WIKI.fetch(page);`);
  await agent.control.introduceGadget(id, "use");
  const session = await agent.join(id);
  space.secrets[0] = ["bob"];
  assert.equal((await session.closed).code, 4428);
  assert.equal(await alice.status(id), 200);
});

test("a paused binding works again once its user could pass, although he is away", async () => {
  const { id, gadget, space, get, call } = await wiki.gadgetOf(alice, bob);
  await get("plan");
  await gadget.share({ user: "bob", role: "build" });
  await bob.api.openGadget(id).bind("HIS", wiki.newSpace("alice", "bob").url);
  const send = () => call("HIS", "fetch", "log").catch(String);
  space.readers = ["alice"];
  await until(async () => /HIS is paused until bob/.test(await send()));
  space.readers.push("bob");
  await until(async () => /^200/.test(await send()));
});
