// The kernel API's verifications and sources. `make api` copies this into docs/api.md.

import type { Account } from "./accounts.ts";

export interface Verification {
  source: string;
  gatekeeper: string;
  /** The gatekeeper's. */
  title: string;
  /** Whose account the source is on. */
  user: string;
  /** For the caller: how things stand, and who can mend what. */
  advice: string;
  /** The caller owns the gadget, and sees it anyway. The source is not read until they pass. */
  optional?: true;
  /** "waiting": not asked, since another cannot pass. "checking": ask again. */
  state:
    | "verified"
    | "checking"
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

export interface GadgetSource {
  id: string;
  gatekeeper: string;
  /** The gatekeeper's. */
  title: string;
  /** Whose account it is on. */
  user: string;
  /** Besides that user: those whom the service confirms, only those who are named, or nobody. */
  admits: "verified" | "named" | "nobody";
  /** Its user may name readers. */
  nameable: boolean;
  /** It is not read until the gadget's owner is verified against it. */
  held: boolean;
  /** For builders and its user: the names that are bound to it. */
  bindings: string[];
  /** If it is bound. "refused": the service answered the last read with 401. */
  accountTrouble?: "expired" | "unreadable" | "disconnected" | "refused";
  /** For its user. */
  url?: string;
  account?: string;
  readers?: string[];
  /** For its user and the owner: whom it has refused, and who blocked a read in the last hour. */
  shutOut?: string[];
  blocking?: string[];
}
