// Neither the harness nor the count that `make test` ends with may hide a failure.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { skips, tally } from "../support/tally.mjs";

const counts = (...args) => Object.values(tally(...args));

test("each kind of output is counted", () => {
  assert.deepEqual(
    counts("1..3\nok 1 - a\nnot ok 2 - b\nok 3 # SKIP c\n# not ok - g\n", false),
    [1, 1, 1],
  );
  assert.deepEqual(
    counts("ok 1 - suite\n# pass 4\n# fail 1\n# cancelled 2\n# skipped 0\n", false),
    [4, 3, 0],
  );
  assert.deepEqual(counts("FAIL x\n7 passed, 1 failed\n", false), [7, 1, 0]);
});

test("what is skipped is named, with the reason", () => {
  const output =
    "ok 1 - a\n    ok 2 - b # SKIP no root\n1..0 # SKIP no net\nt/c.t .. skipped: no TLS\n";
  assert.deepEqual(skips(output), ["b: no root", "no net", "no TLS"]);
  assert.deepEqual(counts("ok - x # SKIP old\n7 passed, 0 failed\n", true), [7, 0, 1]);
});

test("a crash after good results, or no result at all, is a failure", () => {
  assert.deepEqual(counts("ok 1\nok 2\n", false), [2, 1, 0]);
  assert.deepEqual(counts("", true), [0, 1, 0]);
});

test("a sanitizer's report or an nginx alert makes the check of the log fail", async (t) => {
  const cos = await startCos();
  t.after(() => cos.crash());
  for (const [pid, signal, report] of [
    [cos.pids().workers[0], "SIGKILL", /\[alert\].*exited on signal 9/],
    [cos.pids().cosd, "SIGSEGV", /AddressSanitizer/],
  ]) {
    process.kill(pid, signal);
    await until(() => report.test(cos.log()));
    assert.throws(cos.checkLog, report);
    assert.equal(process.exitCode, 1);
    process.exitCode = 0;
  }
});
