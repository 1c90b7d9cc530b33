// All that a gatekeeper can use, besides the globals that a gadget's server has.
// docs/gatekeepers.md explains it. "ngx_cos:gatekeeper" holds only types: use `import type`.

declare module "cloudflare:workers" {
  /** Passed by reference. The gadget can call its methods, and cannot see its fields. */
  export class RpcTarget {}
  /** A promise of a copy of the value. What awaits it goes on in a turn of its own. */
  export const RpcPromise: new <T>(value: T | PromiseLike<T>) => PromiseLike<T>;
}

declare module "ngx_cos:gatekeeper" {
  import type { RpcTarget } from "cloudflare:workers";

  /** What the file exports as `class Gatekeeper`. Its constructor is given a Context. */
  export interface Driver<Data = unknown, Result = unknown> {
    /** Called at the introduction, which a throw refuses. */
    describe(): Description | Promise<Description>;
    /** Makes what the gadget sees as `env.NAME`, once for each actor. */
    startSession(): RpcTarget | Promise<RpcTarget>;
    /** TypeScript declarations of that object, for whoever writes the gadget. */
    getTypeScriptTypes?(): string;
    /** What an account could bind. Called with no resource in the Context. */
    listResources?(options: { query?: string; cursor?: string }): Promise<ResourcePage>;
    /**
     * Throws a Refusal unless that person can read the resource, and all that listTracked() gives.
     * Each call has an actor of its own. The manifest's `observers` must allow it.
     */
    addObserver?(id: string, verifier: Verifier): void | Promise<void>;
    /** They have lost access, or were not let in. It may come twice or, after a crash, never. */
    removeObserver?(id: string): void | Promise<void>;
    /** Sends an approved action's requests. A throw fails the action. */
    applyAction?(action: Action<Data, Result>, grant: Grant): Promise<Outcome<Result> | undefined>;
    /** Sends the `revertRequests` of an applied action. A throw leaves it applied. */
    revertAction?(
      action: Action<Data, Result>,
      grant: Grant,
    ): Promise<{ message?: string } | undefined>;
  }

  /** `Data` and `Result` are JSON. */
  export interface Context<Data = unknown, Result = unknown> {
    /** Null if the actor serves an account. `params` has the names in the manifest's template. */
    readonly resource: {
      kind: string;
      url: string;
      params: Record<string, string>;
      /** Those that were chosen, if the manifest has `tools`. */
      tools?: Record<string, "read" | "action">;
    } | null;
    /** The account's site and API, with no trailing slash. Null if the manifest has no service. */
    readonly service: { site: string; api: string } | null;
    /** It uses no account, so whatever it can read, anyone can. */
    readonly anonymous: boolean;
    /** One of the manifest's reads, with the credential added. Follows no redirect. */
    fetch: Fetch;
    /** Logs a read. Await it before the data goes to the gadget; it throws to forbid the read. */
    authorizeObservation(observation: Observation): Promise<void>;
    /** Queues a write, and resolves to its id once that is durable. */
    submitAction(submission: Submission<Data>): Promise<number>;
    /**
     * This binding's pending, failed and unknown actions, oldest first: what reads simulate. The
     * array and all in it are frozen, and it is the same array until they change.
     */
    viewOpenActions(): Promise<readonly Action<Data, Result>[]>;
    /** A copy of those that you may change, and that takes longer the more there are. */
    listOpenActions(): Promise<Action<Data, Result>[]>;
    /** Null unless it is this binding's. */
    getAction(id: number): Promise<Action<Data, Result> | null>;
    /**
     * Who may see what is read here, counting those who are being verified. Given the `track` of an
     * observation, only those for whom it has yet to be checked: nobody, for a repeated read.
     */
    listObservers(track?: string[]): Promise<Observer[]>;
    /**
     * All that observations of this resource have put in `track`, once each. In addObserver(), the
     * part of it that this call is about.
     */
    listTracked(): Promise<string[]>;
  }

