// Pull requests, on a site that has its API where GitHub Enterprise does.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { startGitHub, visible } from "../support/github.mjs";

const github = await startGitHub("/api/v3");
const cos = await startCos({ env: { COS_FETCH_ALLOW: github.pair } });
after(async () => {
  await github.stop();
  await cos.stop();
});
await github.connect(cos);

const PATCH =
  "@@ -1,2 +1,2 @@ top\n same\n-old\n+new\n\\ No newline at end of file\n@@ -9 +9,0 @@\n-end";
const FILES = [
  { filename: "a.txt", status: "modified", additions: 1, deletions: 2, patch: PATCH },
  { filename: "b.png", previous_filename: "c.png", status: "renamed", additions: 0, deletions: 0 },
];

async function setUp(path) {
  const repo = await github.repo();
  const pull = await repo.send("POST", "/pulls", { title: "First", head: "topic", base: "main" });
  return { repo, pull, gadget: await repo.gadget(cos, path) };
}

/** Reviews and diff comments as GitHub documents them. The emulator has no replies or whole files. */
function fakeReviews(t) {
  const fake = { reviews: [], comments: [], posts: [] };
  const add = (list, fields) => {
    const now = new Date().toISOString();
    const id = fake.reviews.length + fake.comments.length + 100;
    const user = { login: "alice", html_url: `${github.url}/alice` };
    list.push({ id, user, html_url: github.url, created_at: now, submitted_at: now, ...fields });
    return list.at(-1);
  };
  const STATES = {
    APPROVE: "APPROVED",
    REQUEST_CHANGES: "CHANGES_REQUESTED",
    COMMENT: "COMMENTED",
  };
  function answer({ method, path, body }) {
    const [, list, parent] = /(reviews|comments)(?:\/(\d+))?/.exec(path);
    if (method === "GET") return fake[list];
    const index = fake.comments.findIndex(({ id }) => String(id) === parent);
    if (method === "DELETE") return fake.comments.splice(index, 1);
    const fields = JSON.parse(body);
    fake.posts.push(fields);
    if (list === "comments") {
      const { id, pull_request_review_id, ...first } = fake.comments[index] ?? {};
      assert.equal(first.in_reply_to_id, undefined, "GitHub takes no reply to a reply");
      return add(fake.comments, { ...first, in_reply_to_id: id, ...fields });
    }
    const review = add(fake.reviews, { body: fields.body, state: STATES[fields.event] });
    for (const comment of fields.comments) {
      add(fake.comments, { ...comment, pull_request_review_id: review.id });
    }
    return review;
  }
  github.on(t, /\/pulls\/(\d+\/)?(reviews|comments)/, (request) => Response.json(answer(request)));
  return Object.assign(fake, { add });
}

test("a diff comes in pages of files, with numbered lines", async (t) => {
  const { pull, gadget } = await setUp("/pull/1/files");
  github.on(t, /\/pulls\/1\/files/, ({ path }) =>
    path.includes("after=a")
      ? Response.json([FILES[1]])
      : Response.json([FILES[0]], { headers: { link: `<${github.url}/x?after=a>; rel="next"` } }),
  );
  const [revision, [[text], [image]]] = await gadget.run(async (pull) => {
    const { revision, files } = await pull.readDiff({ resultsPerPage: 1 });
    return [revision, await pages(files)];
  });
  assert.deepEqual(revision, { baseSha: pull.base.sha, headSha: pull.head.sha });
  assert.deepEqual(text.hunks, [
    {
      header: "@@ -1,2 +1,2 @@ top",
      lines: [
        { kind: "context", text: "same", oldLineNumber: 1, newLineNumber: 1 },
        { kind: "removed", text: "old", oldLineNumber: 2 },
        { kind: "added", text: "new", newLineNumber: 2 },
      ],
    },
    { header: "@@ -9 +9,0 @@", lines: [{ kind: "removed", text: "end", oldLineNumber: 9 }] },
  ]);
  assert.deepEqual(
    [image.previousPath, image.status, image.diffOmitted],
    ["c.png", "renamed", true],
  );
  assert.equal((await gadget.observed()).filter((title) => /the diff/.test(title)).length, 3);
});

