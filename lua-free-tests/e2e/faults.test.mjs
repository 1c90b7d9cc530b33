// A short fault run, and proof that its checker finds each kind of breach. `make faults` is longer.
import assert from "node:assert/strict";
import { test } from "node:test";
import { check } from "../faults/check.mjs";
import { play } from "../faults/play.mjs";

let history;

test("the history under kill -9, SIGSTOP, a partition and a failover is sound", async (t) => {
  history = await play({
    seed: "short",
    faults: ["kill", "pause", "isolate", "strand-primary"],
    rounds: 1,
    replicas: 1,
    sanitized: true,
    report: (fault) => t.diagnostic(JSON.stringify(fault)),
  });
  assert.deepEqual(check(history), {});
});

const last = ({ operations }, kind) => operations.findLast((op) => op.kind === kind && op.ok);
const later = (op, changes) => ({ ...op, began: op.ended + 1, ended: op.ended + 2, ...changes });

const FORGERIES = {
  "acknowledged write lost"(forged) {
    const { gadget, length } = last(forged, "append");
    forged.lists[gadget].length = length - 1;
  },
  "write stored twice"(forged) {
    const { gadget, value } = last(forged, "append");
    forged.lists[gadget].push(value);
  },
  "stale read"(forged) {
    const op = last(forged, "append");
    forged.operations.push(later(op, { kind: "read", length: op.length - 1 }));
  },
  "action sent twice": ({ received }) => received.push(received[0]),
  "action sent without approval": ({ received }) => received.push("unasked"),
  "approved action lost": (forged) => delete forged.actions[last(forged, "approve").text],
  "access after revocation"(forged) {
    forged.operations.push(later(last(forged, "unshare"), { kind: "visit" }));
  },
  "nothing tested"(forged) {
    forged.operations = forged.operations.filter((op) => op.kind !== "visit");
  },
};

for (const [rule, forge] of Object.entries(FORGERIES)) {
  test(`one change to that history is found as: ${rule}`, () => {
    const forged = structuredClone(history);
    forge(forged);
    assert.deepEqual(Object.keys(check(forged)), [rule]);
  });
}
