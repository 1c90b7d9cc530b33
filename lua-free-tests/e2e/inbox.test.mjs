// One person's finished actions and rules, across gadgets.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { boundGadget, startNotes } from "../support/notes.mjs";
import { refused } from "../support/people.mjs";

const service = await startNotes();
const cos = await startCos({ env: service.env });
after(async () => {
  service.stop();
  await cos.stop();
});

const alice = cos.api().authenticate();
const bob = cos.api(await cos.bearer("bob")).authenticate();
const history = async (api = alice) =>
  (await api.listDecidedActions()).actions.map(({ title, state }) => `${title} ${state}`);

test("the history has what is finished with, the latest first, and only for its person", async () => {
  const [one, two] = [await boundGadget(cos, service), await boundGadget(cos, service)];
  await one.gadget.addMany(3);
  await two.gadget.board("add", "other");
  assert.deepEqual(await history(), []);
  await one.api.approveActions([1]);
  await two.api.rejectActions([1]);
  await one.api.approveActions([2]);
  assert.deepEqual(await history(), ["Add n1 applied", "Add other rejected", "Add n0 applied"]);

  const oldest = (await alice.listDecidedActions()).actions.at(-1);
  assert.deepEqual(
    [oldest.gadget, oldest.gadgetTitle, oldest.revertRequests],
    [one.id, "Jotter", [{ method: "DELETE", url: `${one.board.api}/101` }]],
  );
  await alice.openGadget(oldest.gadget).revertAction(oldest.id);
  assert.deepEqual(await history(), ["Add n0 reverted", "Add n1 applied", "Add other rejected"]);

  await one.api.share({ user: "bob", role: "build" });
  assert.deepEqual(await history(bob), []);
  await one.api.delete();
  assert.deepEqual(await history(), ["Add other rejected"]);
  await two.api.delete();
});

test("its pages neither skip nor repeat actions that closed together", async () => {
  const { id, gadget, api } = await boundGadget(cos, service);
  await gadget.addMany(120);
  const ids = Array.from({ length: 120 }, (_, n) => n + 1);
  await api.rejectActions(ids);
  const seen = [];
  for (let cursor; cursor !== null; ) {
    const page = await alice.listDecidedActions({ cursor });
    assert.ok(page.actions.length <= 50);
    seen.push(...page.actions.filter((action) => action.gadget === id).map((action) => action.id));
    cursor = page.cursor;
  }
  assert.deepEqual(seen, ids.toReversed());
});

test("the rules that are on are listed, until they or their binding go", async () => {
  const [one, two] = [await boundGadget(cos, service), await boundGadget(cos, service)];
  const ruled = async (api = alice) => (await api.listActiveRules()).rules;
  assert.deepEqual(await ruled(), []);
  await one.api.setRule("BOARD", "add", true);
  assert.deepEqual(await ruled(), [
    {
      gadget: one.id,
      gadgetTitle: "Jotter",
      binding: "BOARD",
      url: one.board.url,
      actionKind: "add",
      label: "Add notes",
    },
  ]);
  await two.api.setRule("BOARD", "add", true);
  await one.api.share({ user: "bob", role: "build" });
  assert.deepEqual([(await ruled()).length, await ruled(bob)], [2, []]);
  await one.api.setRule("BOARD", "add", false);
  await two.api.unbind("BOARD");
  assert.deepEqual(await ruled(), []);
});

test("an agent has neither list", async () => {
  const token = await cos.ctl("token", "alice", "--agent", "helper");
  const agent = cos.api({ Authorization: `Bearer ${token}` }).authenticate();
  await refused(agent.listDecidedActions(), { code: "denied" });
  await refused(agent.listActiveRules(), { code: "denied" });
});
