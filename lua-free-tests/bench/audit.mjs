// Times searches of an audit log of 100,000 entries, through nginx, with the official client.
//
// usage: node lua-free-tests/bench/audit.mjs
import { fillAudit, searchAudit } from "../support/audit.mjs";
import { startCos } from "../support/cos.mjs";

const ROUNDS = 7;

const cos = await startCos({ sanitized: false, env: { COS_ADMINS: "alice" } });
try {
  fillAudit(cos, 100_000, (n) => ({
    event: n % 4 ? "observation" : "action.applied",
    user: n ? "bob" : "carol",
    gadget: String(n % 500).padStart(32, "0"),
    binding: "REPO",
    url: "https://github.com/example/site",
    title: `Read issue ${n} of example/site`,
  }));
  const admin = await cos.api().authenticate().getAdminApi();
  const searches = {
    "the newest page": () => admin.listAudit({ newestFirst: true }),
    "one user's only entry": () => searchAudit(admin, { user: "carol" }),
    "a text that is nowhere": () => searchAudit(admin, { text: "issue x" }),
    "every entry": () => searchAudit(admin, {}),
  };
  for (const [name, search] of Object.entries(searches)) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      const began = performance.now();
      await search();
      times.push(performance.now() - began);
    }
    console.log(`${name}: ${times.sort((a, b) => a - b)[ROUNDS >> 1].toFixed(0)} ms`);
  }
} finally {
  await cos.stop();
}
