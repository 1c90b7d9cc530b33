import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos, until } from "../support/cos.mjs";
import { startGitHub, visible } from "../support/github.mjs";

const github = await startGitHub();
const cos = await startCos({ env: { COS_FETCH_ALLOW: github.pair } });
after(async () => {
  await github.stop();
  await cos.stop();
});
const account = await github.connect(cos);

/** A repository with these issues, and a gadget bound to it or to `path` in it. */
async function setUp(issues, path) {
  const repo = await github.repo();
  for (const issue of issues) {
    const { created_at } = await repo.send("POST", "/issues", issue);
    await until(() => new Date() > new Date(created_at), "a later time, for a definite order");
  }
  return { repo, gadget: await repo.gadget(cos, path) };
}

const titled = (...titles) => titles.map((title) => ({ title }));

/** Checks that `look` gives the same from the simulation as from GitHub afterwards. */
async function assertBeforeAndAfter(gadget, look, expected) {
  assert.deepEqual(await gadget.run(look), expected, "simulated");
  await gadget.ctl("approve", "--all");
  assert.deepEqual(await gadget.run(look), expected, "applied");
}

test("reads have Cloudflare OS's shapes, and each is logged", async () => {
  const first = { title: "One", body: "Text", labels: ["bug"], assignees: ["alice"] };
  const { repo, gadget } = await setUp([first]);
  await repo.send("POST", "/issues/1/comments", { body: "Hello" });
  const [metadata, details, [entry], [summary]] = await gadget.run(async (repo) => {
    const issue = await repo.getIssue("1");
    const read = [await repo.getMetadata(), await issue.getDetails()];
    return [...read, await issue.readDiscussion().next(), await repo.listIssues().next()];
  });
  assert.deepEqual([metadata.fullName, metadata.visibility], [repo.fullName, "private"]);
  const { bodyMarkdown, ...rest } = details;
  assert.deepEqual([bodyMarkdown, rest], ["Text", summary]);
  const { id, state, commentCount, labels, author, assignees, createdAt } = summary;
  assert.deepEqual(
    [id, state, commentCount, labels[0].name, author.login, assignees[0].login, summary.repo.url],
    ["1", "open", 1, "bug", "alice", "alice", repo.url],
  );
  assert.deepEqual(createdAt, new Date((await repo.get("/issues/1")).created_at));
  assert.deepEqual(
    [entry.kind, entry.bodyMarkdown, typeof entry.id],
    ["comment", "Hello", "string"],
  );

  await gadget.run((repo) => repo.createIssue({ title: "Two" }).getDetails());
  assert.deepEqual(
    (await gadget.observed()).map((title) => title.replace(repo.fullName, "R")),
    [
      ...["Look for issue R#1", "Read about R", "Read issue R#1"],
      ...["Read the discussion of issue R#1", "List issues of R", "Read issue R#~1"],
    ],
  );
});

test("every edit is simulated, applied and reverted", async () => {
  const { repo, gadget } = await setUp([
    { title: "Old", body: "Before", labels: ["a/b c", "kept"] },
  ]);
  async function look(repo) {
    const issue = await repo.getIssue(1);
    const { title, bodyMarkdown, labels, state, closedAt, commentCount } = await issue.getDetails();
    const names = labels.map(({ name }) => name).sort();
    return [title, bodyMarkdown, names, state, closedAt instanceof Date, commentCount];
  }
  const original = await gadget.run(look);
  await gadget.run(async (repo) => {
    const issue = await repo.getIssue("1");
    await issue.setTitle("New");
    await issue.setBody("After");
    await issue.addLabels(["kept", "new"]);
    await issue.removeLabels(["a/b c", "absent"]);
    await issue.postComment("Closing.");
    await issue.close("notPlanned");
  });
  await assertBeforeAndAfter(gadget, look, ["New", "After", ["kept", "new"], "closed", true, 1]);
  assert.equal((await repo.get("/issues/1")).state_reason, "not_planned");

  await repo.send("PATCH", "/issues/1", { title: "Someone else's" });
  await assert.rejects(gadget.ctl("revert", 1), /title has been changed since/);
  await repo.send("PATCH", "/issues/1", { title: "New" });
  for (const id of [1, 2, 3, 4, 5, 6]) await gadget.ctl("revert", id);
  assert.deepEqual(await gadget.run(look), original);
});

