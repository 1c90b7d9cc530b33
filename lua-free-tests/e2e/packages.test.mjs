// The packages and `make install`, deployed by the commands of docs/operations.md.
//
// They are made from what this checkout has built. With COS_TEST_CLONE=1 they are made from nothing,
// in a clone of its last commit, which is deleted before they are installed.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { cleanEnv, openSession, root, tempFolder, until } from "../support/cos.mjs";
import { startMachine } from "../support/machine.mjs";

const env = { ...cleanEnv, DEB_BUILD_OPTIONS: "noautodbgsym", DPKG_DEB_COMPRESSOR_LEVEL: "0" };
const run = (program, ...args) =>
  promisify(execFile)(program, args, { env, maxBuffer: Infinity }).catch((error) =>
    Promise.reject(new Error(error.message + error.stdout)),
  );
const read = (...path) => readFileSync(join(...path), "utf8");

const shared = tempFolder();
chmodSync(shared, 0o755);
const cloned = Boolean(process.env.COS_TEST_CLONE);
const checkout = cloned ? join(tempFolder(), "ngx_cos") : root;
const make = (...args) => run("make", "-s", "-C", checkout, ...args);
if (cloned) await run("git", "clone", "--quiet", `file://${root}`, checkout);
await make("install", `DESTDIR=${shared}/staged`);
await make("deb", `DEB_OUT=${shared}/deb`);
if (cloned) rmSync(checkout, { recursive: true });
cpSync(join(root, "build/tools/servers"), join(shared, "servers"), { recursive: true });
const staged = join(shared, "staged/usr/local");

/** The `sh` blocks of those sections of the manual. */
function commandsOf(...headings) {
  const sections = read(root, "docs/operations.md").split("\n## ");
  const blocksOf = (heading) =>
    /```sh\n(.*?)```/s.exec(sections.find((s) => s.startsWith(heading)));
  return ["editor() { :; }", ...headings.map((heading) => blocksOf(heading)[1])].join("\n");
}

test("lintian finds no error and no warning", async () => {
  const files = readdirSync(join(shared, "deb")).filter((name) => name.endsWith(".deb"));
  assert.deepEqual(files.map((name) => name.split("_")[0]).sort(), [
    "cosd",
    "libnginx-mod-http-cos",
  ]);
  const paths = files.map((name) => join(shared, "deb", name));
  await run("lintian", "--no-cfg", "--no-override", "--fail-on=error,warning", ...paths);
});

test("the man pages have every command and setting", async () => {
  const man = async (page) =>
    (await run("groff", "-man", "-rLL=500n", "-Tascii", "-P-cbou", join(staged, "share/man", page)))
      .stdout;
  const [cosctl, cosd] = [await man("man1/cosctl.1"), await man("man8/cosd.8")];
  const { stdout: help } = await run(join(staged, "bin/cosctl"), "--help");
  const isListed = (command) => new RegExp(`^ {7}(.*, )?${command}\\b`, "m").test(cosctl);
  assert.deepEqual(
    help.match(/(?<=^ {2})[a-z]+/gm).filter((command) => !isListed(command)),
    [],
  );
  const named = read(root, "control/cosd/config/settings.c") + read(staged, "etc/cos/cosd.env");
  for (const setting of named.match(/\bCOS_[A-Z_]+/g)) assert.ok(cosd.includes(setting), setting);
});

test("the notices cover every library that is bundled", () => {
  const { dependencies } = JSON.parse(read(root, "package.json"));
  for (const name of ["cosd", "libnginx-mod-http-cos"]) {
    const notices = read(staged, "share/doc", name, "third-party-notices");
    for (const library of [...Object.keys(dependencies), "lib0"])
      assert.match(notices, new RegExp(`^${library} \\d.*\n\n.`, "m"));
  }
});

