// The triage tool's server. It has no token and no network: `env.REPO` is its one way to GitHub.
// A write returns once it is queued for approval, and reads then show it as if it were done.

import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
import { CSV, csvLines } from "./csv.js";

const MAX_ISSUES = 300;
const MAX_COMMENTS = 100;
const FIRST_CHECK_MS = 1000;
const LONGEST_CHECK_MS = 30_000;

// Resolves to the first `most` items, or a few more, and tells whether that was all.
async function collect(cursor, most) {
  const items = [];
  while (items.length <= most) {
    const page = await cursor.next();
    if (!page) break;
    items.push(...page);
  }
  return { items: items.slice(0, most), more: items.length > most };
}

const summaryOf = ({ id, url, title, state, author, labels, commentCount, createdAt }) => ({
  ...{ id, url, title, state, labels, commentCount, createdAt },
  author: author?.login ?? "ghost",
});

export class Gadget extends DurableObject {
  #pages = new Set();
  // What every page shows. It is read once for all of them.
  #view = { repo: null, issues: [], more: false, changes: [], problem: null };
  #updates = Promise.resolve();
  #timer;
  #wait = FIRST_CHECK_MS;

  get #repo() {
    if (this.env.REPO) return this.env.REPO;
    throw new Error("No repository is connected. Add one named REPO under Connections.");
  }

  async subscribe(callback) {
    const page = callback.dup();
    this.#pages.add(page);
    page.onRpcBroken(() => this.#pages.delete(page));
    await this.refresh();
  }

  refresh() {
    return this.#update(() => this.#readAll());
  }

  // Nothing tells a gadget of an approval, so it asks: soon after a write, and then less often.
  checkChanges() {
    this.#wait = FIRST_CHECK_MS;
    return this.#check();
  }

  async listIssues() {
    const { items, more } = await collect(
      await this.#repo.listIssues({ resultsPerPage: 100 }),
      MAX_ISSUES,
    );
    return { issues: items.map(summaryOf), more };
  }

  async readIssue(id) {
    const issue = await this.#repo.getIssue(id);
    const [details, discussion] = await Promise.all([
      issue.getDetails(),
      issue.readDiscussion({ resultsPerPage: 100 }),
    ]);
    const { items, more } = await collect(discussion, MAX_COMMENTS);
    const comments = items.map(({ id, author, bodyMarkdown, createdAt }) => ({
      ...{ id, createdAt },
      author: author?.login ?? "ghost",
      body: bodyMarkdown,
    }));
    return { ...summaryOf(details), body: details.bodyMarkdown, comments, more };
  }

  // The gatekeeper checks the arguments of each of these.

  setLabel(id, name, on) {
    return this.#write(id, (issue) => (on ? issue.addLabels([name]) : issue.removeLabels([name])));
  }

  comment(id, text) {
    return this.#write(id, (issue) => issue.postComment(text));
  }

  close(id, reason) {
    return this.#write(id, (issue) => issue.close(reason));
  }

  reopen(id) {
    return this.#write(id, (issue) => issue.reopen());
  }

  async #write(id, write) {
    const issue = await this.#repo.getIssue(id);
    await write(issue);
    this.#wait = FIRST_CHECK_MS;
    await this.#update(async () => {
      const changes = await this.#repo.listOpenChanges();
      const latest = summaryOf(await issue.getDetails());
      if (this.#anyDecided(changes)) return this.#readAll();
      const issues = this.#view.issues.filter((other) => other.id !== latest.id);
      if (latest.state === "open") issues.push(latest);
      return { changes, issues: issues.sort((a, b) => b.createdAt - a.createdAt || b.id - a.id) };
    });
  }

  // The changes come first: one that is decided meanwhile is then noticed at the next check.
  async #readAll() {
    const changes = await this.#repo.listOpenChanges();
    const [{ fullName, url }, list] = await Promise.all([
      this.#repo.getMetadata(),
      this.listIssues(),
    ]);
    return { repo: { fullName, url }, changes, ...list };
  }

  #anyDecided(changes) {
    return this.#view.changes.some(({ id }) => !changes.some((change) => change.id === id));
  }

  #check() {
    return this.#update(async () => {
      const changes = await this.#repo.listOpenChanges();
      return this.#anyDecided(changes) || this.#view.problem ? this.#readAll() : { changes };
    });
  }

  // Other calls run while GitHub is awaited, so updates take turns, lest an old one land last.
  #update(read) {
    this.#updates = this.#updates.then(async () => {
      try {
        Object.assign(this.#view, await read(), { problem: null });
      } catch (error) {
        this.#view.problem = error.message;
      }
      for (const page of this.#pages) page.show(this.#view).catch(() => {});
      clearTimeout(this.#timer);
      if (!this.#pages.size || !this.#view.changes.length) return;
      this.#timer = setTimeout(() => this.#check(), this.#wait);
      this.#wait = Math.min(1.5 * this.#wait, LONGEST_CHECK_MS);
    });
    return this.#updates;
  }
}

export class ExportHandler extends WorkerEntrypoint {
  getExportFormats() {
    return [CSV];
  }

  async export(gadget) {
    const { issues } = await gadget.listIssues();
    const rows = issues.map(({ id, title, author, labels, createdAt, url }) => [
      ...[id, title, author, labels.map(({ name }) => name).join(", ")],
      ...[createdAt.toISOString(), url],
    ]);
    const head = ["Number", "Title", "Author", "Labels", "Opened", "Address"];
    return new Blob([csvLines([head, ...rows])]).stream();
  }
}
