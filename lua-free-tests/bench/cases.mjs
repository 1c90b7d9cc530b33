// How methods.mjs calls each method, tool and command, in the world `w` of world.mjs. A case is a
// function; or two, of which the first is not timed and gives the second its argument. They run in
// this order. What follows a comma in a name only tells it from another case of the same thing.
import { join } from "node:path";
import { agentOf } from "../support/agents.mjs";
import { tempFolder } from "../support/cos.mjs";
import { keyOf, person } from "../support/people.mjs";
import { tokenFile } from "../support/service.mjs";
import { allPages } from "./common.mjs";
import { SMALL } from "./world.mjs";

export const EXCUSED = {
  "OperatorApi.createLoginLink": "it is all that `cosctl login` does",
  "OperatorApi.createToken": "it is all that `cosctl token` does",
};

let count = 0;
const PIECE = 512 * 1024;

const small = (w) => w.alice.create(SMALL);
const newAgent = (w) => agentOf(w.cos, w.alice);
const connect = async (w, token = `other${++count}`) => ({
  token,
  id: (await w.api.connectAccount({ gatekeeper: "books", token })).id,
});
const wish = () => ({ reason: "Work", name: `R${++count}`, url: `kv://r${count}` });
const request = async (w) => (await w.agent.context.requestIntroduction(wish())).id;
const publish = async (w) => (await w.api.openGadget(w.ids[0]).publishBlueprint()).id;
const present = async (w) => (await w.gadget.getMetadata()).version;

/** A disconnected account that a gadget uses, and whose person has connected again. */
async function disconnected(w) {
  const { id, token } = await connect(w);
  await (await small(w)).gadget.bind("B", w.book, { account: id });
  await w.api.openAccount(id).disconnect();
  await connect(w, token);
  return id;
}

async function oldestPending(w) {
  const { actions } = await w.busy.listActions({ open: true });
  return actions.find(({ state }) => state === "pending").id;
}

async function applied(w) {
  const id = await oldestPending(w);
  await w.busy.approveActions([id]);
  return id;
}

function failed(w) {
  w.board.next.push(400);
  return applied(w);
}

async function uploaded(w, upload = w.api.beginImport()) {
  for (let at = 0; at < w.archive.length; at += PIECE)
    await upload.write(w.archive.slice(at, at + PIECE));
  return { upload };
}

/** A gadget of alice's with a source, which bob has an account for. */
async function observed(w) {
  const { id, gadget } = await small(w);
  await gadget.bind("B", w.book, { account: w.accountId });
  await gadget.share({ user: "bob", role: "use" });
  const { api } = person(w.cos, "bob");
  const account = await api.connectAccount({ gatekeeper: "books", token: "bob" });
  const [source] = await gadget.listSources();
  return { gadget, his: api.openGadget(id), source: source.id, account: account.id };
}

async function sharedWithBob(w) {
  await w.gadget.share({ user: "bob", role: "use" });
  return person(w.cos, "bob");
}

const PublicApi = {
  authenticate: (w) => w.cos.api().authenticate(),
  getOperatorApi: (w) => w.cos.api().getOperatorApi(),
};

