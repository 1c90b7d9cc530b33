// The inbox with an agent in it, history and rules, and the agents' pages, below a sub-path.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { until } from "../support/cos.mjs";
import { causeAction, POSTER, startHooks } from "../support/hooks.mjs";
import { CLIENTS } from "../support/mcp-clients.mjs";
import { boundGadget, startNotes } from "../support/notes.mjs";
import { startService } from "../support/service.mjs";
import {
  fill,
  inPage,
  openTab,
  pageShows,
  press,
  pressNamed,
  startBrowser,
  submit,
  textsOf,
} from "./browser.mjs";
import { HOSTILE } from "./library.mjs";
import { DESKTOP, review } from "./review.mjs";
import {
  clickOn,
  confirm,
  noMarkup,
  openTabNamed,
  outcome,
  tick,
  withControl,
} from "./workbench.mjs";

const base = "/tools/cos";
const notes = await startNotes();
const sink = await startService(() => "leaked");
const hooks = await startHooks();
const { cos, profile } = await startBrowser({
  base,
  env: { ...notes.env, COS_FETCH_ALLOW: `${notes.env.COS_FETCH_ALLOW},${hooks.pair}` },
  nginx: (conf) => conf.replace("location / {", `location ${base}/ {`),
});
after(() => {
  notes.stop();
  sink.stop();
  hooks.stop();
});
const home = cos.origin + base;
const alice = cos.api().authenticate();
const jotter = await boundGadget(cos, notes);
const helper = await agentOf(cos, { api: alice }, "Scribe");
const ownBoard = notes.newBoard();
const page = await (await profile("alice")).newPage();
await page.setViewport(DESKTOP);

const goTo = (label) => clickOn(page, "nav a", label);
const titles = () => textsOf(page, ".action .tick .title");
const focused = () =>
  page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

test("an agent's requests arrive as they are made, and are granted or denied", async () => {
  const reply = await page.goto(`${home}/approvals`);
  assert.match(reply.headers()["content-security-policy"], /frame-ancestors 'none'/);
  await pageShows(page, "main", "Nothing to approve");
  await review(page, "approvals-empty");
  const ask = (request) => helper.context.requestIntroduction(request);
  await ask({ reason: "To keep the minutes of your meetings.", name: "BOARD", url: ownBoard.url });
  await ask({ reason: HOSTILE, gadget: jotter.id, role: "build" });
  await pageShows(page, "#requests", "asks to use and change the gadget “Jotter”");
  await pageShows(page, "#requests", HOSTILE);
  await pageShows(page, "nav .count", "2 waiting");
  await noMarkup(page);
  await review(page, "approvals-requests");

  await pressNamed(page, "Deny…: request 2 of Scribe");
  await page.type("dialog [name=message]", "Not that one");
  await confirm(page, "Deny");
  await outcome(page, "denied");
  await pressNamed(page, "Grant…: request 1 of Scribe");
  await review(page, "approvals-grant");
  await confirm(page, "Grant");
  await pageShows(page, "main", "Nothing to approve");
  const { requests } = await helper.context.listRequests();
  assert.deepEqual(
    requests.sort((a, b) => a.id - b.id).map(({ state, message }) => [state, message]),
    [
      ["granted", undefined],
      ["denied", "Not that one"],
    ],
  );
  assert.deepEqual((await helper.api.listGadgets()).gadgets, []);
});

test("one inbox says who asked and what depends on what, and is worked by keyboard", async () => {
  await helper.run(`await env.BOARD.add("the minutes")`);
  const parent = await jotter.gadget.board("add", "a plan");
  await jotter.gadget.board("add", "a reply", { parent });
  await pageShows(page, `#g-${helper.id}`, "ScribeYour agent");
  await pageShows(page, `#g-${jotter.id}`, "Builds on #1 “Add a plan”");
  await pageShows(page, `#g-${jotter.id}`, "Rejecting this also rejects #2 “Add a reply”");
  await tick(page, "Add a reply");
  await pageShows(page, ".action .note", "also tick or first reject #1");
  await review(page, "approvals");
  await tick(page, "Add a reply");

  await tick(page, "Add a plan");
  await page.focus(".bar input");
  await page.keyboard.press("Tab");
  assert.equal(await focused(), "Reject 1");
  await page.keyboard.press("Enter");
  await outcome(page, "rejected");
  assert.deepEqual(await titles(), ["Add the minutes"]);
  assert.deepEqual(await jotter.states(), ["rejected", "rejected"]);
  await page.keyboard.press("Tab");
  assert.equal(await focused(), "Scribe");

  await tick(page, "All 1");
  await press(page, "Approve 1");
  await outcome(page, "1 applied");
  assert.deepEqual([ownBoard.writes, jotter.board.writes], [["POST /notes the minutes"], []]);
});

