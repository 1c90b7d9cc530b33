import { execFileSync, spawnSync } from "node:child_process";

/**
 * Runs this test file again in a network of its own, where only loopback is up, and returns only
 * there. Where none can be made, root fails, and any other user skips the file.
 */
export function isolate() {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin`, COS_TEST_ISOLATED: "1" };
  if (process.env.COS_TEST_ISOLATED) {
    execFileSync("ip", ["link", "set", "lo", "up"]);
    return;
  }
  const options = [["--net"], ["--net", "--map-current-user", "--keep-caps"]].find(
    (each) => spawnSync("unshare", [...each, "true"]).status === 0,
  );
  if (!options) {
    const why = "a network namespace takes root with CAP_SYS_ADMIN, or user namespaces";
    if (process.getuid() === 0) throw new Error(why);
    console.log(`1..0 # SKIP ${why}`);
    process.exit(0);
  }
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const command = [...options, "setpriv", "--pdeathsig", "TERM", ...again];
  process.exit(spawnSync("unshare", command, { env, stdio: "inherit" }).status ?? 1);
}