test("open actions add to lists and searches, move entries and take them out", async () => {
  const { repo, gadget } = await setUp(titled("red one", "red two", "blue three", "blue four"));
  await repo.send("PATCH", "/issues/3", { state: "closed" });
  await repo.send("POST", "/pulls", { title: "red pull", head: "topic", base: "main" });
  await gadget.run(async (repo) => {
    await repo.getIssue("1").setTitle("green one");
    await repo.getIssue("1").postComment("A remark");
    await repo.getIssue("2").close();
    await repo.getIssue("3").reopen();
    await repo.getIssue("4").setTitle("red four");
    await repo.getIssue("4").addLabels(["hot"]);
    await repo.createIssue({ title: "red five", labels: ["hot"], assignees: ["alice"] });
  });
  async function look(repo) {
    const names = async (cursor) => (await all(cursor)).map(({ title }) => title.split(" ")[1]);
    return [
      await names(repo.listIssues({ resultsPerPage: 2 })),
      await names(repo.listIssues({ state: "all", direction: "asc", resultsPerPage: 1 })),
      await names(repo.listIssues({ state: "closed" })),
      await names(repo.listIssues({ labels: ["hot"] })),
      await names(repo.listIssues({ assignee: "alice", author: "alice" })),
      (await names(repo.listIssues({ sort: "comments" })))[0],
      (await names(repo.searchIssues({ text: "red" }))).sort(),
      await names(repo.searchIssues({ text: "blue", state: "open" })),
    ];
  }
  await assertBeforeAndAfter(gadget, look, [
    ["five", "four", "three", "one"],
    ["one", "two", "three", "four", "five"],
    ["two"],
    ["five", "four"],
    ["five"],
    "one",
    ["five", "four", "two"],
    ["three"],
  ]);
});

test("an issue that is deleted under an open action does not break lists", async (t) => {
  const { gadget } = await setUp(titled("One"));
  await gadget.run((repo) => repo.getIssue("1").close());
  github.on(t, /\/issues\/1$/, () => Response.json({}, { status: 410 }));
  assert.deepEqual(await gadget.run((repo) => all(repo.listIssues({ state: "closed" }))), []);
});

test("mentions of provisional ids are rewritten, and go with what they mention", async () => {
  const { repo, gadget } = await setUp(titled("One"));
  await gadget.run(async (repo) => {
    await repo.createIssue({ title: "Kept" });
    await repo.createIssue({ title: "Dropped" });
    await repo.getIssue("1").postComment("See #~1, not #~12 or ~1.");
    await repo.getIssue("1").setTitle("Like #~2");
    await repo.getIssue("~2").postComment("Lost");
  });
  await gadget.ctl("reject", 2);
  const gone = ["pending", "rejected", "pending", "rejected", "rejected"];
  assert.deepEqual(await gadget.states(), gone);
  await assert.rejects(
    gadget.run((repo) => repo.getIssue("~2")),
    /~2 was rejected/,
  );
  await assert.rejects(
    gadget.run((repo) => repo.getIssue("~3")),
    /created no issue ~3/,
  );

  await gadget.ctl("approve", 1);
  const look = async (repo) => (await all(repo.getIssue("1").readDiscussion()))[0].bodyMarkdown;
  await assertBeforeAndAfter(gadget, look, "See #2, not #~12 or ~1.");
  assert.equal(visible(repo.bodies()[1].body), "See #2, not #~12 or ~1.");
  await assert.rejects(gadget.ctl("revert", 1), /revert/);
});

test("a rate limit says when to retry, is obeyed, and costs a cursor nothing", async (t) => {
  const { repo, gadget } = await setUp(titled("a", "b", "c", "d", "e"));
  let refusals = 0;
  github.on(t, /[?&]page=2/, (_request, next) =>
    refusals++ ? next() : new Response("{}", { status: 429, headers: { "retry-after": "2" } }),
  );
  const [first, errors] = await gadget.run(async function (repo) {
    this.cursor = await repo.listIssues({ resultsPerPage: 2 });
    const page = await this.cursor.next();
    const refused = () => this.cursor.next().catch((error) => ({ ...error, text: error.message }));
    return [page, await Promise.all([refused(), refused()])];
  });
  const { text, retryAt } = errors[1];
  assert.match(text, new RegExp(`rate limit .* after ${retryAt.toISOString()}`));
  assert.equal(refusals, 1);
  await sleep(retryAt - Date.now() + 5);
  const rest = await gadget.run(function () {
    return pages(this.cursor);
  });
  const titles = [first, ...rest].map((page) => page.map(({ title }) => title).join(""));
  assert.deepEqual(titles, ["ed", "cb", "a"]);

  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "4102444800" };
  const replies = [
    [{ message: "Forbidden" }, { status: 403 }],
    [{ message: "You have exceeded a secondary rate limit" }, { status: 403 }],
    [{}, { status: 403, headers }],
  ];
  github.on(t, /^POST/, (_, next) => (replies.length ? Response.json(...replies.shift()) : next()));
  await gadget.run((repo) => repo.getIssue("1").postComment("Hello"));
  await assert.rejects(gadget.ctl("approve", 1), /answered 403: Forbidden/);
  await assert.rejects(gadget.ctl("retry", 1), /rate limit .* Try again after 20/);
  await assert.rejects(gadget.ctl("retry", 1), /Try again after 2100-01-01T00:00:00/);
  await gadget.ctl("retry", 1);
  assert.deepEqual(repo.writes(), ["POST /issues/1/comments"]);
});