const AuthenticatedApi = {
  whoami: (w) => w.api.whoami(),
  getBranding: (w) => w.api.getBranding(),
  getAdminApi: (w) => w.api.getAdminApi(),
  getAgentContext: (w) => w.agent.api.getAgentContext(),
  watch: async (w) => (await w.api.watch(() => {}))[Symbol.dispose](),
  listGadgets: (w) => w.api.listGadgets(),
  "listGadgets, a search": (w) =>
    allPages("gadgets", (page) => w.api.listGadgets({ ...page, query: "needle" })),
  "listGadgets, those shared": (w) => w.api.listGadgets({ filter: "shared" }),
  createGadget: [(w) => w.files(), (w, files) => w.api.createGadget({ files })],
  "createGadget, a small one": small,
  beginImport: async (w) => (await w.api.beginImport())[Symbol.dispose](),
  openGadget: (w) => w.api.openGadget(w.id),
  redeemShareLink: [
    (w) => w.gadget.createShareLink({ role: "use" }),
    (w, link) => person(w.cos, "guest").api.redeemShareLink(keyOf(link)),
  ],
  leaveGadget: [sharedWithBob, (w, bob) => bob.api.leaveGadget(w.id)],
  setReaders: (w) => w.lender.setReaders(w.book, w.readers),
  listReaders: (w) => w.lender.listReaders(w.book),
  listBlueprints: (w) => w.api.listBlueprints(),
  openBlueprint: (w) => w.api.openBlueprint(w.blueprintId),
  beginBlueprintImport: async (w) => (await w.api.beginBlueprintImport())[Symbol.dispose](),
  listGatekeepers: (w) => w.api.listGatekeepers(),
  listAccounts: (w) => w.api.listAccounts(),
  connectAccount: (w) => connect(w),
  openAccount: (w) => w.api.openAccount(w.accountId),
  listAccountUses: (w) => allPages("uses", (page) => w.api.listAccountUses(w.accountId, page)),
  restoreAccount: [disconnected, (w, id) => w.api.restoreAccount(id)],
  forgetAccount: [disconnected, (w, id) => w.api.forgetAccount(id)],
  listDisconnectedAccounts: (w) => w.api.listDisconnectedAccounts(),
  listPendingActions: (w) => w.api.listPendingActions(),
  listDecidedActions: [applied, (w) => w.api.listDecidedActions()],
  listActiveRules: (w) => w.api.listActiveRules(),
  listLentBindings: (w) => w.api.listLentBindings(),
  withdrawBinding: [
    (w) => w.busy.bind("LENT", "kv://lent"),
    (w) => w.api.withdrawBinding(w.busyId, "LENT"),
  ],
  getStorage: (w) => w.api.getStorage(),
  listAgents: (w) => w.api.listAgents(),
  createAgent: (w) => w.api.createAgent("new"),
  openAgent: (w) => w.api.openAgent(w.agent.id),
  listTokens: (w) => w.api.listTokens(),
  revokeToken: [(w) => w.agent.control.createToken(), (w, { id }) => w.api.revokeToken(id)],
  listIntroductionRequests: (w) => w.api.listIntroductionRequests(),
};

const GadgetApi = {
  getMetadata: (w) => w.gadget.getMetadata(),
  getUiBundle: (w) => w.gadget.getUiBundle(),
  setTitle: (w) => w.gadget.setTitle("Large"),
  watch: async (w) => (await w.gadget.watch(() => {}))[Symbol.dispose](),
  listPresent: (w) => w.gadget.listPresent(),
  getFiles: (w) => w.gadget.getFiles(),
  "getFiles, the first version": (w) => w.gadget.getFiles({ version: 1 }),
  listVersions: (w) => w.gadget.listVersions(),
  changeFiles: (w) => w.gadget.changeFiles({ "a.txt": "1" }),
  setFiles: [(w) => w.files(), (w, files) => w.gadget.setFiles(files)],
  rollBack: [present, (w, version) => w.gadget.rollBack(version - 1)],
  beginImport: async (w) => (await w.gadget.beginImport())[Symbol.dispose](),
  checkCode: (w) => w.gadget.checkCode(),
  getTypes: (w) => w.gadget.getTypes(),
  getLogs: (w) => w.gadget.getLogs(),
  appendLogs: (w) => w.gadget.appendLogs([{ level: "log", text: "x" }]),
  getExportFormats: (w) => w.gadget.getExportFormats(),
  exportArchive: (w) => w.gadget.exportArchive(),
  publishBlueprint: (w) => w.gadget.publishBlueprint({ blueprint: w.blueprintId }),
  share: (w) => w.gadget.share({ user: "carol", role: "use" }),
  previewUnshare: (w) => w.gadget.previewUnshare({ user: "carol" }),
  unshare: (w) => w.gadget.unshare({ user: "carol" }),
  createShareLink: (w) => w.gadget.createShareLink({ role: "use" }),
  listShares: (w) => w.gadget.listShares(),
  getVerification: [observed, (_, { his }) => his.getVerification()],
  chooseAccount: [observed, (_, { his, source, account }) => his.chooseAccount(source, account)],
  setReaders: [observed, (w, { gadget, source }) => gadget.setReaders(source, w.readers)],
  listSources: (w) => w.busy.listSources(),
  startAfresh: (w) => w.gadget.startAfresh(),
  delete: [(w) => w.alice.create(w.files()), (_, { gadget }) => gadget.delete()],
  listBindings: (w) => w.busy.listBindings(),
  bind: (w) => w.busy.bind("MORE", "kv://more"),
  unbind: (w) => w.busy.unbind("MORE"),
  getBindingTypes: (w) => w.busy.getBindingTypes("BOARD"),
  listActions: (w) => w.busy.listActions(),
  countPendingActions: (w) => w.busy.countPendingActions(),
  approveActions: [oldestPending, (w, id) => w.busy.approveActions([id])],
  rejectActions: [oldestPending, (w, id) => w.busy.rejectActions([id])],
  retryAction: [failed, (w, id) => w.busy.retryAction(id)],
  revertAction: [applied, (w, id) => w.busy.revertAction(id)],
  listRules: (w) => w.busy.listRules(),
  setRule: (w) => w.busy.setRule("KV0", "write", true),
};

