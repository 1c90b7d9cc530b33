const SKIP = /^(?: *ok\b[ \d-]*(.*?) *# (?:skip|todo)\b|1\.\.0 # skip|.*\.\. skipped:) *(.*)/gim;

/** The name and the reason of each test that a program's output says was skipped. */
export const skips = (output) =>
  Array.from(output.matchAll(SKIP), ([, name, why]) => [name, why].filter(Boolean).join(": "));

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
    [passed, failed, skipped] = [Number(own[1]), Number(own[2]), skips(output).length];
  } else {
    skipped = skips(output).length;
    passed = lines(/^ok\b(?!.*# skip)/gim);
    failed = lines(/^not ok\b/gm);
  }
  if (!failed && (!succeeded || !(passed + skipped))) failed = 1;
  return { passed, failed, skipped };
}
