// A deployment with one of everything that is stored, for backups, the fixture and the Cluster.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Link } from "./frames.mjs";
import { tempFolder, until, writeFolder } from "./util.mjs";

/** The address is only a name: the specimen sends nothing to it, and the guard would refuse. */
const SITE = "https://service.invalid";

export const SPECIMEN_SETTINGS = {
  COS_SECRET_KEY: "the specimen's key, which guards nothing",
  COS_TOKEN_LIFETIME: "3650d",
};

const server = (edition) => `
  import { DurableObject } from "cloudflare:workers";
  const VALUE = { date: new Date(86400000), big: 2n ** 70n, map: new Map([["é", new Uint8Array([0, 255])]]) };
  export class Gadget extends DurableObject {
    alarm() {}
    async fill() {
      const { kv, sql } = this.ctx.storage;
      kv.put("value", VALUE);
      for (let i = 0; i < 200; i++) kv.put("n" + i, i);
      sql.exec("CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)");
      sql.exec("INSERT INTO notes (text) VALUES ('first'), ('second')");
      await this.ctx.storage.setAlarm(4102444800000);
      console.log("filled");
    }
    async show() {
      const { kv, sql } = this.ctx.storage;
      const { date, big, map } = kv.get("value");
      return {
        edition: ${edition},
        value: [date.toISOString(), String(big), [...map.get("é")]],
        keys: [...kv.list({ prefix: "n" })].length,
        rows: sql.exec("SELECT text FROM notes ORDER BY id").toArray().map(({ text }) => text),
        alarm: await this.ctx.storage.getAlarm(),
      };
    }
    async put(key, value) { await this.env.STORE.put(key, value); }
    async get(key) { return await this.env.STORE.get(key); }
  }`;

const runner =
  (node, user) =>
  (...args) =>
    node.ctl("--as", user, ...args);
const json = async (run, ...args) => JSON.parse(await run("--json", ...args));

/** Resolves to what checkSpecimen() needs to know. */
export async function makeSpecimen(node) {
  const alice = runner(node, "alice");
  const folder = (edition) => writeFolder("specimen", { "server.js": server(edition) });
  const id = await alice("push", folder(1));
  await alice("call", id, "fill");
  await alice("push", folder(2), "--to", id);
  const blueprint = await alice("blueprint", "publish", id);

  const tokenFile = join(tempFolder(), "token");
  writeFileSync(tokenFile, "the-service's-token");
  const account = await alice("connect", "http", SITE, "--token-file", tokenFile);
  await alice("bind", id, "STORE", "kv://specimen");
  await alice("readers", "kv://specimen", "add", "bob");
  await alice("call", id, "put", '"applied"', '"yes"');
  await alice("approve", id, "1");
  await alice("call", id, "put", '"open"', '"later"');
  await alice("call", id, "get", '"applied"');
  await alice("share", id, "bob", "use");
  await alice("link", id, "use");

  const token = await node.ctl("token", "alice");
  const agentToken = await node.ctl("token", "alice", "--agent", "scribe");
  await alice("agent", "introduce", "scribe", id, "use");
  await node.ctl("admin", "set", "name", "Specimen");
  await node.ctl("admin", "suspend", "mallory");
  return { id, blueprint, account, token, agentToken };
}

/** Uses all of it. `open` is the state that the undecided action should have. */
export async function checkSpecimen(node, specimen, open = "pending") {
  const { id, blueprint, account, token, agentToken } = specimen;
  const [alice, bob] = [runner(node, "alice"), runner(node, "bob")];
  assert.deepEqual(await json(alice, "call", id, "show"), {
    edition: 2,
    value: ["1970-01-02T00:00:00.000Z", "1180591620717411303424", [0, 255]],
    keys: 200,
    rows: ["first", "second"],
    alarm: 4102444800000,
  });
  assert.match(await alice("logs", id), /filled/);
  assert.match(await alice("diff", id), /^- +edition: 1,\n\+ +edition: 2,$/m);
  const copy = await alice("blueprint", "create", blueprint);
  await alice("call", copy, "fill");

  assert.equal((await json(bob, "list"))[0].role, "use");
  assert.equal(await json(bob, "call", id, "get", '"applied"'), "yes");
  await assert.rejects(runner(node, "carol")("call", id, "show"));
  await assert.rejects(runner(node, "mallory")("list"), /suspended/);
  assert.match(await alice("shares", id), /^link/m);
  assert.match(await node.ctl("--json", "admin"), /"name":"Specimen"/);

  assert.deepEqual(
    (await json(alice, "actions")).map(({ id, state }) => [id, state]),
    [[2, open]],
  );
  await alice(open === "pending" ? "approve" : "retry", id, "2");
  const states = (await json(alice, "actions", id)).map(({ state }) => state);
  assert.deepEqual(states, ["applied", "applied"]);
  assert.equal(await json(alice, "call", id, "get", '"open"'), "later");
  assert.equal((await json(alice, "accounts"))[0].id, account);
  assert.equal((await json(node.ctl, "rotate-key")).current, 1, "the credential opens");

  assert.equal((await json(alice, "agent", "show", "scribe")).gadgets[0].id, id);
  const link = await Link.connect(node.linkPath);
  for (const bearer of [token, agentToken]) {
    const reply = await link.open("/api", {
      upgrade: "",
      "header:authorization": `Bearer ${bearer}`,
    });
    assert.deepEqual([reply.status, reply.user], ["101", "alice"]);
  }
  link.socket.destroy();
  await until(async () => /blueprint\.publish/.test(await node.ctl("audit")), "the audit log");
}
