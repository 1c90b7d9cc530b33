// Verification against the clock.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { refused, withSso } from "../support/people.mjs";
import { keeperOf, member, startVault } from "../support/vault.mjs";

const vault = await startVault();
const env = { ...vault.env, COS_VERIFY_TIMEOUT: "5s", COS_GROUP_LIFETIME: "6s" };
const cos = await startCos({ nginx: withSso, env });
after(async () => {
  vault.service.stop();
  await cos.stop();
});
const alice = await member(cos, "alice");

async function timeOut() {
  const bob = await member(cos, "bob");
  const [A, B] = [vault.newRoom("alice", "bob"), vault.newRoom("alice", "bob")];
  const { id, gadget } = await keeperOf(alice, { A, B });
  await gadget.share({ user: "bob", role: "use" });
  B.before = (user) => (user === "bob" ? new Promise(() => {}) : undefined);
  await refused(bob.api.openGadget(id).getUiBundle(), /the check with Vault timed out/);
  await until(() => A.left.length && B.left.length);
  assert.equal(await cos.redis("keys", `*${id}*:observers`), "");
}

async function groupExpiry() {
  const carol = await member(cos, "carol", "staff");
  const A = vault.newRoom("alice", "carol");
  const { id, gadget } = await keeperOf(alice, { A });
  await gadget.share({ group: "staff", role: "use" });
  assert.equal(await carol.status(id), 200);
  await until(() => A.left.includes(A.entered[0]));
  assert.equal(await cos.redis("keys", `*${id}*:observers`), "");
}

test("waiting", { concurrency: true }, async (t) => {
  await Promise.all([
    t.test("a check that takes too long denies, says so, and rolls back", timeOut),
    t.test("a member whose groups expire stops being an observer", groupExpiry),
  ]);
});