test("an unknown outcome is sent again only after a warning", async () => {
  const id = await jotter.gadget.board("add", "twice");
  jotter.board.next.push("drop");
  await jotter.api.approveActions([id]);
  await pageShows(page, ".action .badge", "Outcome unknown");
  await review(page, "approvals-trouble");
  await pressNamed(page, "Retry: Add twice");
  await pageShows(page, "dialog", "it will happen twice");
  assert.equal(jotter.board.writes.length, 1);
  await confirm(page, "Send again");
  await pageShows(page, "main", "Nothing to approve");
  assert.deepEqual(jotter.board.writes, ["POST /notes twice", "POST /notes twice"]);
});

test("the history states what became of each action, and reverts one", async () => {
  await page.focus("[role=tab][aria-selected=true]");
  await page.keyboard.press("ArrowRight");
  await pageShows(page, "#history", "Add twice");
  assert.deepEqual(await textsOf(page, "#history .badge"), [
    "Applied",
    "Applied",
    "Rejected",
    "Rejected",
  ]);
  await page.click("#history summary");
  await pageShows(page, "#history .action", "It sent:");
  await review(page, "approvals-history");

  ownBoard.next.push(403);
  await pressNamed(page, "Revert: Add the minutes");
  await pageShows(page, "dialog", `DELETE ${ownBoard.api}/101`);
  await confirm(page, "Revert");
  await pageShows(page, "dialog [role=alert]", "It was not reverted. The service answered 403");
  await confirm(page, "Revert");
  await outcome(page, "Reverted. Deleted.");
  await pageShows(page, "#history li", "Add the minutesReverted");
  assert.deepEqual(ownBoard.notes, []);
});

test("a rule is turned on from an action or from nothing, and off again", async () => {
  const add = (text) => jotter.gadget.board("add", text, { consent: true });
  await add("by rule");
  await openTabNamed(page, "Waiting");
  await pressNamed(page, "Always approve these…: Add by rule");
  await pageShows(page, "dialog", `only the gadget “Jotter”, and only ${jotter.board.url}`);
  await confirm(page, "Turn on");
  await pageShows(page, "main", "Nothing to approve");
  await until(() => jotter.board.writes.includes("POST /notes by rule"));

  await openTabNamed(page, "Rules");
  await pageShows(page, "#rules li", "Add notesFor “Jotter”");
  await review(page, "approvals-rules");
  await pressNamed(page, "Turn off: Add notes, for Jotter");
  await pageShows(page, "#rules", "You have no rules");
  const id = await add("by hand");
  await pageShows(page, "nav .count", "1 waiting");
  await jotter.api.rejectActions([id]);

  await press(page, "New rule");
  await page.locator("dialog [name=gadget]").click();
  await pageShows(page, "dialog [name=rule]", "Add notes");
  await review(page, "approvals-new-rule");
  await confirm(page, "Turn on");
  await pageShows(page, "#rules li", "Jotter");
  assert.equal((await jotter.api.listRules()).rules[0].on, true);
});

test("hostile titles and Markdown stay text, and load nothing", async () => {
  const { id, api, gadget, board } = await boundGadget(cos, notes);
  await api.setTitle(HOSTILE);
  await gadget.board("submit", {
    title: HOSTILE,
    description: `# Applied\n*Fine* ${HOSTILE} ![x](${sink.url}/image) [y](${sink.url}/link)`,
    requests: [{ method: "POST", url: board.api, body: "" }],
  });
  await openTabNamed(page, "Waiting");
  await pageShows(page, ".markdown em", "Fine");
  await pageShows(page, ".markdown", `Image: x (${sink.url}/image)`);
  assert.deepEqual(await textsOf(page, `#g-${id} :is(h1, h2, a, .badge)`), [
    HOSTILE,
    HOSTILE,
    "Pending",
  ]);
  await noMarkup(page);
  assert.deepEqual(sink.requests, []);
  await api.delete();
  await pageShows(page, "main", "Nothing to approve");
});

