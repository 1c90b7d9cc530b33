// The linear gatekeeper, against a fake of Linear's API.
import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { linearError, startLinear } from "../support/linear.mjs";
import { scriptedGadget } from "../support/scripted.mjs";
import { assertStops, verdictOn } from "../support/vendor.mjs";

const linear = await startLinear();
const cos = await startCos({ env: { COS_FETCH_ALLOW: linear.pair } });
after(async () => {
  linear.stop();
  await cos.stop();
});
await linear.connect(cos);
beforeEach(() => (linear.writes.length = 0));

const MUTATION = /mutation/;
const create = async (team, title) => void (await team.createIssue({ title }));
const titles = async (team, filter) =>
  (await all(team.listIssues(filter))).map(({ title }) => title);
const onIssue = async (team, id, method, ...args) => (await team.getIssue(id))[method](...args);
const titlesIn = (team) => team.all().map(({ title }) => title);

async function open(...issues) {
  const team = linear.team(...issues);
  return { team, gadget: await team.gadget(cos) };
}

test("a team's lists are read, page by page", async () => {
  const { team, gadget } = await open(...Array.from({ length: 60 }, (_, n) => `Issue ${n}`));
  const read = await gadget.run(async (team) => {
    const names = (list) => list.map(({ name }) => name);
    const [{ createdAt, state, priority, assignee }] = await team.listIssues().next();
    return {
      metadata: await team.getMetadata(),
      sizes: (await pages(team.listIssues({ resultsPerPage: 25 }))).map((page) => page.length),
      first: [createdAt instanceof Date, state, priority, assignee],
      found: (await all(team.searchIssues({ text: "Issue 59" }))).map(({ id }) => id),
      lists: [
        await team.listWorkflowStates(),
        await team.listLabels(),
        await team.listMembers(),
        await all(team.listProjects()),
        await all(team.listCycles()),
      ].map(names),
    };
  });
  assert.deepEqual([read.metadata.key, read.metadata.private], [team.key, true]);
  assert.deepEqual(read.sizes, [25, 25, 10]);
  assert.deepEqual(read.first, [true, { name: "Todo", type: "unstarted" }, "none", null]);
  assert.deepEqual(read.found, [`${team.key}-60`]);
  assert.deepEqual(read.lists, [["Todo", "Done"], ["Bug"], ["alice"], ["Launch"], ["First"]]);
  assert.ok((await gadget.observed()).includes('Search issues for "Issue 59"'));
  const accounts = JSON.parse(await cos.ctl("--as", "alice", "accounts", "--json"));
  const account = cos.api().authenticate().openAccount(accounts[0].id);
  const { resources } = await account.listResources({ query: team.key });
  assert.deepEqual(
    resources.map(({ url }) => url),
    [read.metadata.url],
  );
});

async function queueChain(team, projectId) {
  await team.createLabel("Fresh");
  const issue = await team.createIssue({ title: "New", labels: ["fresh"], priority: "low" });
  issue.setState("done");
  issue.setAssignee("bob@example.com");
  issue.setProject(projectId);
  issue.setDueDate("2026-03-01");
  issue.addLabels(["Bug"]);
  issue.postComment("Hello");
  await issue.createSubIssue({ title: "Child" });
}

async function readChain(team, projectId) {
  const issue = await team.getIssue("~2");
  const { id, state, assignee, project, dueDate, labels, priority } = await issue.getDetails();
  const filter = {
    state: "completed",
    assignee: "bob",
    labels: ["Fresh"],
    priority: "low",
    projectId,
  };
  return {
    id,
    fields: [state.name, assignee.name, project.name, dueDate, priority],
    labels: labels.map(({ name }) => name).sort(),
    comments: (await all(issue.readComments())).map(({ bodyMarkdown }) => bodyMarkdown),
    parent: (await (await team.getIssue("~9")).getDetails()).parent.title,
    listed: (await all(team.listIssues({ sort: "created" }))).map(({ title }) => title),
    filtered: (await all(team.listIssues(filter))).map(({ title }) => title),
  };
}

const chainAs = (id) => ({
  id,
  fields: ["Done", "bob", "Launch", "2026-03-01", "low"],
  labels: ["Bug", "Fresh"],
  comments: ["Hello"],
  parent: "New",
  listed: ["Child", "New", "Old"],
  filtered: ["New"],
});

