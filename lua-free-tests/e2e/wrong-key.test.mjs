// A backup is restored where COS_SECRET_KEY is not the one that its credentials were stored under.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startCos, tempFolder } from "../support/cos.mjs";
import { startCosd } from "../support/daemon.mjs";
import { ageVerdicts, person, refused, withSso } from "../support/people.mjs";
import { storedAccount } from "../support/service.mjs";
import { startWiki } from "../support/wiki.mjs";

const wiki = await startWiki();
const options = { env: { COS_FETCH_ALLOW: wiki.service.pair }, nginx: withSso };
const file = join(tempFolder(), "backup.gz");

const old = await startCos(options);
const [hers, his] = [await wiki.member(old, "alice"), await wiki.member(old, "bob")];
const { id, space, get, call } = await wiki.gadgetOf(hers, his);
await get("plan");
await call("WIKI", "fetch", "plan", { method: "POST", body: "x" });
await old.ctl("backup", file);
await old.stop();

const cos = await startCos(options);
after(() => Promise.all([cos.stop(), wiki.service.stop()]));

const read = () => cos.ctl("--as", "alice", "call", id, "call", '"WIKI"', '"fetch"', '"plan"');
async function finding(ctl = (...args) => cos.tryCtl(args)) {
  const { status, code, stdout } = await ctl("--json", "doctor").catch((error) => error);
  const found = JSON.parse(stdout).find(({ check }) => check === "credentials");
  return { status: status ?? code, ...found };
}
const NAMED = `2 of 2 credentials cannot be decrypted.*: alice's http account ${hers.account.id}, bob's`;
const TOLD = RegExp(`${NAMED}.*\\s+Set COS_SECRET_KEY_FALLBACK .*secret\\.key.*/connectors`);

test("the rest is restored, and restore, accounts and doctor say what is not usable", async () => {
  const restored = await cos.tryCtl(["--json", "restore", file, "--force"]);
  assert.match(restored.stderr, TOLD);
  assert.deepEqual([restored.status, JSON.parse(restored.stdout).unreadable], [0, 2]);
  assert.match(await cos.ctl("call", id, "stored"), /0\/plan/);

  assert.match((await cos.tryCtl(["accounts"])).stderr, TOLD);
  const own = await cos.tryCtl(["--as", "bob", "accounts"]);
  assert.match(own.stdout, /\thttp\tunreadable\t/);
  assert.match(own.stderr, /^cosctl: 1 of these cannot be decrypted.*reconnected/);
  assert.doesNotMatch(own.stderr, /alice/);

  const { status, level, message, fix } = await finding();
  assert.deepEqual([status, level], [1, "problem"]);
  assert.match(`${message} ${fix}`, TOLD);
});

test("a gadget, its owner and her collaborator are each told the cause", async () => {
  const asked = space.asked.length;
  await refused(read(), /account of alice cannot be decrypted.*reconnect=/);
  const [source] = await person(cos, "alice").api.openGadget(id).listSources();
  assert.equal(source.accountTrouble, "unreadable");
  await refused(cos.ctl("--as", "alice", "retry", id, "1"));
  assert.match(await cos.ctl("--as", "alice", "--json", "actions", id), /cannot be decrypted/);
  assert.equal(space.asked.length, asked);

  await ageVerdicts(cos, id);
  const asBob = (gadget) => cos.ctl("--as", "bob", "call", gadget, "stored");
  await refused(asBob(id), /cannot decrypt the account of alice/);
  const carol = await wiki.member(cos, "carol");
  const carols = await wiki.gadgetOf(carol, his);
  await carols.get("plan");
  await refused(asBob(carols.id), /cannot decrypt your account/);
  assert.match((await finding()).message, /^2 of 3 /);

  await carol.api.openAccount(carol.account.id).disconnect();
  const successor = await wiki.connect(carol);
  const [key, record] = await storedAccount(cos, successor.id);
  await cos.redis("hset", key, successor.id, JSON.stringify({ ...record, secret: "1.other." }));
  await refused(carol.api.restoreAccount(carol.account.id), /of carol cannot be decrypted/);
  await wiki.connect(carol);
});

test("every page of users is checked, and only a few are named", async () => {
  const names = Array.from({ length: 120 }, (_, n) => `a${n}`);
  await cos.redis("zadd", "cos:users", ...names.flatMap((name) => ["0", name]));
  const many = Array.from({ length: 11 }, (_, n) => person(cos, `z${n}`));
  await Promise.all(many.map((each) => wiki.connect(each)));
  const keyless = await startCosd({ COS_REDIS: `unix:${cos.redisSocket}` });
  const { message, fix } = await finding(keyless.ctl).finally(keyless.stop);
  assert.match(message, /^14 of 14 .* COS_SECRET_KEY is not set: alice.*, and more\.$/);
  assert.equal(message.match(/http account/g).length, 10);
  assert.match(fix, /^Set COS_SECRET_KEY to /);
});

test("with the key put back all works, also what was connected meanwhile", async () => {
  cos.env.COS_SECRET_KEY_FALLBACK = readFileSync(join(old.data, "secret.key"), "utf8").trim();
  await cos.restart();
  const { level, message } = await finding();
  assert.deepEqual([level, message], ["ok", "14 of 14 credentials can be decrypted."]);
  assert.equal((await cos.tryCtl(["accounts"])).stderr, "");
  assert.match(await cos.ctl("--as", "alice", "accounts"), /\tconnected\t/);
  assert.match(await read(), /^"200 /);
  assert.match(await cos.ctl("--as", "bob", "call", id, "stored"), /0\/plan/);
  assert.match(await cos.ctl("--as", "alice", "retry", id, "1"), /applied/);
  assert.match(await cos.ctl("rotate-key"), /^2 resealed, 12 current/);
});