const BlueprintApi = {
  getMetadata: (w) => w.blueprint.getMetadata({ version: 1 }),
  getFiles: (w) => w.blueprint.getFiles(),
  createGadget: (w) => w.blueprint.createGadget(),
  exportArchive: (w) => w.blueprint.exportArchive(),
  delete: [publish, (w, id) => w.api.openBlueprint(id).delete()],
};

const AccountApi = {
  getMetadata: (w) => w.account.getMetadata(),
  reconnect: (w) => w.account.reconnect({ token: "reader0" }),
  listResources: (w) => w.account.listResources({ query: "/shelves/a" }),
  getPicker: (w) => w.account.getPicker(),
  disconnect: [(w) => connect(w), (w, { id }) => w.api.openAccount(id).disconnect()],
};

const ArchiveImport = {
  write: async (w) => (await uploaded(w)).upload[Symbol.dispose](),
  finish: [(w) => uploaded(w), (_, { upload }) => upload.finish()],
};

const AgentApi = {
  getMetadata: (w) => w.agent.control.getMetadata(),
  createToken: (w) => w.agent.control.createToken(),
  listGadgets: (w) => w.agent.control.listGadgets(),
  introduceGadget: (w) => w.agent.control.introduceGadget(w.ids.at(-1), "use"),
  withdrawGadget: (w) => w.agent.control.withdrawGadget(w.ids.at(-1)),
  grantRequest: [request, (w, id) => w.agent.control.grantRequest(id)],
  denyRequest: [request, (w, id) => w.agent.control.denyRequest(id)],
  listRequests: (w) => w.agent.control.listRequests(),
  listSources: (w) => w.agent.control.listSources(),
  clearSources: [newAgent, (_, { control }) => control.clearSources()],
  delete: [newAgent, (_, { control }) => control.delete()],
};

const AgentContext = {
  getInstructions: (w) => w.agent.context.getInstructions(),
  listBindings: (w) => w.agent.context.listBindings(),
  getBindingTypes: (w) => w.agent.context.getBindingTypes("KV"),
  listActions: (w) => w.agent.context.listActions(),
  requestIntroduction: request,
  listRequests: (w) => w.agent.context.listRequests(),
  listSources: (w) => w.agent.context.listSources(),
  executeCode: (w) => w.agent.run("return 1;"),
};

