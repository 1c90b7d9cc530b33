// Tells the page when what it shows may be out of date. The kernel's notices come over one socket,
// which is resumed or replaced when it is lost.

import { newWebSocketRpcSession, type RpcPromise } from "capnweb";
import type { AuthenticatedApi, PublicApi } from "../../../ngx_cos_module/browser/common/api.ts";
import { ResumableSocket } from "../../../ngx_cos_module/browser/common/resumable.ts";
import { retryDelay } from "../../../ngx_cos_module/browser/shell/pace.ts";
import { failureOf, type GadgetTopic, socketUrl, type UserTopic } from "./server.ts";
import { Store } from "./store.ts";

/** A gap shorter than this is not worth telling of. */
const QUIET_MS = 2000;
/** A connection that lasts this long resets the back-off. */
const STABLE_MS = 5000;

/** `session` is ours: the user may have been signed out. */
export type Topic = UserTopic | "session" | `${string}/${GadgetTopic}`;

export const ofGadget = (id: string, ...topics: GadgetTopic[]): Topic[] =>
  topics.map((topic): Topic => `${id}/${topic}`);

export const offline = new Store(false);

/** By id: who has each watched gadget open. */
export const present = new Store<Record<string, string[]>>({});

const listeners = new Set<{ topics: Topic[]; notify(): void }>();
const watches = new Map<string, Disposable>();
let link: { socket: ResumableSocket; api: RpcPromise<AuthenticatedApi> } | undefined;
let wanted = false;
let failures = 0;
let retryTimer: ReturnType<typeof setTimeout> | undefined;
let quietTimer: ReturnType<typeof setTimeout> | undefined;

const gadgetOf = (topic: Topic): string | undefined => /^(.*)\//.exec(topic)?.[1];

function announce(matches: (topic: Topic) => boolean): void {
  for (const { topics, notify } of [...listeners]) if (topics.some(matches)) notify();
}

/** Has everything on the page loaded again. */
export function resync(): void {
  for (const { notify } of [...listeners]) notify();
  updateWatches();
}

function watchGadget(api: RpcPromise<AuthenticatedApi>, id: string): void {
  const all = (): void => announce((topic) => gadgetOf(topic) === id);
  const forget = (): boolean => watches.get(id) === watch && watches.delete(id);
  const gadget = api.openGadget(id);
  const names = new Set<string>();
  const listener = (
    changed: GadgetTopic[],
    presence?: { came: string[]; left: string[] },
  ): void => {
    if (presence) {
      for (const name of presence.came) names.add(name);
      for (const name of presence.left) names.delete(name);
      present.value = { ...present.value, [id]: [...names].sort() };
    }
    if (!changed.includes("ended")) {
      announce((topic) => ofGadget(id, ...changed).includes(topic));
    } else if (forget()) {
      watch[Symbol.dispose]();
      present.value = { ...present.value, [id]: [] };
      all();
      updateWatches();
    }
  };
  const watch = gadget.watch(listener, { presence: true });
  gadget[Symbol.dispose]();
  watches.set(id, watch);
  // What changed before the watch began was not told. One that is refused is tried at a resync.
  watch.then(all, (error) => {
    if (forget() && failureOf(error) === "unavailable") link?.socket.close();
  });
}

function updateWatches(): void {
  if (!link) return;
  const ids = new Set([...listeners].flatMap(({ topics }) => topics.map(gadgetOf)));
  for (const [id, watch] of watches) {
    if (!ids.has(id) && watches.delete(id)) watch[Symbol.dispose]();
  }
  for (const id of ids) if (id && !watches.has(id)) watchGadget(link.api, id);
}

function setOnline(online: boolean): void {
  if (online) {
    clearTimeout(quietTimer);
    quietTimer = undefined;
    offline.value = false;
  } else {
    quietTimer ??= setTimeout(() => (offline.value = true), QUIET_MS);
  }
}

function connect(): void {
  clearTimeout(retryTimer);
  if (link || !wanted) return;
  // To a browser, a refused socket looks like a network that is down.
  const doubtSession = (): void => announce((topic) => topic === "session");
  const socket = new ResumableSocket(socketUrl(), {
    onGap: () => setOnline(false),
    onFailedAttempt: doubtSession,
    onResumed: () => setOnline(true),
  });
  const api = newWebSocketRpcSession<PublicApi>(socket as unknown as WebSocket).authenticate();
  const stable = setTimeout(() => (failures = 0), STABLE_MS);
  link = { socket, api };
  socket.addEventListener("close", () => {
    clearTimeout(stable);
    link = undefined;
    watches.clear();
    if (!wanted) return;
    setOnline(false);
    doubtSession();
    retryTimer = setTimeout(connect, retryDelay(failures++));
  });
  const onChange = (changed: UserTopic[]): void =>
    announce((topic) => (changed as Topic[]).includes(topic));
  api.watch(onChange).then(
    () => {
      setOnline(true);
      resync();
    },
    (error) => (failureOf(error) === "refused" ? setOnline(true) : socket.close()),
  );
  updateWatches();
}

/** The socket is open only while somebody is signed in. */
export function setLive(on: boolean): void {
  if (on === wanted) return;
  wanted = on;
  link?.socket.close();
  setOnline(true);
  connect();
}

/** `notify` is also called when notices may have been missed. Returns the function that stops it. */
export function listen(topics: Topic[], notify: () => void): () => void {
  const listener = { topics, notify };
  listeners.add(listener);
  updateWatches();
  return () => {
    listeners.delete(listener);
    // What takes this listener's place often wants the same gadget.
    setTimeout(updateWatches);
  };
}

addEventListener("online", connect);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  connect();
  resync();
});
