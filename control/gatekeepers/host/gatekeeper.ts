// Runs a gatekeeper: turns cosd's plain calls into the API of ../gatekeeper.d.ts.
// Nothing here is a guard. cosd checks all that comes out of this actor.

import { describe } from "lib:errors";
import { Headers, Response } from "lib:fetch";
import { importServer } from "lib:modules";
import { connect, setEntries } from "lib:rpc";
import { enterSection } from "lib:sections";
import { RpcTarget } from "lib:workers";
import { encodeUtf8 } from "native:bytes";
import { fatal } from "native:events";
import { type News, OpenActions } from "./open-actions.ts";

/** With no resource, the actor serves an account. */
interface Config {
  resource: object | null;
  service: object | null;
  anonymous: boolean;
}

interface Init {
  method?: string;
  headers?: ConstructorParameters<typeof Headers>[0];
  body?: unknown;
}

interface Outgoing {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: Uint8Array;
}

interface Reply {
  status: number;
  headers: Record<string, string>;
  body: Uint8Array;
}

interface Declared {
  method: string;
  url: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
}

interface Host {
  fetch(request: Outgoing): Promise<Reply>;
  send(grant: string, request: Outgoing): Promise<Reply>;
  authorizeObservation(description: object): Promise<void>;
  submitAction(description: object): Promise<number>;
  syncOpenActions(afresh: boolean): Promise<News>;
  getAction(id: number): Promise<unknown>;
  fetchAs(verifier: string, request: Outgoing): Promise<Reply>;
  isNamed(verifier: string): Promise<boolean>;
  listObservers(track?: string[]): Promise<{ id: string; verifier: string }[]>;
  listTracked(): Promise<string[]>;
}

interface Attempt {
  grant: string;
  resumed: boolean;
}

type Driver = Record<string, ((...args: unknown[]) => unknown) | undefined>;

const host = connect("host") as unknown as Host;

async function toOutgoing(url: unknown, init: Init = {}): Promise<Outgoing> {
  const headers = new Headers(init.headers);
  const content = init.body == null ? undefined : new Response(init.body, { headers });
  return {
    method: (init.method ?? "GET").toUpperCase(),
    url: String(url),
    headers: Object.fromEntries(content?.headers ?? headers),
    body: await content?.bytes(),
  };
}

function toResponse({ status, headers, body }: Reply): Response {
  return new Response([204, 205, 304].includes(status) ? null : body, { status, headers });
}

function withBytes(requests: Declared[] | undefined): Declared[] | undefined {
  return requests?.map(({ method, url, headers, body }) => ({
    method,
    url: String(url),
    headers,
    body: typeof body === "string" ? encodeUtf8(body) : body,
  }));
}

function verifierFor(verifier: string, passedBefore = false): object {
  return {
    passedBefore,
    fetch: async (url: unknown, init?: Init) =>
      toResponse(await host.fetchAs(verifier, await toOutgoing(url, init))),
    isNamed: async () => await host.isNamed(verifier),
  };
}

function contextFor({ resource, service, anonymous }: Config): object {
  const open = new OpenActions((afresh) => host.syncOpenActions(afresh));
  return {
    resource,
    service,
    anonymous,
    fetch: async (url: unknown, init?: Init) =>
      toResponse(await host.fetch(await toOutgoing(url, init))),
    authorizeObservation: async (description: object) =>
      await host.authorizeObservation(description),
    submitAction: async (description: { requests?: Declared[] }) => {
      const requests = withBytes(description.requests);
      const id = await host.submitAction({ ...description, requests });
      open.noteSubmission();
      return id;
    },
    viewOpenActions: () => open.view(),
    listOpenActions: () => open.copy(),
    getAction: async (id: number) => await host.getAction(id),
    listObservers: async (track?: string[]) =>
      (await host.listObservers(track)).map(({ id, verifier }) => ({
        id,
        verifier: verifierFor(verifier),
      })),
    listTracked: async () => await host.listTracked(),
  };
}

function grantFor({ grant, resumed }: Attempt): object {
  return {
    resumed,
    fetch: async (url: unknown, init?: Init) =>
      toResponse(await host.send(grant, await toOutgoing(url, init))),
  };
}

/** The main interface of cosd's own sessions. */
class Control extends RpcTarget {
  readonly #driver: Driver;
  readonly #picker: unknown;

  constructor(driver: Driver, picker: unknown) {
    super();
    this.#driver = driver;
    this.#picker = picker;
  }

  #require(method: string, ...args: unknown[]): unknown {
    if (!this.#driver[method]) throw new TypeError(`The gatekeeper has no ${method}().`);
    return this.#driver[method](...args);
  }

  describe(): unknown {
    return this.#require("describe");
  }
  getTypeScriptTypes(): unknown {
    return this.#driver.getTypeScriptTypes?.() ?? "";
  }
  listResources(options: unknown): unknown {
    return this.#driver.listResources?.(options ?? {}) ?? { resources: [] };
  }
  getPicker(): unknown {
    return this.#picker ?? null;
  }
  /** Resolves to null if they are admitted, and else to why not. */
  async addObserver(id: string, verifier: string, passedBefore: boolean): Promise<object | null> {
    try {
      await this.#require("addObserver", id, verifierFor(verifier, passedBefore));
      return null;
    } catch (error) {
      const { message, retryAt, uncheckable, track } = Object(error) as Record<string, unknown>;
      const verdict = (retryAt && "unreachable") || (uncheckable ? "uncheckable" : "refused");
      return { verdict, message: String(message ?? error), track: String(track) };
    }
  }

  async removeObserver(id: string): Promise<void> {
    await this.#driver.removeObserver?.(id);
  }
  async applyAction(action: unknown, attempt: Attempt): Promise<object> {
    const outcome = await this.#require("applyAction", action, grantFor(attempt));
    const { result, revertRequests } = (outcome ?? {}) as {
      result?: unknown;
      revertRequests?: Declared[];
    };
    return { result, revertRequests: withBytes(revertRequests) };
  }
  async revertAction(action: unknown, attempt: Attempt): Promise<unknown> {
    return (await this.#require("revertAction", action, grantFor(attempt))) ?? {};
  }
}

async function construct(config: Config): Promise<void> {
  const module = await importServer();
  if (typeof module?.Gatekeeper !== "function") {
    throw new TypeError('The file must have "export class Gatekeeper".');
  }
  const driver: Driver = Reflect.construct(module.Gatekeeper, [contextFor(config)]);
  const session = config.resource ? await driver.startSession?.() : new RpcTarget();
  if (!(session instanceof RpcTarget))
    throw new TypeError("startSession() must return an RpcTarget.");
  setEntries(session, new Control(driver, module.picker));
}

export function start(json: string): void {
  enterSection(async (leave) => {
    try {
      await construct(JSON.parse(json) as Config);
    } catch (error) {
      fatal(`The gatekeeper failed to start: ${describe(error)}`);
    }
    leave();
  });
}