test("search text cannot leave the repository, even if GitHub lets it", async (t) => {
  const other = await github.repo();
  const secret = await other.send("POST", "/issues", { title: "secret" });
  const { repo, gadget } = await setUp(titled("no secret"));
  const search = async (repo, query) => (await all(repo.searchIssues(query))).map((i) => i.title);
  const text = `secret\\" OR repo:${other.fullName} "`;
  assert.deepEqual(await gadget.run(search, { text, labels: [`x" user:alice "`] }), []);
  assert.equal(
    new URL(github.requests.at(-1).url, github.url).searchParams.get("q"),
    `repo:${repo.fullName} is:issue label:"x user:alice" "secret OR repo:${other.fullName}"`,
  );
  await assert.rejects(gadget.run(search, { text, author: "a repo:x/y" }), /GitHub login/);

  github.on(t, /\/search\//, async (_request, next) => {
    return Response.json({ items: [secret, ...(await (await next()).json()).items] });
  });
  assert.deepEqual(await gadget.run(search, { text: "secret" }), ["no secret"]);
});

test("an issue's binding reaches that issue only", async (t) => {
  const { repo, gadget } = await setUp(titled("One", "Two"), "/issues/2#issuecomment-1");
  await gadget.ctl("rules", "B", "comment", "on");
  const title = await gadget.run(async (issue) => {
    await issue.postComment("Hello");
    await issue.close();
    return (await issue.getDetails()).title;
  });
  assert.equal(title, "Two");
  await gadget.ctl("approve", 2);
  await gadget.ctl("revert", 1);
  assert.match(repo.writes().join(), /^POST \/issues\/2\/comments,PATCH \/issues\/2,DELETE [^,]+$/);
  for (const method of ["getIssue", "listIssues", "createIssue", "merge"]) {
    await assert.rejects(
      gadget.run((issue, name) => issue[name]("1"), method),
      TypeError,
    );
  }
  // GitHub, unlike the emulator, also gives a pull request as an issue.
  github.on(t, /\/issues\/3$/, () => Response.json({ title: "Three", pull_request: {} }));
  await assert.rejects(repo.gadget(cos, "/issues/3"), /is a pull request/);
  await assert.rejects(repo.gadget(cos, "/issues/9"), /no issue alice\/repo\d+#9/);
});

test("wrong arguments are refused at once, and text stays text in a description", async () => {
  const { gadget } = await setUp(titled("One"));
  for (const [script, error] of [
    [(repo) => repo.createIssue({ title: " " }), /options.title must be more than blank/],
    [(repo) => repo.createIssue({ title: "x", labels: "bug" }), /options.labels must be an array/],
    [(repo) => repo.getIssue("1/../2"), /id must be an id/],
    [(repo) => repo.getPullRequest("1"), /no pull request/],
    [(repo) => repo.getIssue("1").close("bored"), /reason must be one of/],
    [(repo) => repo.getIssue("1").postComment("x".repeat(70_000)), /at most 65000/],
    [(repo) => repo.listIssues({ state: "any" }), /options.state must be one of/],
  ]) {
    await assert.rejects(gadget.run(script), error);
  }
  const options = { title: "`\n# Safe", bodyMarkdown: "```\n[x](y)" };
  await gadget.run((repo, options) => repo.createIssue(options), options);
  const [{ id, description, requests }] = await gadget.actions();
  const expected = "Title: `` `\\u{a}# Safe ``\n\nBody:\n\n````\n```\n[x](y)\n````";
  assert.deepEqual([id, description], [1, expected]);
  assert.equal(JSON.parse(requests[0].body).title, options.title);
});

test("an account lists its repositories, and a binding declares its types", async (t) => {
  const { repo, gadget } = await setUp([]);
  const user = cos.api(cos.headers).authenticate();
  github.on(t, /\/user\/repos/, (request, next) => {
    request.path = request.path.replace("per_page=100", "per_page=1");
    return next();
  });
  const found = [];
  for (let cursor, more = true; more; more = cursor) {
    const query = repo.fullName.toUpperCase();
    const page = await user.openAccount(account).listResources({ query, cursor });
    found.push(...page.resources.map(({ url }) => url));
    cursor = page.cursor;
  }
  assert.deepEqual(found, [repo.url]);
  assert.match(await user.openGadget(gadget.id).getBindingTypes("B"), /interface GitHubRepo \{/);
});