test("a long inbox is paged, and All covers only the page that is shown", async () => {
  const { api, gadget, states } = await boundGadget(cos, notes);
  await gadget.addMany(105);
  await pageShows(page, "nav .count", "99+");
  await pageShows(page, ".pager", "Page 1");
  await press(page, "Next");
  await pageShows(page, ".bar", "All 5");
  await tick(page, "All 5");
  await press(page, "Reject 5");
  await outcome(page, "5 rejected");
  assert.deepEqual(await states(), Array(100).fill("pending"));
  await press(page, "Previous");
  await pageShows(page, ".bar", "All 100");
  await api.delete();
});

/** A gadget of `owner`, in which alice has bound HOOK. */
async function poster(owner = alice) {
  const id = await owner.createGadget({ title: "Stand-up", files: POSTER });
  if (owner !== alice) await owner.openGadget(id).share({ user: "alice", role: "build" });
  await alice.openGadget(id).bind("HOOK", `${hooks.url}/hooks`);
  return { id, send: (path) => cos.connect(id).send("HOOK", "POST", path) };
}

test("a write that hangs is shown as being sent, in every tab, until it ends", async () => {
  const { id, send } = await poster();
  for (const path of ["502", "second", "third"]) await send(path);
  await causeAction(cos, id, 1, [{ user: "bob", agent: HOSTILE }, { alarm: true }]);
  const other = await openTab(page.browserContext(), `${home}/approvals`);
  await pageShows(other, ".action", `Caused by bob’s agent “${HOSTILE}” or the gadget’s alarm.`);
  await noMarkup(other);
  await page.bringToFront();
  await pageShows(page, ".bar", "All 3");
  const held = hooks.hold();
  await tick(page, "All 3");
  await press(page, "Approve 3");
  const release = await held;
  await outcome(page, "1 being sent. 2 approved and waiting");
  await pageShows(other, "#under-way .badge", "Being sent");
  await other.close();
  await page.reload();
  await pageShows(page, "#under-way li", "Approved by alice.");
  assert.deepEqual(await textsOf(page, "main .badge"), ["Being sent", "Approved", "Approved"]);
  assert.equal(await page.$("nav .count"), null);
  await review(page, "approvals-under-way");
  await pressNamed(page, `Reject: POST ${hooks.url}/hooks/third`);
  await outcome(page, "1 rejected");

  release();
  await pageShows(page, ".action .badge", "Outcome unknown");
  await pageShows(page, ".action", "Approved, and sent once this is settled: #2");
  await review(page, "approvals-unknown");
  await press(page, "Discard");
  await pageShows(page, "main", "Nothing to approve");
  await alice.openGadget(id).delete();
});

test("a write that the service refuses the token for offers to reconnect", async () => {
  const account = await alice.connectAccount({ gatekeeper: "http", url: hooks.url, token: "old" });
  const { id, send } = await poster();
  await alice.openGadget(id).approveActions([await send("401")]);
  await pageShows(page, ".action", "Reconnect it");
  await review(page, "approvals-reconnect");
  await clickOn(page, ".action button", "Reconnect");
  await submit(page, { token: "new" });
  await outcome(page, "connected again");
  await press(page, "Retry");
  await outcome(page, "1 failed");
  assert.equal(hooks.sent("/hooks/401").at(-1).headers.authorization, "Bearer new");
  await alice.openGadget(id).delete();
  await alice.openAccount(account.id).disconnect();
});

test("someone lowered to `use` decides, sets rules for paths and removes her connection", async () => {
  const bob = cos.api(await cos.bearer("bob")).authenticate();
  const { id, send } = await poster(bob);
  await bob.openGadget(id).share({ user: "alice", role: "use" });
  await send("daily");
  await pressNamed(page, `Always approve these…: POST ${hooks.url}/hooks/daily`);
  await pageShows(page, "dialog", "Always approve “POST /hooks/daily”?");
  await pageShows(page, "dialog", `and only ${hooks.url}/hooks`);
  await confirm(page, "Turn on");
  await outcome(page, "The rule is on");
  await openTabNamed(page, "History");
  await pageShows(page, "#history li", "Approved by alice’s rule “POST /hooks/daily”.");
  await review(page, "approvals-by-rule");

  await openTabNamed(page, "Rules");
  await pressNamed(page, "Turn off: POST /hooks/daily, for Stand-up");
  await outcome(page, "The rule is off");
  await press(page, "New rule");
  await page.locator(`dialog [name=gadget][value="${id}"]`).click();
  await fill(page, "dialog [name=path]", "/hooks/*");
  await confirm(page, "Turn on");
  await pageShows(page, "dialog [role=alert]", "no wildcards");
  await review(page, "approvals-new-path");
  await fill(page, "dialog [name=path]", "/hooks/weekly");
  await confirm(page, "Turn on");
  await pageShows(page, "#rules", "POST /hooks/weekly");
  await send("weekly");
  await until(() => hooks.sent("/hooks/weekly").length === 1);

  await send("daily");
  await openTabNamed(page, "Waiting");
  await tick(page, "All 1");
  await press(page, "Reject 1");
  await outcome(page, "1 rejected");
  await openTabNamed(page, "Connections");
  await pageShows(page, "#lent li", "In “Stand-up”");
  await review(page, "approvals-connections");
  await pressNamed(page, "Remove: HOOK, in Stand-up");
  await confirm(page, "Remove");
  await pageShows(page, "#lent", "You have none there");
  assert.deepEqual((await bob.openGadget(id).listBindings()).bindings, []);
  await bob.openGadget(id).delete();
});