  /** Stands for an observer's own account with this vendor. It ends when they stop being one. */
  export interface Verifier {
    /**
     * One of the resource's reads, of the `accountReads`, or the `identity` URL, with the
     * observer's credential. What it gives must never reach the gadget.
     */
    fetch: Fetch;
    /** Whether the resource's owner has named them as a reader. */
    isNamed(): Promise<boolean>;
    /** In addObserver(): they have passed on all of listTracked() before, and it is a sample. */
    readonly passedBefore: boolean;
  }

  /** Any other error counts as one with none of these. */
  export interface Refusal extends Error {
    /** The service could not tell for now, rather than said no. */
    retryAt?: Date;
    /** Nobody can tell, since something has gone, say. */
    uncheckable?: boolean;
    /** The one of listTracked() that it is about, which is then tried first. */
    track?: string;
  }

  export interface Observer {
    /** Random, and different in each gadget. */
    id: string;
    verifier: Verifier;
  }

  export type Fetch = (
    url: string | URL,
    init?: Pick<RequestInit, "method" | "headers" | "body">,
  ) => Promise<Response>;

  export interface Description {
    title: string;
    snippet?: string;
    suggestedBindingName?: string;
    /** The session's type, among getTypeScriptTypes(). */
    tsType?: string;
  }

  export interface ResourcePage {
    resources: { url: string; title: string; snippet?: string }[];
    /** Present if there are more. */
    cursor?: string;
  }

  export interface Wording {
    /** One line of plain text. */
    title: string;
    /** Markdown. */
    description?: string;
  }

  export interface Observation extends Wording {
    /** Names for what was read, which addObserver() can get from listTracked(). */
    track?: string[];
    /** Ids of those who must not see it. It is blocked unless they have lost access. */
    excludeObservers?: string[];
    /** Ids of those about whom it could not tell. They are shut out until they pass on `track`. */
    unsureObservers?: string[];
    /** Ids of all who were considered. If one is missing, the error's `code` is "retry". */
    checkedObservers?: string[];
    /** Blocked if the gadget is shared. Otherwise it can never again be shared, or act. */
    prohibitAllSharing?: boolean;
  }

  /** A request that an action may send, once. It must be one of the manifest's writes. */
  export interface PlannedRequest {
    method: string;
    /** A path segment of `{}` stands for an id that is not known yet. */
    url: string;
    /** If given, these are checked now, rather than only when they are sent. */
    headers?: Record<string, string>;
    /** If given, exactly this must be sent. */
    body?: string | Uint8Array;
  }

  export interface Submission<Data> extends Wording {
    /** All that applying and simulating will need: the actor keeps nothing. */
    data?: Data;
    /** At most 32. The approver sees them. */
    requests: PlannedRequest[];
    /** At most 64 actions of this binding. Rejecting one of them rejects this one. */
    dependsOn?: number[];
    /** A tag from the manifest's `actionKinds`. */
    actionKind?: string;
    /** Consent to its approval by the user's rule for that kind. */
    autoApprovable?: boolean;
  }

  export interface Action<Data = unknown, Result = unknown> {
    id: number;
    state: "pending" | "applied" | "rejected" | "failed" | "unknown" | "reverted";
    created: Date;
    title: string;
    data: Data;
    result?: Result;
  }

  /** Good until the call that was given it ends. */
  export interface Grant {
    /**
     * Sends one of the action's requests. If an earlier attempt did, it gives that answer, or
     * throws if there was none. Only a person's retry lets a request be sent again.
     */
    fetch: Fetch;
    /** An earlier attempt may have reached the service: look there before sending. */
    readonly resumed: boolean;
  }

  export interface Outcome<Result> {
    result?: Result;
    /** What revertAction() may send. Without them, the action cannot be reverted. */
    revertRequests?: PlannedRequest[];
  }
}
