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
  gatekeeper: string;
  site: string | null;
  identity: string | null;
  created: Date;
  method: "oauth" | "token" | "none";
  state: "connected" | "expired";
}

export interface ResourcePage {
  resources: { url: string; title: string; snippet?: string }[];
  cursor: string | null;
}
