// A loopback service of notes that counts its writes, and a small gatekeeper for it that will also
// misbehave on request.
import { once } from "node:events";
import { createServer } from "node:http";
import { writeFolder } from "./util.mjs";

const manifest = (origin) => ({
  api: 1,
  title: "Notes",
  description: "Boards of notes.",
  signIn: "none",
  service: { site: origin, api: `${origin}/api` },
  store: true,
  resources: [
    {
      kind: "board",
      url: "{site}/boards/{board}",
      reads: [{ method: "GET", url: "{api}/boards/{board}/{...}" }],
      writes: [{ method: "*", url: "{api}/boards/{board}/notes/{...}" }],
    },
  ],
  actionKinds: [{ tag: "add", label: "Add notes" }],
});

const CODE = `
import { RpcTarget } from "cloudflare:workers";

const answer = async (call) => {
  const reply = await call;
  return reply.status + " " + (await reply.text());
};
const attempt = (call) => answer(call).catch((error) => error.message);

class Note extends RpcTarget {
  ping() { return "pong"; }
}

class Board extends RpcTarget {
  #ctx; #url; #keeper;
  constructor(ctx, url, keeper) { super(); this.#ctx = ctx; this.#url = url; this.#keeper = keeper; }

  async list() {
    const notes = await (await this.#ctx.fetch(this.#url)).json();
    await this.#ctx.authorizeObservation({ title: "List the notes", description: "All of them." });
    const open = await this.#ctx.listOpenActions();
    return [...notes.map((note) => note.text), ...open.map(({ id, data }) => data.text + "~" + id)];
  }
  add(text, { parent, consent = false, look = false } = {}) {
    const url = parent ? this.#url + "/{}/replies" : this.#url;
    return this.#ctx.submitAction({
      title: "Add " + text, description: "Adds a note.", data: { text, parent, look },
      requests: [{ method: "POST", url, body: text }], dependsOn: parent && [parent],
      actionKind: "add", autoApprovable: consent,
    });
  }
  note() { return new Note(); }
  fetch(url, init) { return attempt(this.#ctx.fetch(url, init)); }
  submit(action) { return this.#ctx.submitAction(action); }
  getAction(id) { return this.#ctx.getAction(id); }
  useOldGrant(url, init) { return attempt(this.#keeper.oldGrant.fetch(url, init)); }
}

export class Gatekeeper {
  constructor(ctx) {
    this.ctx = ctx;
    this.url = ctx.service.api + "/boards/" + ctx.resource.params.board + "/notes";
  }
  async describe() {
    if (this.ctx.resource.params.board === "missing") throw new Error("There is no such board.");
    return { title: "Board " + this.ctx.resource.params.board };
  }
  getTypeScriptTypes() { return "interface Board {}"; }
  startSession() { return new Board(this.ctx, this.url, this); }

  // data.sends is a script of [url, init, "old"?]; the result is what each one came to.
  async run({ sends, thenThrow }, grant) {
    const result = [];
    for (const [url, init, which] of sends) {
      result.push(await attempt((which === "old" ? this.oldGrant : grant).fetch(url, init)));
    }
    this.oldGrant = grant;
    if (thenThrow && result.some((text) => !/^2/.test(text))) throw new Error(result.join());
    return { result };
  }

  async applyAction({ data }, grant) {
    if (data.sends) return this.run(data, grant);
    let note;
    if (grant.resumed && data.look) {
      note = (await (await this.ctx.fetch(this.url)).json()).find(({ text }) => text === data.text);
    }
    if (!note) {
      const parent = data.parent && (await this.ctx.getAction(data.parent)).result.id;
      const url = parent ? this.url + "/" + parent + "/replies" : this.url;
      const reply = await grant.fetch(url, { method: "POST", body: data.text });
      if (!reply.ok) throw new Error("The service answered " + reply.status + ".");
      note = await reply.json();
    }
    return { result: note, revertRequests: [{ method: "DELETE", url: this.url + "/" + note.id }] };
  }

  async revertAction({ result }, grant) {
    const reply = await grant.fetch(this.url + "/" + result.id, { method: "DELETE" });
    if (!reply.ok) throw new Error("The service answered " + reply.status + ".");
    return { message: "Deleted." };
  }
}
`;

/** Calls its binding BOARD, or another, and can keep stubs from it. */
export const NOTES_GADGET = {
  "server.js": `
    import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      async board(method, ...args) { return await this.env.BOARD[method](...args); }
      async via(name, method, ...args) { return await this.env[name][method](...args); }
      names() { return Object.keys(this.env).sort(); }
      async keep() { this.kept = { board: this.env.BOARD, note: await this.env.BOARD.note() }; }
      async useKept(which, method) { return await this.kept[which][method](); }
      async addMany(count, options) {
        for (let i = 0; i < count; i++) await this.env.BOARD.add("n" + i, options);
      }
    }`,
};

/**
 * Resolves to { env: cosd's settings, newBoard(), stop() }. A board has `writes`, those that took
 * effect, and `next`: what to do with its coming writes. Each is a status to refuse with; "drop",
 * which hangs up instead of answering; or a function to await before answering.
 */
export async function startNotes() {
  const boards = [];
  const server = createServer(async (request, response) => {
    const [, index, path] = /^\/api\/boards\/(\d+)(.*)/.exec(request.url);
    const board = boards[index];
    const text = Buffer.concat(await request.toArray()).toString();
    if (request.method === "GET") {
      board.reads++;
      return response.end(JSON.stringify(board.notes));
    }
    const next = board.next.shift();
    if (typeof next === "number") return response.writeHead(next).end();
    board.writes.push(`${request.method} ${path} ${text}`.trim());
    const note = { id: 100 + board.writes.length, text };
    if (request.method === "POST") board.notes.push(note);
    else board.notes = board.notes.filter(({ id }) => path !== `/notes/${id}`);
    if (next === "drop") return request.socket.destroy();
    await next?.();
    return response.writeHead(201).end(JSON.stringify(note));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const origin = `http://${host}`;
  const file = `/*! gatekeeper ${JSON.stringify(manifest(origin))} */${CODE}`;
  return {
    env: { COS_GATEKEEPERS: writeFolder("keepers", { "notes.js": file }), COS_FETCH_ALLOW: host },
    newBoard() {
      const path = `boards/${boards.length}`;
      const [url, api] = [`${origin}/${path}`, `${origin}/api/${path}/notes`];
      boards.push({ url, api, notes: [], writes: [], next: [], reads: 0 });
      return boards.at(-1);
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** Has the board's next write wait. Resolves, once it has arrived, to a function that lets it go. */
export function holdNextWrite(board) {
  return new Promise((arrived) => board.next.push(() => new Promise(arrived)));
}

/** One of alice's gadgets on the stack `cos`, with a new board as BOARD. */
export async function boundGadget(cos, service) {
  const board = service.newBoard();
  const user = cos.api().authenticate();
  const id = await user.createGadget({ title: "Jotter", files: NOTES_GADGET });
  const api = await user.openGadget(id);
  await api.bind("BOARD", board.url);
  const states = async () => (await api.listActions()).actions.map(({ state }) => state);
  return { id, board, user, api, states, gadget: cos.connect(id) };
}
