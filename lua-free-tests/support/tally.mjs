/**
 * { passed, failed, skipped } from a test program's output: TAP, or "N passed, M failed". One that
 * ends badly without naming a failure, or reports no test at all, counts as one failure.
 */
export function tally(output, succeeded) {
  const stated = (word) => Number(output.match(new RegExp(`^# ${word} (\\d+)$`, "m"))?.[1] ?? 0);
  const lines = (pattern) => output.match(pattern)?.length ?? 0;
  const own = /^(\d+) passed, (\d+) failed$/m.exec(output);
  let [passed, failed, skipped] = [0, 0, 0];
  if (/^# pass \d+$/m.test(output)) {
    // node:test nests its tests, and sums them up itself.
    passed = stated("pass");
    failed = stated("fail") + stated("cancelled");
    skipped = stated("skipped") + stated("todo");
  } else if (own) {
    [passed, failed] = [Number(own[1]), Number(own[2])];
  } else {
    skipped = lines(/^ok\b.*# skip|^1\.\.0 # skip|\.\. skipped: /gim);
    passed = lines(/^ok\b(?!.*# skip)/gim);
    failed = lines(/^not ok\b/gm);
  }
  if (!failed && (!succeeded || !(passed + skipped))) failed = 1;
  return { passed, failed, skipped };
}
