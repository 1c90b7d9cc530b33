// The kernel API's gatekeepers and accounts. `make api` copies this into docs/api.md.

export interface Gatekeeper {
  name: string;
  title: string;
  description: string;
  signIn: "required" | "optional" | "none";
  /** Only admins are shown one that is disabled. */
  mode: "disabled" | "optional" | "enabled";
  site: string | null;
  /** These four say what it offers here. */
  selfHosted: boolean;
  token: boolean;
  oauth: boolean;
  picker: boolean;
  resources: { kind: string; url: string }[];
  actionKinds: { tag: string; label: string }[];
}

export interface Account {
  id: string;
  /** It has been restored, and a binding may name it by one of these too. */
  otherIds: string[];
  gatekeeper: string;
  site: string | null;
  identity: string | null;
  created: Date;
  method: "oauth" | "token" | "none";
  /** "unreadable": the server cannot decrypt its credential with the key that it has now. */
  state: "connected" | "expired" | "unreadable";
}

/** What is remembered of an account, so that what used it can be brought back. */
export interface DisconnectedAccount extends Omit<Account, "state"> {
  state: "disconnected";
  disconnected: Date;
  /** The account that the same person has connected since. With one, it can be restored. */
  successor: string | null;
  /** What became of the credential at the service; and the same in words, with what to do. */
  revocation: "revoked" | "unconfirmed" | "unsupported" | "shared" | "pasted";
  advice: string;
}

/** A gadget or an agent that has bindings on an account, or with none has read through it. */
export interface AccountUse {
  id: string;
  title: string;
  agent: boolean;
  bindings: string[];
  rules: number;
  /** Open actions. It is null if the gadget also uses somebody else's account. */
  waiting: number | null;
}

export interface ResourcePage {
  resources: { url: string; title: string; snippet?: string }[];
  cursor: string | null;
}