test("writes that build on each other are simulated, and approval sends exactly them", async () => {
  const { team, gadget } = await open("Old");
  await gadget.run(queueChain, team.project.id);
  assert.deepEqual(await gadget.run(readChain, team.project.id), chainAs("~2"));
  assert.deepEqual(linear.writes, []);
  let midway;
  linear.once(/commentCreate/, async (next) => {
    const reply = await next();
    midway = await gadget.run(readChain, team.project.id).catch(String);
    return reply;
  });
  const shown = (await gadget.actions()).map(({ requests }) => requests[0].body);
  const before = linear.requests.length;
  await gadget.ctl("approve", "--all");
  const sent = linear.requests.slice(before).map(({ body }) => body);
  assert.deepEqual([sent.filter((body) => MUTATION.test(body)), shown.length], [shown, 9]);
  assert.deepEqual(midway, chainAs(`${team.key}-2`));
  assert.deepEqual(await gadget.run(readChain, team.project.id), midway);

  await gadget.run(async (team) => {
    const issue = await team.getIssue("~2");
    issue.setAssignee(null);
    issue.setProject(null);
    issue.setDueDate(null);
    issue.removeLabels(["bug", "Absent"]);
    await (await team.getIssue("~9")).setParent(null);
  });
  await gadget.ctl("approve", "--all");
  const [, { assignee, project, dueDate, labelIds }, { parent }] = team.all();
  assert.deepEqual(
    [assignee, project, parent, dueDate, labelIds.length],
    [undefined, undefined, undefined, null, 1],
  );
});

test("rejecting a label rejects all that builds on it", async () => {
  const { team, gadget } = await open("Old");
  await gadget.run(queueChain, team.project.id);
  await gadget.ctl("reject", 1);
  assert.deepEqual(await gadget.states(), Array(9).fill("rejected"));
  assert.deepEqual([await gadget.run(titles), linear.writes], [["Old"], []]);
  await assert.rejects(gadget.run(onIssue, "~2", "getDetails"), /no issue "~2"/);
});

test("changes are reverted, but not over someone else's", async () => {
  const { team, gadget } = await open("Old");
  const [issue] = team.all();
  await gadget.run(async (team, id) => {
    const issue = await team.getIssue(id);
    issue.setTitle("Renamed");
    issue.setDescription("- item");
    issue.setPriority("high");
    issue.addLabels(["Bug"]);
    issue.postComment("Hello");
    issue.archive();
    await team.createIssue({ title: "New" });
  }, issue.identifier);
  assert.deepEqual(await gadget.run(titles), ["New"]);
  await gadget.ctl("approve", "--all");
  for (const id of [7, 6, 5, 4, 3, 2]) await gadget.ctl("revert", id);
  assert.deepEqual(
    [issue.description, issue.priority, issue.labelIds, issue.comments({}).nodes],
    ["", 0, [], []],
  );
  assert.deepEqual(await gadget.run(titles), ["Renamed"]);
  issue.title = "A person's";
  await assert.rejects(gadget.ctl("revert", 1));
  assert.match((await gadget.actions())[0].error, /changed since/);
  assert.equal(issue.title, "A person's");
});

test("an error in a 200 is a failure only if it is a refusal; a retry sends it again", async () => {
  const { team, gadget } = await open();
  await gadget.run(create, "New");
  linear.once(MUTATION, () => linearError(200, "INPUT_ERROR"));
  await assertStops(gadget, "failed", /Linear refused: INPUT_ERROR/);
  linear.once(MUTATION, () => linearError(400, "INTERNAL_ERROR"));
  await assertStops(gadget, "unknown", /reported an error: INTERNAL_ERROR\. The/, "retry", 1);
  linear.once(MUTATION, () => new Response("<html>A proxy's page"));
  await assertStops(gadget, "unknown", /may or may not/, "retry", 1);
  await gadget.ctl("retry", 1);
  assert.deepEqual([await gadget.states(), titlesIn(team)], [["applied"], ["New"]]);

  linear.once(/query/, async (next) =>
    Response.json({ ...(await (await next()).json()), errors: [{ message: "Partial" }] }),
  );
  await assert.rejects(gadget.run(titles), /Partial/);
});

test("a crash, a lost answer or a late arrival never creates twice", async () => {
  const { team, gadget } = await open();
  await gadget.run(create, "Crash");
  await linear.crashAt(cos, gadget, MUTATION, true);
  await gadget.run(onIssue, "~1", "postComment", "Lost");
  linear.lose(MUTATION, true);
  await gadget.ctl("approve", "--all");
  assert.deepEqual(linear.writes, ["issueCreate", "commentCreate"]);

  await gadget.run(create, "Late");
  let late;
  linear.once(MUTATION, (next) => void (late = next));
  await assertStops(gadget, "unknown", /may or may not/);
  linear.once(MUTATION, (next) => late().then(next));
  await gadget.ctl("retry", 3);
  assert.deepEqual(await gadget.states(), Array(3).fill("applied"));
  assert.deepEqual(titlesIn(team), ["Crash", "Late"]);
});

