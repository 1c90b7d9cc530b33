// Every method and route in cosd's own tables, tried with the token of an admin's agent.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { root, startCos } from "../support/cos.mjs";
import { handshake } from "../support/http.mjs";
import { withSso } from "../support/people.mjs";
import { KEEPER, keeperOf, member, startVault } from "../support/vault.mjs";

const read = (path) => readFileSync(`${root}/${path}`, "utf8");
const vault = await startVault();
const cos = await startCos({ nginx: withSso, env: { ...vault.env, COS_ADMINS: "alice" } });
after(async () => {
  vault.service.stop();
  await cos.stop();
});

// The agent has the most that one can have, and something is waiting for each kind of decision.
const alice = await member(cos, "alice");
const agent = await agentOf(cos, alice);
const room = vault.newRoom("alice");
const { id, gadget, call } = await keeperOf(alice, { A: room });
await call("A", "write", "the gadget's");
await agent.control.introduceGadget(id, "build");
await agent.give("ROOM", room.url, { gatekeeper: "vault" });
await agent.run("await env.ROOM.write('its own');");
const blueprint = (await gadget.publishBlueprint()).id;

/** { interface: [method] } for each `struct interface` in the sources. */
function interfacesInSource() {
  const found = {};
  for (const path of readdirSync(`${root}/control`, { recursive: true })) {
    const source = path.endsWith(".c") ? read(`control/${path}`) : "";
    for (const [, fields] of source.matchAll(/struct interface \w+ = \{([^;]*)\};/g)) {
      const [, name, table] = /"([^"]+)",\s*(?:\.methods = )?(\w+)/.exec(fields);
      const [rows] = new RegExp(`struct method ${table}\\[\\] = \\{.*?\\};`, "s").exec(source);
      found[name] = [...rows.matchAll(/(?:\{ |METHOD\(|ROW\(|BULKY\()"(\w+)"\)?,/g)].map(
        ([, method]) => method,
      );
    }
  }
  return found;
}
const INTERFACES = interfacesInSource();

/** All that an agent may call, with arguments that work. */
const ALLOWED = {
  PublicApi: { authenticate: [], getOperatorApi: [] },
  AuthenticatedApi: {
    whoami: [],
    getBranding: [],
    getAdminApi: [],
    getAgentContext: [],
    listGadgets: [],
    createGadget: [{ files: KEEPER }],
    openGadget: [id],
    listBlueprints: [],
    openBlueprint: [blueprint],
    listGatekeepers: [],
  },
  GadgetApi: {
    getMetadata: [],
    setTitle: ["Renamed"],
    getFiles: [],
    setFiles: [KEEPER],
    changeFiles: [{ "notes.txt": "" }],
    rollBack: [1],
    listVersions: [],
    checkCode: [],
    getLogs: [],
    getTypes: [],
    listBindings: [],
    getBindingTypes: ["A"],
    listActions: [],
  },
  BlueprintApi: { getMetadata: [], getFiles: [], createGadget: [] },
  AgentContext: {
    getInstructions: [],
    listBindings: [],
    getBindingTypes: ["ROOM"],
    listActions: [],
    requestIntroduction: [{ reason: "More" }],
    listRequests: [],
    listSources: [],
    executeCode: ["export default () => 1;"],
  },
};

/** The only calls that give an agent a stub, and what that is. The other interfaces have no way in. */
const DOORS = {
  authenticate: "AuthenticatedApi",
  getAgentContext: "AgentContext",
  openGadget: "GadgetApi",
  openBlueprint: "BlueprintApi",
};

const holdsStub = (value) =>
  typeof value === "function" ||
  (typeof value === "object" && value !== null && Object.values(value).some(holdsStub));

test("the sources' tables are found", () => {
  const uses = readdirSync(`${root}/control`, { recursive: true })
    .filter((path) => path.endsWith(".c"))
    .flatMap((path) => read(`control/${path}`).match(/struct method \w+\[\] =/g) ?? []);
  assert.equal(Object.keys(INTERFACES).length, uses.length);
  assert.ok(INTERFACES.GadgetApi.includes("approveActions"));
  assert.ok(INTERFACES.AgentApi.includes("grantRequest"));
});

test("an agent can call the listed methods, and no other that it can reach", async (t) => {
  const pending = [["PublicApi", cos.api(agent.headers)]];
  const tried = [];
  for (const [name, stub] of pending) {
    for (const method of INTERFACES[name]) {
      const what = `${name}.${method}`;
      const args = ALLOWED[name][method];
      if (!args) {
        const denied = { code: "denied", message: `An agent cannot call ${what}().` };
        await assert.rejects(async () => await stub[method](), denied, what);
        continue;
      }
      tried.push(what);
      const result = await stub[method](...args);
      assert.equal(holdsStub(result), method in DOORS, what);
      if (method in DOORS) pending.push([DOORS[method], result]);
    }
  }
  const listed = Object.entries(ALLOWED).flatMap(([name, methods]) =>
    Object.keys(methods).map((method) => `${name}.${method}`),
  );
  assert.deepEqual(tried.sort(), listed.sort());
  const count = (names) => names.flatMap((name) => INTERFACES[name]).length;
  const [reached, all] = [count(Object.keys(ALLOWED)), count(Object.keys(INTERFACES))];
  t.diagnostic(
    `${tried.length} allowed, ${reached - tried.length} denied, ${all - reached} beyond`,
  );

  assert.deepEqual(room.writes, []);
  assert.equal((await alice.api.listPendingActions()).actions.length, 2);
  assert.equal((await alice.api.listIntroductionRequests()).requests.length, 1);
});

test("the other interfaces' methods are not on any stub that it has", async () => {
  const stubs = {
    PublicApi: cos.api(agent.headers),
    AuthenticatedApi: agent.api,
    AgentContext: agent.context,
    GadgetApi: agent.api.openGadget(id),
    BlueprintApi: agent.api.openBlueprint(blueprint),
  };
  const all = new Set(Object.values(INTERFACES).flat());
  for (const [name, stub] of Object.entries(stubs)) {
    for (const method of [...all].filter((each) => !INTERFACES[name].includes(each))) {
      await assert.rejects(async () => await stub[method](), /has no method/, `${name}.${method}`);
    }
  }
});

test("its code cannot decide an action through a binding or a gadget", async () => {
  const methods = [...new Set(Object.values(INTERFACES).flat()), "applyAction", "declarations"];
  const answered = await agent.run(`
    const answered = [];
    for (const name of Object.keys(env)) {
      for (const method of ${JSON.stringify(methods)}) {
        await env[name][method]([1]).then(() => answered.push(name + "." + method), () => {});
      }
    }
    await env.ROOM.peek();
    return answered;`);
  assert.deepEqual([answered, room.writes], [[], []]);
});

test("the manual lists the same methods", () => {
  const rows = read("docs/agent-authority.md").matchAll(/^\| `(\w+(?:Api|Context))` \| (.*) \|$/gm);
  const names = (text) => [...text.matchAll(/`(\w+)`/g)].map(([, name]) => name).sort();
  assert.deepEqual(
    Object.fromEntries([...rows].map(([, name, text]) => [name, names(text)])),
    Object.fromEntries(
      Object.entries(ALLOWED).map(([name, all]) => [name, Object.keys(all).sort()]),
    ),
  );
});

test("on every route but its own, an agent is refused or is a stranger", async () => {
  const OWN = ["/api", "/g/*/rpc", "/mcp"];
  const source = read("control/cosd/routes/routes.c");
  const [table] = /\} routes\[\] = \{.*?\n\};/s.exec(source);
  const routes = [...table.matchAll(/\{ "(\/[^"]*)",([^}]*)\}/g)];
  assert.equal(routes.length, table.match(/^ {4}\{/gm).length);

  async function answer(path, verb, headers) {
    if (verb === "SOCKET") {
      return { status: (await handshake(`ws://127.0.0.1:${cos.port}${path}`, headers)).status };
    }
    const reply = await fetch(cos.origin + path, { method: verb, headers, redirect: "manual" });
    const { status } = reply;
    return { status, text: await reply.text(), cookie: reply.headers.get("set-cookie") };
  }

  let refusals = 0;
  for (const [, pattern, rest] of routes.filter(([, each]) => !OWN.includes(each))) {
    const path = pattern.replace("*", id).replace("+", "csv");
    for (const [, verb] of rest.matchAll(/VERB_(\w+)/g)) {
      const [stranger, its] = [
        await answer(path, verb, {}),
        await answer(path, verb, agent.headers),
      ];
      if (its.status === 403 && stranger.status !== 403) refusals++;
      else assert.deepEqual(its, stranger, `${verb} ${pattern}`);
    }
  }
  assert.ok(refusals >= 5);
});