const AdminApi = {
  getConfig: (w) => w.admin.getConfig(),
  updateConfig: (w) => w.admin.updateConfig({ branding: { name: "Bench" } }),
  listGatekeepers: (w) => w.admin.listGatekeepers(),
  setFeatured: (w) => w.admin.setFeatured(w.blueprintId, true),
  listAudit: (w) => w.admin.listAudit({ newestFirst: true }),
  "listAudit, a search": (w) =>
    allPages("entries", (page) => w.admin.listAudit({ ...page, text: "needle" })),
  listRunningGadgets: (w) => w.admin.listRunningGadgets(),
  stopGadget: (w) => w.admin.stopGadget(w.id),
  pauseGadget: (w) => w.admin.pauseGadget(w.id),
  listPausedGadgets: (w) => w.admin.listPausedGadgets(),
  resumeGadget: (w) => w.admin.resumeGadget(w.id),
  listUsers: (w) => w.admin.listUsers(),
  "listUsers, a search": (w) => w.admin.listUsers({ query: "needle" }),
  suspendUser: (w) => w.admin.suspendUser("giver"),
  restoreUser: (w) => w.admin.restoreUser("giver"),
  previewTransfer: (w) => w.admin.previewTransfer("alice", "taker"),
  transferGadgets: (w) => w.admin.transferGadgets("giver", "taker"),
};

