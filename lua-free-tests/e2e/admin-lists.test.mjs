// What the Admin Panel lists: featured blueprints, users and running gadgets.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, writeFolder } from "../support/cos.mjs";
import { refused } from "../support/people.mjs";

const env = {
  COS_ADMINS: "root",
  COS_BLUEPRINTS: writeFolder("blueprints", { "one/client.js": "", "two/client.js": "" }),
};
const cos = await startCos({ env });
after(() => cos.stop());

const apiOf = async (user) => cos.api(await cos.bearer(user)).authenticate();
const [root, alice, bob] = await Promise.all(["root", "alice", "bob"].map(apiOf));
const admin = await root.getAdminApi();
const logged = async (event) => (await admin.listAudit({ event })).entries;

test("a featured blueprint comes first in everyone's list, once, until it is taken off", async () => {
  const gadget = alice.openGadget(await cos.push("board", { "client.js": "" }));
  const { id } = await gadget.publishBlueprint();
  const listed = async (api) =>
    (await api.listBlueprints()).blueprints.map((each) => each.id + (each.featured ? "*" : ""));
  assert.deepEqual(await listed(bob), ["one", "two"]);

  await refused(cos.ctl("--as", "alice", "admin", "feature", id), /not in COS_ADMINS/);
  await refused(admin.setFeatured("three", true), /no such blueprint/);
  await cos.ctl("admin", "feature", "two");
  await admin.setFeatured(id, true);
  await admin.setFeatured("two", true);
  assert.deepEqual(await listed(bob), ["two*", `${id}*`, "one"]);
  assert.deepEqual(await listed(alice), ["two*", `${id}*`, "one"]);
  assert.deepEqual(
    (await logged("blueprint.feature")).map(({ title }) => title),
    ["two", "board"],
  );

  await cos.ctl("admin", "unfeature", "two");
  assert.deepEqual(await listed(bob), [`${id}*`, "one", "two"]);
  await alice.openBlueprint(id).delete();
  assert.deepEqual(await listed(bob), ["one", "two"]);
});

test("no more than 100 are featured", async () => {
  const gone = Array.from({ length: 100 }, (_, n) => [`gone-${n}`, `{"id":"gone-${n}"}`]);
  await cos.redis("HSET", "cos:{c:admin}:featured", ...gone.flat());
  await refused(admin.setFeatured("one", true), /At most 100/);
  await admin.setFeatured("gone-0", false);
  await admin.setFeatured("one", true);
  assert.equal((await bob.listBlueprints()).blueprints.length, 2);
});