test("a rate limit, which is a 400, says when to try again and is not pressed", async () => {
  const { team, gadget } = await open();
  const limited = (reset) => () =>
    linearError(400, "RATELIMITED", {
      "x-ratelimit-requests-remaining": 0,
      "x-ratelimit-requests-reset": reset,
    });
  await gadget.run(create, "New");
  linear.once(MUTATION, limited(Date.now()));
  await assertStops(gadget, "failed", /rate limit/);
  await gadget.ctl("retry", 1);
  assert.deepEqual(titlesIn(team), ["New"]);

  const [reset, before] = [Date.now() + 600_000, linear.requests.length];
  linear.once(/query/, limited(reset));
  const retryAt = (team) => team.getMetadata().catch((error) => +error.retryAt);
  assert.deepEqual([await gadget.run(retryAt), await gadget.run(retryAt)], [reset, reset]);
  assert.equal(linear.requests.length, before + 1);
});

test("another team's issue is out of reach, though the account can read it", async () => {
  const { team, gadget } = await open("Plan");
  const other = linear.team("Secret Plan");
  const [[own], [secret]] = [team.all(), other.all()];
  for (const id of [secret.identifier, secret.id]) {
    await assert.rejects(gadget.run(onIssue, id, "getDetails"), /team has no issue/);
    await assert.rejects(gadget.run(onIssue, own.id, "setParent", id), /team has no issue/);
  }
  await assert.rejects(gadget.run(onIssue, own.id, "setProject", other.project.id), /no project/);
  const search = async (team) => (await all(team.searchIssues({ text: "Plan" }))).length;
  assert.equal(await gadget.run(search), 1);
  own.parent = secret;
  assert.equal((await gadget.run(onIssue, own.id, "getDetails")).parent, null);

  await gadget.run(onIssue, own.id, "setTitle", "Too late");
  own.team = other;
  await assertStops(gadget, "failed", /no longer in the team/);
  assert.deepEqual(linear.writes, []);
  await assert.rejects(
    gadget.ctl("bind", "C", team.url.replace("acme", "rival")),
    /workspace rival/,
  );
});

test("a binding of one issue reaches that one, and what it creates under it", async () => {
  const team = linear.team("Mine", "Sibling");
  const [issue, sibling] = team.all();
  const gadget = await scriptedGadget(cos, issue.url);
  await assert.rejects(gadget.run((issue) => issue.listIssues()));
  await assert.rejects(
    gadget.run((issue) => issue.setDueDate("2026-02-30")),
    /not a real date/,
  );
  await assert.rejects(
    gadget.run((issue) => issue.setState("Nope")),
    /no state called "Nope"/,
  );
  const parent = await gadget.run(async (issue, id) => {
    await issue.createSubIssue({ title: "Child" });
    await issue.setParent(id);
    return (await issue.getDetails()).parent;
  }, sibling.identifier);
  assert.doesNotMatch(JSON.stringify(parent), /Sibling|slug/);
  await gadget.ctl("approve", "--all");
  assert.deepEqual(
    team.all().map((one) => one.parent?.title),
    ["Sibling", undefined, "Mine"],
  );
  issue.team = linear.team();
  await assert.rejects(
    gadget.run((issue) => issue.getDetails()),
    /bind its new URL/,
  );
});

test("a collaborator's own account must read the team, even for one issue", async () => {
  const { team, gadget } = await open("Private");
  const [issue] = team.all();
  const gadgets = [gadget, await scriptedGadget(cos, issue.url)];
  await gadget.run(titles);
  await gadgets[1].run((issue) => issue.getDetails());
  await linear.connect(cos, "bob");
  for (const { ctl } of gadgets) await ctl("share", "bob", "use");
  const verdicts = () => Promise.all(gadgets.map((one) => verdictOn(cos, one, "bob")));
  assert.deepEqual(await verdicts(), ["refused", "refused"]);
  issue.sharedWith = "bob";
  assert.deepEqual(await verdicts(), ["refused", "refused"]);
  team.readers.push("bob");
  assert.deepEqual(await verdicts(), ["verified", "verified"]);
  for (const trouble of [linearError(400, "RATELIMITED"), linearError(200, "INTERNAL_ERROR")]) {
    linear.once(/query/, () => trouble);
    assert.equal(await verdictOn(cos, gadget, "bob"), "unreachable");
  }
});