const tool = (name, argumentsOf) => async (w) => {
  const params = { name, arguments: argumentsOf?.(w) };
  const reply = await fetch(`${w.cos.origin}/mcp`, {
    method: "POST",
    headers: { ...w.agent.headers, "Content-Type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  });
  const answer = await reply.json();
  if (answer.result?.isError !== false) throw new Error(JSON.stringify(answer));
};

const MCP = Object.fromEntries(
  Object.entries({
    list_blueprints: null,
    list_gadgets: null,
    create_gadget: (w) => ({ blueprint: w.blueprintId }),
    read_files: (w) => ({ gadget: w.id }),
    write_files: (w) => ({ gadget: w.id, files: { "a.txt": "one" } }),
    edit_file: (w) => ({ gadget: w.id, path: "a.txt", old_text: "one", new_text: "two" }),
    read_logs: (w) => ({ gadget: w.id }),
    describe: (w) => ({ gadget: w.id }),
    list_connections: null,
    request_connection: wish,
    list_actions: null,
    execute_code: () => ({ code: "export default async function () {}" }),
  }).map(([name, argumentsOf]) => [name, tool(name, argumentsOf)]),
);

const ctl = (w, ...args) => w.cos.ctl("--as", "alice", ...args.map(String));
const backupFile = () => join(tempFolder(), "backup.gz");

async function backedUp(w) {
  const file = backupFile();
  await w.cos.ctl("backup", file, w.id);
  return file;
}

const cosctl = {
  login: (w) => w.cos.ctl("login", "alice"),
  token: (w) => w.cos.ctl("token", "alice"),
  tokens: (w) => ctl(w, "tokens"),
  revoke: [(w) => w.agent.control.createToken(), (w, { id }) => ctl(w, "revoke", id)],
  "agent list": (w) => ctl(w, "agent", "list"),
  "agent show": (w) => ctl(w, "agent", "show", w.agent.name),
  "agent introduce": (w) => ctl(w, "agent", "introduce", w.agent.name, w.ids.at(-1), "use"),
  "agent withdraw": (w) => ctl(w, "agent", "withdraw", w.agent.name, w.ids.at(-1)),
  "agent clear": [newAgent, (w, { name }) => ctl(w, "agent", "clear", name)],
  "agent remove": [newAgent, (w, { name }) => ctl(w, "agent", "remove", name)],
  requests: (w) => ctl(w, "requests"),
  grant: [request, (w, id) => ctl(w, "grant", w.agent.name, id)],
  deny: [request, (w, id) => ctl(w, "deny", w.agent.name, id)],
  push: (w) => ctl(w, "push", w.folder, "--to", w.id),
  "push, an archive": (w) => ctl(w, "push", w.archiveFile),
  versions: (w) => ctl(w, "versions", w.id),
  rollback: [present, (w, version) => ctl(w, "rollback", w.id, version - 1)],
  diff: [(w) => w.gadget.changeFiles({ "b.txt": "1" }), (w) => ctl(w, "diff", w.id)],
  rename: (w) => ctl(w, "rename", w.id, "Larger"),
  call: (w) => ctl(w, "call", w.id, "names"),
  logs: (w) => ctl(w, "logs", w.id),
  export: (w) => ctl(w, "export", w.id),
  afresh: (w) => ctl(w, "afresh", w.id),
  list: (w) => ctl(w, "list"),
  storage: (w) => ctl(w, "storage"),
  delete: [small, (w, { id }) => ctl(w, "delete", id, "--force")],
  "blueprint list": (w) => ctl(w, "blueprint", "list"),
  "blueprint show": (w) => ctl(w, "blueprint", "show", w.blueprintId),
  "blueprint publish": (w) => ctl(w, "blueprint", "publish", w.id, "--to", w.blueprintId),
  "blueprint create": (w) => ctl(w, "blueprint", "create", w.blueprintId),
  "blueprint import": (w) => ctl(w, "blueprint", "import", w.archiveFile),
  "blueprint export": (w) => ctl(w, "blueprint", "export", w.blueprintId),
  "blueprint remove": [publish, (w, id) => ctl(w, "blueprint", "remove", id)],
  connect: (w) => ctl(w, "connect", "books", "--token-file", tokenFile("typed")),
  accounts: (w) => ctl(w, "accounts"),
  disconnect: [(w) => connect(w), (w, { id }) => ctl(w, "disconnect", id)],
  "account disconnected": (w) => ctl(w, "account", "disconnected"),
  "account uses": (w) => ctl(w, "account", "uses", w.accountId),
  "account restore": [disconnected, (w, id) => ctl(w, "account", "restore", id)],
  "account forget": [disconnected, (w, id) => ctl(w, "account", "forget", id)],
  bind: (w) => ctl(w, "bind", w.busyId, "MORE", "kv://more"),
  unbind: (w) => ctl(w, "unbind", w.busyId, "MORE"),
  bindings: (w) => ctl(w, "bindings", w.busyId),
  actions: (w) => ctl(w, "actions"),
  approve: [oldestPending, (w, id) => ctl(w, "approve", w.busyId, id)],
  retry: [failed, (w, id) => ctl(w, "retry", w.busyId, id)],
  revert: [applied, (w, id) => ctl(w, "revert", w.busyId, id)],
  reject: (w) => ctl(w, "reject", w.busyId, "--all"),
  rules: (w) => ctl(w, "rules", w.busyId),
  readers: (w) => w.cos.ctl("--as", "lender", "readers", w.book, "add", "carol"),
  share: (w) => ctl(w, "share", w.id, "carol", "use"),
  unshare: (w) => ctl(w, "unshare", w.id, "carol"),
  shares: (w) => ctl(w, "shares", w.id),
  link: (w) => ctl(w, "link", w.id, "use"),
  admin: (w) => w.cos.ctl("admin"),
  "admin, users": (w) => w.cos.ctl("admin", "users"),
  "admin, running": (w) => w.cos.ctl("admin", "running"),
  doctor: (w) => w.cos.tryCtl(["doctor"]),
  metrics: (w) => w.cos.ctl("metrics"),
  audit: (w) => w.cos.ctl("audit"),
  "rotate-key": (w) => w.cos.ctl("rotate-key"),
  backup: (w) => w.cos.ctl("backup", backupFile()),
  "backup, one gadget": backedUp,
  restore: [backedUp, (w, file) => w.cos.ctl("restore", file, w.id, "--force")],
  // It ends her sessions, so it comes last.
  "admin, suspend": (w) => w.cos.ctl("admin", "suspend", "alice"),
};

const named = (prefix, cases) =>
  Object.entries(cases).map(([name, steps]) => [prefix + name, steps]);

const interfaces = {
  PublicApi,
  AuthenticatedApi,
  GadgetApi,
  BlueprintApi,
  AccountApi,
  ArchiveImport,
  AgentApi,
  AgentContext,
  AdminApi,
};

export const CASES = [
  ...Object.entries(interfaces).flatMap(([name, cases]) => named(`${name}.`, cases)),
  ...named("MCP ", MCP),
  ...named("cosctl ", cosctl),
];
