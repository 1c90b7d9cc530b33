// The kernel API (docs/api.md). `make api` writes this from control/kernel/api/table_*.c.
// biome-ignore-all format: generated
// biome-ignore-all assist/source/organizeImports: generated

import type { RpcTarget } from "capnweb";
import type {
  Gatekeeper,
  Account,
  DisconnectedAccount,
  AccountUse,
  ResourcePage,
} from "./accounts.ts";
import type {
  Action,
  InboxAction,
  LentBinding,
  Rule,
  ActiveRule,
} from "./actions.ts";
import type {
  AdminConfig,
  Member,
  Usage,
  RunningGadget,
  PausedGadget,
  ServerNode,
  AuditEntry,
  Transfer,
} from "./admin.ts";
import type {
  Agent,
  Token,
  IntroductionRequest,
  Source,
  Execution,
} from "./agents.ts";
import type {
  Verification,
  GadgetSource,
} from "./observers.ts";
import type {
  User,
  StorageUse,
  UserTopic,
  GadgetTopic,
  SharedRole,
  GadgetInfo,
  UiBundle,
  LogLevel,
  LoggedEntry,
  Problem,
  CodeChange,
  Version,
  ExportFormat,
  Blueprint,
  ShareChange,
  Shares,
  Branding,
  Binding,
} from "./records.ts";

export type Files = Record<string, string>;
export type ChangeOptions = { expectedVersion?: number; force?: boolean };
export type LogEntry = { level: LogLevel; text: string };
export type ShareTarget = { user?: string; group?: string; link?: string };
export type BindOptions = {
  gatekeeper?: string; account?: string; tools?: string[]; readOnly?: string[];
};
export type ResourceQuery = { query?: string; cursor?: string };
export type RequestChoice = {
  url?: string; gatekeeper?: string; account?: string; tools?: string[]; readOnly?: string[];
  gadget?: string; role?: SharedRole;
};
export type ConfigChanges = {
  branding?: { name?: string; accentColor?: string; logo?: string }; agentInstructions?: string;
  namedReaders?: boolean; gatekeepers?: Record<string, Gatekeeper["mode"]>;
};
export type AuditQuery = {
  cursor?: string; newestFirst?: boolean; gadget?: string; user?: string; event?: string;
  text?: string; since?: Date; before?: Date; observations?: boolean;
};

export interface PublicApi extends RpcTarget {
  authenticate(): AuthenticatedApi;
  getOperatorApi(): OperatorApi | null;
}

export interface AuthenticatedApi extends RpcTarget {
  whoami(): User;
  getStorage(): StorageUse;
  getBranding(): Branding;
  getAdminApi(): AdminApi | null;
  getAgentContext(): AgentContext | null;
  watch(listener: (changed: UserTopic[]) => void): Watch;
  listGadgets(options?: { cursor?: string; query?: string; filter?: "mine" | "shared" }): {
    gadgets: GadgetInfo[]; cursor: string | null;
  };
  createGadget(gadget: { title?: string; files: Files }): string;
  beginImport(): ArchiveImport;
  openGadget(id: string): GadgetApi;
  redeemShareLink(key: string): string;
  leaveGadget(id: string): ShareChange;
  setReaders(url: string, names: string[]): string[];
  listReaders(url: string): string[];
  listBlueprints(options?: { cursor?: string }): { blueprints: Blueprint[]; cursor: null };
  openBlueprint(id: string): BlueprintApi;
  beginBlueprintImport(options?: { blueprint?: string }): ArchiveImport;
  listGatekeepers(): { gatekeepers: Gatekeeper[]; cursor: null };
  listAccounts(): { accounts: Account[]; cursor: null };
  connectAccount(account: { gatekeeper: string; url?: string; token?: string }): Account;
  openAccount(id: string): AccountApi;
  listAccountUses(id: string, options?: { cursor?: string }): {
    uses: AccountUse[]; cursor: string | null;
  };
  listDisconnectedAccounts(): { accounts: DisconnectedAccount[]; cursor: null };
  restoreAccount(id: string): Account;
  forgetAccount(id: string): void;
  listPendingActions(options?: { cursor?: string; underWay?: boolean }): {
    actions: InboxAction[]; cursor: string | null;
  };
  listDecidedActions(options?: { cursor?: string }): {
    actions: InboxAction[]; cursor: string | null;
  };
  listActiveRules(options?: { cursor?: string }): { rules: ActiveRule[]; cursor: string | null };
  listLentBindings(options?: { cursor?: string }): {
    bindings: LentBinding[]; cursor: string | null;
  };
  withdrawBinding(gadget: string, name: string): Binding;
  listAgents(): { agents: Agent[]; cursor: null };
  createAgent(name: string): Agent;
  openAgent(id: string): AgentApi;
  listTokens(): { tokens: Token[]; cursor: null };
  revokeToken(id: string): void;
  listIntroductionRequests(): { requests: IntroductionRequest[]; cursor: null };
}