test("an installed actor loads the SQLite that it was built for", async () => {
  const unpacked = tempFolder();
  const deb = readdirSync(join(shared, "deb")).find((name) => /^cosd_.*deb$/.test(name));
  await run("dpkg-deb", "-x", join(shared, "deb", deb), unpacked);
  async function sqliteIn(folder) {
    const { stdout } = await run("ldd", join(folder, "cos-actor"));
    return /libsqlite3\S* => (.*) \(/.exec(stdout)[1].replace(folder, "");
  }
  const built = await sqliteIn(join(root, "build/bin"));
  if (existsSync(join(root, "build/tools/sqlite"))) assert.equal(built, "/libsqlite3.so.0");
  for (const prefix of [staged, join(unpacked, "usr")])
    assert.equal(await sqliteIn(join(prefix, "libexec/cos")), built);
});

test("make install keeps to its prefix, spares settings, and can be undone", async () => {
  const stage = join(tempFolder(), "a stage");
  const here = (target) =>
    run("make", "-s", "-C", root, target, `DESTDIR=${stage}`, "PREFIX=/opt/x");
  const settings = join(stage, "opt/x/etc/cos/cosd.env");
  await here("install");
  assert.deepEqual([readdirSync(stage), readdirSync(join(stage, "opt"))], [["opt"], ["x"]]);
  const unit = read(stage, "opt/x/lib/systemd/system/cosd.service");
  for (const path of unit.match(/(?<==)\/(?!var\/)\S+/g)) assert.ok(existsSync(stage + path), path);
  cpSync(join(root, "LICENSE"), settings);
  await here("install");
  await here("uninstall");
  assert.equal((await run("find", stage, "!", "-type", "d")).stdout, `${settings}\n`);
  assert.equal(read(settings), read(root, "LICENSE"));
});

const skip = process.getuid() !== 0 && "a throw-away machine takes root";
const machine = skip ? undefined : await startMachine(shared);
after(() => machine?.stop());
const INSTALL = "dpkg --install /mnt/deb/*.deb";
let id;

const deploy = (script) => machine.sh(`trap 'journalctl --sync; journalctl -n 30' ERR\n${script}`);

/** Calls the example gadget as its owner, through nginx. */
async function board(use) {
  const headers = { Authorization: `Bearer ${await machine.sh("cosctl token alice")}` };
  const url = `ws+unix://${machine.path("/run/test.sock")}:/g/${id}/rpc`;
  const { stub, socket } = openSession(url, headers);
  try {
    return await use(stub);
  } finally {
    socket.terminate();
  }
}

const hasCard = async () =>
  assert.match(JSON.stringify(await board((stub) => stub.listCards())), /Outlive the upgrade/);

async function doctorPasses() {
  await until(() => machine.sh("cosctl doctor").catch(() => false), "nginx").catch(() => {});
  const findings = await machine.sh(commandsOf("5."));
  assert.match(await machine.sh("systemctl show cosd -p MemoryMax"), /=\d+$/);
  assert.equal(await machine.sh("ps -o ni= -C cos-spawner | sort -u"), "0");
  // A host with version 1 of cgroups leaves the machine no memory controller, as doctor then says.
  const limited = /memory/.test(await machine.sh("cat /sys/fs/cgroup/cgroup.controllers"));
  assert.doesNotMatch(
    findings.replace(/^warning +sqlite .*/m, ""), // older-sqlite.test.mjs has that one
    limited ? /^(warning|problem)/m : /^(warning(?! +memory )|problem)/m,
  );
  assert.match(findings, /^https:\/\/apps\.example\.com\/login#/m);
}

test("from the packages, the manual leads to a running gadget", { skip }, async () => {
  await machine.sh(`
    ! command -v node && ! test -e ${root}/Makefile || exit 1
    systemctl start systemd-journald
    echo 127.0.0.1 localhost apps.example.com >/etc/hosts
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=apps.example.com \
      -addext subjectAltName=DNS:apps.example.com -out /etc/ssl/certs/apps.example.com.pem \
      -keyout /etc/ssl/private/apps.example.com.key
    cd /etc/ssl/certs
    ln -s apps.example.com.pem "$(openssl x509 -noout -hash -in apps.example.com.pem).0"
    cat apps.example.com.pem >>ca-certificates.crt
    dpkg --force-confnew --force-confmiss --install /mnt/servers/*.deb
    echo 'server { listen unix:/run/test.sock; location / { cos_pass unix:/var/lib/cos/link.sock; } }' \
      >/tmp/test.conf
    systemctl start nginx
    ${INSTALL}
    mv /tmp/test.conf /etc/nginx/conf.d`);
  await assert.rejects(machine.sh("cosctl list"), /systemctl start cosd/);
  assert.equal(await machine.sh("stat -c %a /etc/cos/cosd.env"), "600");

  await deploy(commandsOf("2.", "3.", "4."));
  await doctorPasses();
  id = await machine.sh("cosctl --as alice blueprint create board");
  await board((stub) => stub.addCard("todo", "Outlive the upgrade"));
  await hasCard();
  assert.match(await machine.sh("journalctl --sync; journalctl -u cosd"), /event=started/);
});

test("under the unit, an actor is unprivileged and has its own confinement", { skip }, async () => {
  const cosd = await machine.sh("systemctl show --value -p MainPID cosd");
  // grep fails if any other process ends while it reads.
  const actor = await machine.sh(
    "{ grep -slx cos-actor /proc/[0-9]*/comm || true; } | cut -d/ -f3 | tail -n 1",
  );
  assert.match(actor, /^\d+$/);
  const field = (pid, name) =>
    new RegExp(`^${name}:\t(\\w+)`, "m").exec(read(machine.path(`/proc/${pid}/status`)))[1];
  for (const pid of [cosd, actor]) {
    assert.equal(field(pid, "Uid"), await machine.sh("id -u cos"));
    assert.match(field(pid, "CapEff"), /^0+$/);
  }
  assert.equal(field(actor, "Seccomp_filters") - field(cosd, "Seccomp_filters"), 1);
  for (const kind of ["user", "net", "mnt", "pid"]) {
    const both = await machine.sh(`readlink /proc/{${cosd},${actor}}/ns/${kind}`);
    assert.notEqual(...both.split("\n"));
  }
  assert.equal(await machine.sh(`ls -A /proc/${actor}/root/`), "");
  await machine.sh(
    "systemd-analyze security --offline=yes --threshold=30 /lib/systemd/system/cosd.service",
  );
  await assert.rejects(machine.sh("runuser -u www-data cosctl list"), /Permission denied/);
});

test("an upgrade restarts cosd, and keeps the settings and the data", { skip }, async () => {
  const state = () => machine.sh("stat -c %a /etc/cos/cosd.env; cat /etc/cos/cosd.env");
  const before = await state();
  await machine.sh(`${INSTALL}; service nginx upgrade`);
  assert.equal(await state(), before);
  await doctorPasses();
  await hasCard();
  assert.match(await machine.sh("journalctl --sync; journalctl -u cosd"), /event=stopping/);
});

test("a purge stops cosd; then make install's files run the same gadget", { skip }, async () => {
  await machine.sh(`
    rm /etc/nginx/conf.d/cos.conf
    mv /etc/nginx/conf.d/test.conf /tmp
    dpkg --purge cosd libnginx-mod-http-cos
    nginx -t`);
  await assert.rejects(machine.sh("systemctl is-active cosd"), /inactive/);
  assert.equal(await machine.sh("ls -d /etc/cos /var/lib/cos 2>/dev/null || true"), "");

  const joinGroup = "usermod -aG cos www-data";
  const steps = commandsOf("Without packages", "3.", "4.");
  await deploy(`
    gpasswd --delete www-data cos
    cp -R /mnt/staged/usr/local /usr
    mv /tmp/test.conf /etc/nginx/conf.d
    ${steps.replace(joinGroup, "").replace(/\/usr(?=\/share)|(?=\/etc\/cos)/g, "/usr/local")}`);
  const findings = () => machine.sh("cosctl doctor || true");
  await until(async () => /nginx's user is in cosd's group/.test(await findings()));
  await machine.sh(`${joinGroup}; systemctl reload nginx`);
  await doctorPasses();
  await hasCard();
});
