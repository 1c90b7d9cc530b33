// Approved writes reach GitHub exactly once, whenever cosd dies.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { startGitHub, visible } from "../support/github.mjs";

const github = await startGitHub();
const cos = await startCos({ env: { COS_FETCH_ALLOW: github.pair } });
after(async () => {
  await github.stop();
  await cos.stop();
});
await github.connect(cos);

const BOTH = ["POST /issues", "POST /issues/1/comments"];

async function readBack(repo) {
  const issue = await repo.getIssue("~1");
  const { id, title, bodyMarkdown, commentCount } = await issue.getDetails();
  return {
    issue: [id, title, bodyMarkdown, commentCount],
    comments: (await all(issue.readDiscussion())).map((entry) => entry.bodyMarkdown),
    listed: (await all(repo.listIssues())).map((entry) => [entry.id, entry.commentCount]),
  };
}

const expectedAs = (id) => ({
  issue: [id, "Broken link", "On the front page.", 1],
  comments: [`Filed as #${id}.`],
  listed: [[id, 1]],
});

/** A gadget that has created an issue and commented on it, unknown to GitHub. */
async function queueBoth() {
  const repo = await github.repo();
  const gadget = await repo.gadget(cos);
  await gadget.run(async (repo) => {
    const options = { title: "Broken link", bodyMarkdown: "On the front page." };
    const issue = await repo.createIssue(options);
    await issue.postComment(`Filed as #${(await issue.getDetails()).id}.`);
  });
  assert.deepEqual(await gadget.run(readBack), expectedAs("~1"));
  assert.deepEqual(await gadget.states(), ["pending", "pending"]);
  assert.deepEqual([repo.writes(), await repo.get("/issues")], [[], []]);
  return { repo, gadget };
}

async function assertBothApplied({ repo, gadget }) {
  assert.deepEqual(await gadget.states(), ["applied", "applied"]);
  assert.deepEqual(repo.writes(), BOTH);
  const [issues, comments] = [await repo.get("/issues"), await repo.get("/issues/1/comments")];
  assert.deepEqual(
    [...issues, ...comments].map(({ body }) => visible(body)),
    ["On the front page.", "Filed as #1."],
  );
  assert.deepEqual(await gadget.run(readBack), expectedAs("1"));
}

test("a gadget reads back its issue and comment; one bulk approval sends exactly those", async () => {
  const queued = await queueBoth();
  await queued.gadget.ctl("approve", "--all");
  await assertBothApplied(queued);
});

test("nothing shows twice while GitHub has a write that is not yet recorded", async (t) => {
  const queued = await queueBoth();
  const seen = [];
  github.on(t, /^POST/, async (_request, next) => {
    const reply = await next();
    seen.push(await queued.gadget.run(readBack).catch(String));
    return reply;
  });
  await queued.gadget.ctl("approve", "--all");
  assert.deepEqual(seen, [expectedAs("~1"), expectedAs("1")]);
});

test("nor when the writes are applied in the middle of a read, and the marker is gone", async (t) => {
  const { gadget } = await queueBoth();
  await gadget.run(async (repo) => (await repo.getIssue("~1")).setBody("Replaced."));
  github.on(t, /^GET .*\/issues\?/, async (_request, next) => {
    await gadget.ctl("approve", "--all");
    return next();
  });
  const ids = async (repo) => (await all(repo.listIssues())).map(({ id }) => id);
  assert.deepEqual([await gadget.run(ids), await gadget.run(ids)], [["~1"], ["1"]]);
});

/** Approves all, and kills cosd at each of `stops` in turn: [which request, does it arrive]. */
async function approveAndKill(t, gadget, ...stops) {
  let killed = Promise.resolve();
  github.on(t, /./, async (request, next) => {
    if (!stops[0]?.[0].test(`${request.method} ${request.path}`)) return next();
    const [, arrives] = stops.shift();
    killed = killed.then(() => arrives && next()).then(() => cos.kill("cosd"));
    await killed;
  });
  await assert.rejects(gadget.ctl("approve", "--all"));
  await until(() => !stops.length, "each stop");
  await killed;
  await until(async () => {
    const states = await gadget.states();
    return states.includes("unknown") || !states.includes("pending");
  });
}

const STEPS = { issue: /^POST .*\/issues$/, comment: /^POST .*\/comments$/ };

for (const [index, [name, step]] of Object.entries(STEPS).entries()) {
  test(`killed before the ${name} reaches GitHub: it is unknown, until a retry`, async (t) => {
    const queued = await queueBoth();
    await approveAndKill(t, queued.gadget, [step, false]);
    assert.equal((await queued.gadget.states())[index], "unknown");
    assert.deepEqual(queued.repo.writes(), BOTH.slice(0, index));
    await queued.gadget.ctl("retry", index + 1);
    await queued.gadget.ctl("approve", "--all");
    await assertBothApplied(queued);
  });

  test(`killed after the ${name} reaches GitHub: it is found there`, async (t) => {
    const queued = await queueBoth();
    await approveAndKill(t, queued.gadget, [step, true]);
    await assertBothApplied(queued);
  });
}

test("killed after each write, and again while looking for it", async (t) => {
  const queued = await queueBoth();
  const stops = [STEPS.issue, /^GET .*\/issues\?/, STEPS.comment, /^GET .*\/comments\?/];
  await approveAndKill(t, queued.gadget, ...stops.map((stop) => [stop, true]));
  await assertBothApplied(queued);
});

test("an edit and a merge that arrived are found too", async (t) => {
  const repo = await github.repo();
  await repo.send("POST", "/pulls", { title: "Old", head: "topic", base: "main" });
  const gadget = await repo.gadget(cos, "/pull/1");
  await gadget.run((pull) => Promise.all([pull.setTitle("New"), pull.merge()]));
  await approveAndKill(t, gadget, [/^PATCH/, true], [/^PUT/, true]);
  assert.deepEqual(await gadget.states(), ["applied", "applied"]);
  assert.deepEqual(repo.writes(), ["PATCH /pulls/1", "PUT /pulls/1/merge"]);
});

const serverError = () => Response.json({ message: "Server Error" }, { status: 502 });

test("a write that GitHub made before a server error is found, and so is a revert", async (t) => {
  const repo = await github.repo();
  await repo.send("POST", "/pulls", { title: "Old", head: "topic", base: "main" });
  const gadget = await repo.gadget(cos, "/pull/1");
  await gadget.run((it) => Promise.all([it.setTitle("New"), it.postComment("Hi"), it.merge()]));
  github.on(t, /^(?!GET)/, (_request, next) => next().then(serverError));
  await gadget.ctl("approve", "--all");
  await gadget.ctl("revert", 1);
  await gadget.ctl("revert", 2);
  assert.deepEqual(await gadget.states(), ["reverted", "reverted", "applied"]);
  assert.equal(repo.writes().length, 5);
});

test("one that cannot be found yet is unknown, and a retry looks again first", async (t) => {
  const queued = await queueBoth();
  let late;
  github.on(t, STEPS.issue, (_request, next) => {
    late = next;
    return serverError();
  });
  await assert.rejects(queued.gadget.ctl("approve", "--all"), /is unknown: .*502: Server Error\. /);
  await late();
  await queued.gadget.ctl("retry", 1);
  await assertBothApplied(queued);
});