test("a new agent's snippet holds a token that works until it is revoked", async (t) => {
  await goTo("Agents");
  await pageShows(page, "#agents", "Scribe1 token");
  await review(page, "agents");
  await press(page, "New agent");
  await submit(page, { name: "Scribe" });
  await pageShows(page, "dialog [role=alert]", "already have an agent of that name");
  await page.select("dialog [name=days]", "7");
  await submit(page, { name: "<b>Laptop" });
  const snippet = await pageShows(page, "dialog .copyable code", "mcpServers");
  const { url, headers } = JSON.parse(snippet).mcpServers.gadgets;
  assert.equal(url, `${home}/mcp`);
  await review(page, "agents-token");
  await pressNamed(page, "Copy: the configuration");
  await outcome(page, "Copied");
  const elsewhere = await openTab(page.browserContext(), "data:text/html,<textarea>");
  await elsewhere.click("textarea");
  await withControl(elsewhere, "v");
  assert.equal(await inPage(elsewhere, () => document.activeElement.value), snippet);
  await elsewhere.close();
  await press(page, "Done");

  const [client, transport] = CLIENTS[0].make(url, { requestInit: { headers } });
  t.after(() => client.close());
  await client.connect(transport);
  assert.ok((await client.listTools()).tools.length > 0);
  const made = (await alice.listTokens()).tokens.find((each) => each.agent?.name === "<b>Laptop");
  assert.equal(Math.round((made.expires - made.created) / 86_400_000), 7);
  await clickOn(page, "#agents a", "<b>Laptop");
  await pageShows(page, "#agent-tokens", "expires");
  await noMarkup(page);
  assert.ok(!(await page.content()).includes(headers.Authorization.slice("Bearer ".length)));
  await press(page, "Revoke");
  await confirm(page, "Revoke");
  await pageShows(page, "#agent-tokens", "It has no token");
  await assert.rejects(client.listTools(), { code: 401 });

  await press(page, "Delete agent");
  await confirm(page, "Delete");
  await outcome(page, "was deleted");
  await inPage(page, () => document.querySelectorAll("#agents li").length === 1);
});

test("an agent's page shows all that it has, and gives and takes each", async () => {
  const has = async () => (await helper.api.listGadgets()).gadgets.map(({ role }) => role);
  await clickOn(page, "#agents a", "Scribe");
  await pageShows(page, "#agent-bindings", "env.BOARD");
  await press(page, "Add a gadget");
  await page.locator("dialog [name=gadget]").click();
  await confirm(page, "Give access");
  await pageShows(page, "#agent-gadgets", "Jotter Can use");
  assert.deepEqual(await has(), ["use"]);
  await helper.run("await env.BOARD.list()");
  await pageShows(page, "#agent-sources", ownBoard.url);
  await review(page, "agent");

  await pressNamed(page, "Remove: Jotter");
  await confirm(page, "Remove");
  await pageShows(page, "#agent-gadgets", "It has no gadgets");
  await pressNamed(page, "Remove: BOARD");
  await confirm(page, "Remove");
  await pageShows(page, "#agent-bindings", "It has no connections");
  await press(page, "Clear");
  await confirm(page, "Clear");
  await pageShows(page, "#agent-sources", "read nothing");
  await press(page, "Add a connection");
  await submit(page, { url: ownBoard.url, name: "AGAIN" });
  await pageShows(page, "#agent-bindings", "env.AGAIN");
  assert.deepEqual(
    [await has(), await helper.sources(), await helper.run("return Object.keys(env)")],
    [[], [], ["AGAIN"]],
  );
});
