// Times the kernel's own work, one call at a time, on a gadget that is nearly empty and on one that
// is near its limits. Each figure is the mean for one call, in ms, in the median of three runs.
//
// usage: node lua-free-tests/bench/kernel.mjs
import assert from "node:assert/strict";
import { startCos } from "../support/cos.mjs";
import { boundGadget, startNotes } from "../support/notes.mjs";
import { withSso } from "../support/people.mjs";
import { keeperOf, member, startVault } from "../support/vault.mjs";

const RUNS = 3;
const CALLS = 100;
const times = new Map();

async function time(name, call, count = CALLS) {
  const began = performance.now();
  for (let i = 0; i < count; i++) await call(i);
  times.set(name, [...(times.get(name) ?? []), (performance.now() - began) / count]);
}

async function actions(cos, service, waiting) {
  const { api, board, gadget } = await boundGadget(cos, service);
  const label = `with ${waiting} more waiting`;
  await gadget.addMany(waiting);
  await time(`submit an action, ${label}`, (i) => gadget.board("add", `t${i}`));
  await time(`count actions, ${label}`, () => api.countPendingActions());
  await time(`approve and apply one, ${label}`, (i) => api.approveActions([i + 1]));
  assert.equal(board.writes.length, CALLS);
}

async function people(vault, [owner, ...others]) {
  const room = vault.newRoom(...[owner, ...others].map(({ name }) => name));
  const { id, gadget, call } = await keeperOf(owner, { ROOM: room });
  const label = `with ${others.length} observing`;
  for (const { name, api } of others) {
    await gadget.share({ user: name, role: "build" });
    await api.openGadget(id).getFiles();
  }
  await time(`share, ${label}`, (i) =>
    gadget.share({ user: `guest${i % 5}`, role: i % 2 ? "use" : "build" }),
  );
  await time(`check a role, ${label}`, () => others[0].api.openGadget(id).getMetadata());
  await time(`verify, ${label}`, () => others[0].api.openGadget(id).getFiles());
  await time(`read through a binding, ${label}`, () => call("ROOM", "read", "plan"), CALLS / 5);
}

async function withStack(options, service, run) {
  const cos = await startCos({ sanitized: false, ...options });
  try {
    await run(cos);
  } finally {
    service.stop();
    await cos.stop();
  }
}

const notes = await startNotes();
await withStack({ env: notes.env }, notes, async (cos) => {
  for (let run = 0; run < RUNS; run++) {
    for (const waiting of [0, 900]) await actions(cos, notes, waiting);
  }
});

const vault = await startVault();
await withStack({ env: vault.env, nginx: withSso }, vault.service, async (cos) => {
  const all = [];
  for (let i = 0; i <= 200; i++) all.push(await member(cos, `user${i}`));
  for (let run = 0; run < RUNS; run++) {
    for (const count of [1, 200]) await people(vault, all.slice(0, count + 1));
  }
});

for (const [name, runs] of times) {
  console.log(
    `${runs
      .sort((a, b) => a - b)
      [RUNS >> 1].toFixed(2)
      .padStart(7)}  ${name}`,
  );
}
