// The kernel API's verifications and sources. `make api` copies this into docs/api.md.

import type { Account } from "./accounts.ts";

export interface Verification {
  source: string;
  gatekeeper: string;
  /** The gatekeeper's. */
  title: string;
  /** "waiting": not asked, since another cannot pass. */
  state:
    | "verified"
    | "waiting"
    | "needs-account"
    | "choose-account"
    | "refused"
    | "timed-out"
    | "unreachable";
  /** The caller's accounts that fit, if the check can use one; the one in use; and their site. */
  accounts?: Account[];
  account?: string;
  site?: string | null;
  /** For builders. */
  bindings?: string[];
}