test("reviews and replies show the same before and after they are applied", async (t) => {
  const { pull, gadget } = await setUp("/pull/1");
  const fake = fakeReviews(t);
  const old = { path: "a.txt", line: null, original_line: 4, side: "LEFT" };
  const first = fake.add(fake.comments, { ...old, body: "Why?" });
  const answer = fake.add(fake.comments, { ...old, body: "Because.", in_reply_to_id: first.id });
  fake.add(fake.reviews, { body: "A draft", state: "PENDING", submitted_at: undefined });
  const range = { path: "a.txt", line: 2, side: "new", startLine: 1, startSide: "new" };
  const file = { subjectType: "file", path: "b.png" };
  await gadget.run(
    async (pull, answerId, range, file) => {
      await pull.replyToDiffComment(answerId, "I see.");
      await pull.postReview({
        revision: (await pull.readDiff()).revision,
        decision: "requestChanges",
        bodyMarkdown: "Nearly.",
        diffComments: [
          { target: range, bodyMarkdown: "Typo." },
          { target: file, bodyMarkdown: "Too big." },
        ],
      });
      await pull.replyToDiffComment((await all(pull.readDiffThreads()))[1].id, "Twice.");
    },
    ...[String(answer.id), range, file],
  );
  await assert.rejects(
    gadget.run((pull) => pull.replyToDiffComment("7", "x")),
    /no diff comment 7/,
  );

  async function look(pull) {
    const texts = (comments) => comments.map(({ bodyMarkdown }) => bodyMarkdown);
    const [threads, entries] = [
      await all(pull.readDiffThreads()),
      await all(pull.readDiscussion()),
    ];
    return [
      threads.map(({ target, isOutdated, comments }) => [target, isOutdated, ...texts(comments)]),
      entries.map((entry) => [entry.decision, ...texts([entry, entry.diffComments[0]])]),
    ];
  }
  const outdated = { subjectType: "line", path: "a.txt", line: 4, side: "old" };
  const expected = [
    [
      [outdated, true, "Why?", "Because.", "I see."],
      [{ subjectType: "line", ...range }, false, "Typo.", "Twice."],
      [file, false, "Too big."],
    ],
    [["requestChanges", "Nearly.", "Typo."]],
  ];
  const seen = [await gadget.run(look)];
  github.on(t, /^POST/, async (_request, next) => {
    const reply = await next();
    seen.push(await gadget.run(look).catch(String));
    return reply;
  });
  await gadget.ctl("approve", "--all");
  assert.deepEqual([...seen, await gadget.run(look)], Array(6).fill(expected));
  const { body, ...place } = fake.posts[1].comments[0];
  assert.deepEqual(
    [fake.posts[1].commit_id, visible(body), place],
    [
      pull.head.sha,
      "Typo.",
      { path: "a.txt", line: 2, side: "RIGHT", start_line: 1, start_side: "RIGHT" },
    ],
  );

  await gadget.run((pull) => pull.replyToDiffComment("~3", "Still known."));
  await gadget.ctl("revert", 1);
  const [[before, typo]] = await gadget.run(look);
  assert.deepEqual([before.at(-1), typo.at(-1)], ["Because.", "Still known."]);
});

test("a pull request can be created, reviewed and merged before GitHub knows of it", async (t) => {
  const { repo, gadget } = await setUp();
  const commits = [{ sha: "bb" }];
  github.on(t, /\/compare\/main\.\.\.fix%2Fit$/, () =>
    Response.json({ base_commit: { sha: "aa" }, total_commits: 1, commits, files: FILES }),
  );
  const [details, paths] = await gadget.run(async (repo) => {
    const pull = await repo.createPullRequest({ title: "Second", head: "fix/it", base: "main" });
    const [details, diff] = [await pull.getDetails(), await pull.readDiff()];
    await pull.addLabels(["ready"]);
    await pull.postComment("Ready.");
    await pull.postReview({ revision: diff.revision, decision: "comment", bodyMarkdown: "Fine." });
    await pull.merge({ method: "squash", commitTitle: "Merge #~1" });
    return [details, (await all(diff.files)).map(({ path }) => path)];
  });
  const { id, head, base, changedFiles, deletions, merged } = details;
  assert.deepEqual(
    [id, head.ref, head.sha, base.sha, changedFiles, deletions, merged, paths],
    ["~1", "fix/it", "bb", "aa", 2, 2, false, ["a.txt", "b.png"]],
  );
  assert.deepEqual(repo.writes(), []);

  async function look(repo) {
    const titles = async (cursor) => (await all(cursor)).map(({ title }) => title).join();
    const pull = await repo.getPullRequest("~1");
    const { state, merged, labels } = await pull.getDetails();
    return [
      [state, merged, labels[0].name],
      (await all(pull.readDiscussion())).map(({ kind }) => kind),
      await titles(repo.listPullRequests()),
      await titles(repo.listPullRequests({ state: "all", base: "main" })),
      await titles(repo.listPullRequests({ state: "all", head: "topic" })),
      await titles(repo.searchPullRequests({ text: "s", merged: true })),
      await titles(repo.listIssues({ state: "all" })),
    ];
  }
  const expected = [
    ["closed", true, "ready"],
    ["comment", "review"],
    ...["First", "Second,First", "First", "Second", ""],
  ];
  assert.deepEqual(await gadget.run(look), expected);
  await gadget.ctl("approve", "--all");
  assert.deepEqual(await gadget.run(look), expected);
  assert.deepEqual(repo.bodies().at(-1), { merge_method: "squash", commit_title: "Merge #2" });
  assert.equal(repo.writes().length, 5);
});

test("a search's results, which GitHub gives as issues, are completed", async (t) => {
  const { pull, gadget } = await setUp();
  const { head, base, ...asIssue } = pull;
  github.on(t, /\/search\//, () => Response.json({ items: [{ ...asIssue, pull_request: {} }] }));
  const [found] = await gadget.run((repo) => all(repo.searchPullRequests({ text: "First" })));
  assert.deepEqual([found.head.sha, found.base.ref], [head.sha, base.ref]);
});

test("a merge fails if the head has moved, and is then no longer shown once discarded", async () => {
  const { repo, gadget } = await setUp("/pull/1");
  await gadget.run((pull) => pull.merge({ expectedHeadSha: "abc123" }));
  await assert.rejects(gadget.ctl("approve", 1), /1 is failed: GitHub answered 4/);
  await gadget.ctl("reject", 1);
  assert.equal(await gadget.run(async (pull) => (await pull.getDetails()).merged), false);
  assert.equal((await repo.get("/pulls/1")).merged, false);
});