export interface GadgetApi extends RpcTarget {
  getMetadata(): GadgetInfo;
  getUiBundle(): UiBundle;
  setTitle(title: string): void;
  watch(listener: (changed: GadgetTopic[], presence?: {
    came: string[]; left: string[];
  }) => void, options?: { presence?: boolean }): Watch;
  listPresent(): { users: string[]; cursor: null };
  delete(): void;
  getFiles(options?: { version?: number; paths?: string[] }): Files;
  setFiles(files: Files, options?: ChangeOptions): CodeChange;
  changeFiles(files: Record<string, string | null>, options?: ChangeOptions): CodeChange;
  rollBack(version: number, options?: ChangeOptions): CodeChange;
  beginImport(): ArchiveImport;
  listVersions(options?: { cursor?: string }): { versions: Version[]; cursor: string | null };
  checkCode(): Problem[];
  getTypes(): string;
  getLogs(): LoggedEntry[];
  appendLogs(entries: LogEntry[]): void;
  getExportFormats(): ExportFormat[];
  exportArchive(): Uint8Array;
  publishBlueprint(options?: { blueprint?: string; title?: string; description?: string }): {
    id: string; version: number;
  };
  share(grant: { user?: string; group?: string; role: SharedRole }): ShareChange;
  unshare(target: ShareTarget): ShareChange;
  previewUnshare(target: ShareTarget): ShareChange;
  createShareLink(link: { role: SharedRole; expires?: Date; uses?: number }): {
    id: string; url: string;
  };
  listShares(): Shares;
  getVerification(options?: { wait?: number }): Verification[];
  chooseAccount(source: string, account: string): void;
  listSources(): GadgetSource[];
  setReaders(source: string, names: string[]): string[];
  startAfresh(): { id: string; version: number | null };
  listBindings(): { bindings: Binding[]; cursor: null };
  bind(name: string, url: string, options?: BindOptions): Binding;
  unbind(name: string): Binding;
  getBindingTypes(name: string): string;
  listActions(options?: { cursor?: string; open?: boolean }): {
    actions: Action[]; cursor: string | null;
  };
  countPendingActions(): number;
  approveActions(ids: number[], options?: { wait?: number }): Action[];
  rejectActions(ids: number[], options?: { wait?: number }): Action[];
  retryAction(id: number, options?: { wait?: number }): Action;
  revertAction(id: number, options?: { wait?: number }): Action;
  listRules(): { rules: Rule[]; cursor: null };
  setRule(binding: string, actionKind: string, on: boolean): void;
}

export interface BlueprintApi extends RpcTarget {
  getMetadata(options?: { version?: number }): Blueprint;
  getFiles(options?: { version?: number }): Files;
  createGadget(options?: {
    version?: number; title?: string;
    bindings?: Record<string, string | ({ url: string } & Omit<BindOptions, "gatekeeper">)>;
  }): string;
  exportArchive(options?: { version?: number }): Uint8Array;
  delete(): void;
}

export interface AccountApi extends RpcTarget {
  getMetadata(): Account;
  reconnect(credential: { token: string }): Account;
  listResources(options?: ResourceQuery): ResourcePage;
  getPicker(): string | null;
  disconnect(): DisconnectedAccount | null;
}

export interface ArchiveImport extends RpcTarget {
  write(bytes: Uint8Array): void;
  finish(): string;
}

export interface Watch extends RpcTarget {}

export interface AgentApi extends RpcTarget {
  getMetadata(): Agent;
  createToken(options?: { label?: string; expires?: Date }): Token & { token: string };
  listGadgets(): { gadgets: GadgetInfo[]; cursor: null };
  introduceGadget(id: string, role: SharedRole): GadgetInfo;
  withdrawGadget(id: string): void;
  listRequests(): { requests: IntroductionRequest[]; cursor: null };
  grantRequest(id: number, choice?: RequestChoice): IntroductionRequest;
  denyRequest(id: number, options?: { message?: string }): IntroductionRequest;
  listSources(): { sources: Source[]; prohibited: boolean; cursor: null };
  clearSources(): void;
  delete(): void;
}

export interface AgentContext extends RpcTarget {
  getInstructions(): string;
  listBindings(): { bindings: Binding[]; cursor: null };
  getBindingTypes(name: string): string;
  listActions(options?: { cursor?: string; open?: boolean }): {
    actions: Action[]; cursor: string | null;
  };
  requestIntroduction(request: {
    reason: string; url?: string; name?: string; gatekeeper?: string; gadget?: string;
    role?: SharedRole;
  }): IntroductionRequest;
  listRequests(): { requests: IntroductionRequest[]; cursor: null };
  listSources(): { sources: Source[]; prohibited: boolean; cursor: null };
  executeCode(code: string): Execution;
}

export interface AdminApi extends RpcTarget {
  getConfig(): AdminConfig;
  updateConfig(changes: ConfigChanges): AdminConfig;
  listGatekeepers(): { gatekeepers: Gatekeeper[]; cursor: null };
  setFeatured(blueprint: string, featured: boolean): void;
  listAudit(options?: AuditQuery): { entries: AuditEntry[]; cursor: string | null };
  listRunningGadgets(options?: { cursor?: string; orderBy?: Usage }): {
    gadgets: RunningGadget[]; nodes: ServerNode[]; cursor: string | null;
  };
  stopGadget(id: string): void;
  pauseGadget(id: string): void;
  resumeGadget(id: string): void;
  listPausedGadgets(options?: { cursor?: string }): {
    gadgets: PausedGadget[]; cursor: string | null;
  };
  listUsers(options?: { cursor?: string; query?: string }): {
    users: Member[]; cursor: string | null;
  };
  suspendUser(name: string): void;
  restoreUser(name: string): void;
  previewTransfer(from: string, to: string): Transfer;
  transferGadgets(from: string, to: string): Transfer;
}

export interface OperatorApi extends RpcTarget {
  createLoginLink(user: string, options?: { gadget?: string }): string;
  createToken(user: string, options?: { agent?: string; label?: string; expires?: Date }): string;
}
