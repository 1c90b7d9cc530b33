// Keeps one gadget's frame connected and current, and says so when it is not. docs/browser.md has
// the rules.

import { complaint, explain, failureOf, kernel } from "../common/api.ts";
import { wantsSignIn } from "../common/batch.ts";
import { button, linkButton, type Panel, signInAgain } from "../common/dom.ts";
import { Frame, type FrameListener, type Trouble } from "../common/frame.ts";
import { GADGET_FEATURES, type Level } from "../common/messages.ts";
import type { ExportFormat, UiBundle } from "../common/records.ts";
import { Exporter, type ExportSource } from "./exporter.ts";
import { markFullScreen } from "./fullscreen.ts";
import { chooseLevel } from "./level.ts";
import { Limits, whyNotStarted } from "./limits.ts";
import { LinkPrompt } from "./links.ts";
import { LogSender } from "./logs.ts";
import { Obstacle } from "./obstacle.ts";
import { ReloadPace, retryDelay } from "./pace.ts";
import { CloseCode, type Closure, Socket } from "./socket.ts";
import { Surround, wantsSurround } from "./surround.ts";
import { type Notice, View } from "./view.ts";
import { WaitingActions } from "./waiting.ts";

/** A connection that lasts this long resets the back-off. */
const STABLE_MS = 5000;
/** One that lasts this long ends a run of crashes. Reaching the CPU limit takes a while. */
const RECOVERED_MS = 60_000;
/** A gap shorter than this is not worth moving the page for. */
const QUIET_MS = 400;
/** The same while the session may yet be resumed, and so nothing is lost. */
const RESUMING_QUIET_MS = 1000;
/** An opening that takes this long is worth a word. */
const SLOW_OPENING_MS = 1000;
/** Someone who is not verified is tried again after this, and then half as often each time. */
const VERIFY_AGAIN_MS = 2000;
const VERIFY_AGAIN_MAX_MS = 60_000;
const REPEATED_CRASHES = 3;
const CRASH_CODES: number[] = [CloseCode.protocol, CloseCode.tooLarge, CloseCode.actorDied];

const TROUBLES: Record<Trouble, string> = {
  stale: "This page is out of date: it keeps losing the gadget’s server.",
  left: "This gadget keeps leaving its page.",
  unstarted: "This gadget’s frame does not load.",
};

const OPENING: Panel = {
  title: "Opening…",
  text: "If the gadget shows data from other services, your access there is being checked.",
};

/** What may end by itself is `passing`. */
type Refusal = Panel & { passing?: true };

const SIGNED_OUT: Panel = {
  title: "Signed out",
  text: "Sign in again, then come back to this tab.",
};

export class Shell {
  readonly #base: string;
  readonly #id: string;
  readonly #weakestLevel: Level;
  readonly #view = new View();
  readonly #limits = new Limits((notice) => this.#view.showLimit(notice));
  readonly #pace = new ReloadPace();
  readonly #logs = new LogSender((entries) => this.#api().appendLogs(entries));
  readonly #links = new LinkPrompt((text) => this.#logs.add("warn", text));
  readonly #exporter: Exporter;
  /** There is one of these two. */
  readonly #surround: Surround | undefined;
  readonly #waiting: WaitingActions | undefined;

  #socket: Socket | undefined;
  #frame: Frame | undefined;
  /** An empty frame at the likeliest level, which loads while the code is first fetched. */
  #spare: Frame | undefined;
  #source: Omit<ExportSource, "title"> | undefined;
  /** The version of the code on show, or undefined when the next connection should load it. */
  #version: number | undefined;
  #pausedBy: string | undefined;
  #loadedAt = 0;
  #reloadTimer: ReturnType<typeof setTimeout> | undefined;
  #wake: (() => void) | undefined;

  #failures = 0;
  /** What keeps the user out, and how often it has. */
  #refusal: Refusal | undefined;
  #refusals = 0;
  #crashes = 0;
  #crashReason = "";
  #offline = false;
  /** Why cosd will not start the gadget, if it has said. */
  #hindrance = "";
  #quietTimer: ReturnType<typeof setTimeout> | undefined;
  #trouble: Trouble | undefined;
  readonly #obstacle = new Obstacle(
    () => this.#blank,
    () => this.#render(),
  );
  #blank = false;

  constructor(base: string, id: string, weakestLevel: string) {
    this.#base = base;
    this.#id = id;
    this.#weakestLevel = weakestLevel === "sealed" ? "sealed" : "strict";
    this.#exporter = new Exporter(base, id, (level, text) => this.#logs.add(level, text));
    if (wantsSurround(id)) {
      const exportPage = (format: ExportFormat) => this.#export(format);
      this.#surround = new Surround(base, { id, ...this.#view.places, exportPage });
    } else {
      this.#waiting = new WaitingActions(
        () => this.#api().countPendingActions(),
        (count) => this.#view.showWaiting(count, `${base}/approvals#g-${id}`),
      );
    }
    markFullScreen();
  }

  async run(): Promise<never> {
    addEventListener("online", () => this.#wake?.());
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) return;
      this.#wake?.();
      this.#waiting?.mayHaveChanged();
    });
    setTimeout(() => {
      if (this.#version === undefined && !this.#refusal && !this.#offline)
        this.#view.showPanel(OPENING);
    }, SLOW_OPENING_MS);
    for (let early: Promise<void> | undefined = this.#loadEarly(); ; early = undefined) {
      const end = await this.#connectOnce(early);
      // A close for being signed out is not final: a login proxy may have renewed the sign-in.
      if ("title" in end) {
        this.#shutOut(end);
        const delay = Math.min(VERIFY_AGAIN_MS * 2 ** this.#refusals++, VERIFY_AGAIN_MAX_MS);
        await this.#sleep(end.passing && !document.hidden ? delay : undefined);
        continue;
      }
      // The user may only have a lesser role now. The next attempt tells.
      if (end.code === CloseCode.accessRemoved) this.#unload();
      this.#noteLoss(end.code, end.reason);
      if (end.code !== CloseCode.local) await this.#sleep(retryDelay(this.#failures++));
    }
  }

  #api() {
    return kernel(this.#base).openGadget(this.#id);
  }

  /** Starts the page while the first socket opens. Its calls wait until it is connected. */
  async #loadEarly(): Promise<void> {
    this.#spare = this.#makeFrame(this.#weakestLevel);
    this.#view.showFrame(this.#spare.element);
    try {
      await this.#loadIfChanged(false);
    } finally {
      if (this.#spare !== this.#frame) this.#spare.remove();
      this.#spare = undefined;
    }
  }

  /** Lasts as long as one socket does. Gives a panel if the user is not let in. */
  async #connectOnce(early?: Promise<void>): Promise<Closure | Refusal> {
    const path = `${this.#base}/g/${this.#id}/rpc`;
    const socket: Socket = new Socket(path, () => this.#waiting?.mayHaveChanged(), {
      onGap: () => this.#goOfflineIn(RESUMING_QUIET_MS),
      onFailedAttempt: () => void this.#closeIfRefused(socket),
      onResumed: () => this.#setOffline(false),
      onLimit: (name) => this.#limits.met(name),
    });
    this.#socket = socket;
    try {
      await Promise.all([socket.ready, early]);
      const admitted = socket.isOpen;
      // Asked only now, the version cannot change unnoticed: a later change closes the socket. And
      // where the socket was refused, this tells why, which a browser does not.
      if (this.#pausedBy !== undefined || !socket.runs(this.#version))
        await this.#loadIfChanged(admitted);
      this.#hindrance = admitted ? "" : await whyNotStarted(path);
    } catch (error) {
      socket.close("", CloseCode.lost);
      this.#hindrance = "";
      const refusal = this.#refusalFor(error);
      if (refusal) return refusal;
    }
    if (this.#version !== undefined) void this.#surround?.show();
    if (!socket.isOpen) return socket.closed;

    this.#frame?.connect(socket.relay(() => this.#limits.called()));
    this.#waiting?.connected();
    this.#setOffline(false);
    const stable = setTimeout(() => (this.#failures = 0), STABLE_MS);
    const recovered = setTimeout(() => this.#forgetCrashes(), RECOVERED_MS);
    return socket.closed.finally(() => {
      clearTimeout(stable);
      clearTimeout(recovered);
    });
  }

  /** To a browser, a refused socket looks like a network that is down. The kernel can tell. */
  async #closeIfRefused(socket: Socket): Promise<void> {
    try {
      await this.#api().getUiBundle().version;
    } catch (error) {
      if (this.#refusalFor(error)) socket.close("", CloseCode.lost);
    }
  }

  async #loadIfChanged(admitted: boolean): Promise<void> {
    if (this.#version !== undefined) {
      // Metadata is cheaper, but even an unverified user gets it.
      const api = this.#api();
      const info = admitted ? api.getMetadata() : api.getUiBundle();
      const [version, pausedBy] = await Promise.all([info.version, info.pausedBy]);
      if (version === this.#version && pausedBy === this.#pausedBy) return;
      this.#pace.reset();
      this.#failures = 0;
      this.#forgetCrashes();
    }
    this.#load(await this.#api().getUiBundle());
  }

  #load({ version, title, code, ui, pausedBy }: UiBundle): void {
    this.#unload();
    this.#refusal = undefined;
    this.#refusals = 0;
    this.#version = version;
    this.#loadedAt = performance.now();
    document.title = title;
    this.#pausedBy = pausedBy;
    if (pausedBy !== undefined) {
      this.#render();
      this.#view.showPanel({
        title: "This gadget is paused",
        text: `An admin, ${pausedBy}, has paused “${title}”, so it runs nothing. Its data is kept, and its code can still be changed. Any admin can resume it in the Admin Panel, and it will then appear here by itself.`,
        actions: [this.#homeLink()],
      });
      return;
    }
    if (code === null) {
      this.#view.showPanel({
        title: "This gadget has no page yet",
        text: `Add a client.js to “${title}”, under Code or with cosctl. It will appear here at once.`,
        command: `cosctl push FOLDER --to ${this.#id}`,
        actions: [this.#homeLink()],
      });
      return;
    }
    const level = chooseLevel(ui, this.#weakestLevel, (text) => this.#logs.add("warn", text));
    this.#frame =
      this.#spare && level === this.#weakestLevel ? this.#spare : this.#makeFrame(level);
    // New code must not take the keyboard from someone who is at work in the Workshop's controls.
    this.#frame.start(code, { focus: document.activeElement === document.body });
    this.#source = { code, level };
    this.#frame.element.title = title;
    this.#obstacle.watch(this.#frame.element);
    this.#view.showFrame(this.#frame.element);
  }

  #makeFrame(level: Level): Frame {
    const listener: FrameListener = {
      onLink: (url) => void this.#links.offer(url),
      onLog: (level, text) => this.#logs.add(level, text),
      onBlank: (blank) => {
        this.#blank = blank;
        this.#render();
        void this.#obstacle.look();
      },
      onTrouble: (trouble) => this.#planReload(trouble),
    };
    const frame = new Frame(this.#base, level, document.title, listener);
    frame.element.allow = GADGET_FEATURES;
    return frame;
  }

  #unload(): void {
    clearTimeout(this.#reloadTimer);
    this.#frame?.remove();
    this.#frame = this.#source = this.#version = this.#trouble = undefined;
    this.#blank = false;
    this.#render();
  }

  async #export(format: ExportFormat): Promise<Blob | null> {
    if (!this.#source) throw complaint("This gadget has no page to export.");
    return this.#exporter.run({ ...this.#source, title: document.title }, format);
  }

  #planReload(trouble: Trouble): void {
    const delay = this.#pace.delayAfter(performance.now() - this.#loadedAt);
    this.#reloadTimer = setTimeout(() => this.#reload(), delay);
    if (delay > 0) this.#trouble = trouble;
    this.#render();
  }

  /** A new frame needs a new session. The old frame stays until there is one. */
  #reload(): void {
    this.#version = undefined;
    this.#socket?.close();
    this.#wake?.();
  }

  #noteLoss(code: number, reason: string): void {
    if (code === CloseCode.tooLarge) this.#limits.met("message-size");
    if (CRASH_CODES.includes(code)) {
      this.#crashes++;
      // A Close has room for 123 bytes, and may end inside a word.
      const isCut = new TextEncoder().encode(reason).length >= 120;
      this.#crashReason = isCut ? reason.replace(/\s+\S*$/, "…") : reason;
    } else if (code !== CloseCode.local) {
      this.#forgetCrashes();
    }
    this.#goOfflineIn(QUIET_MS);
    this.#render();
  }

  #goOfflineIn(ms: number): void {
    this.#quietTimer ??= setTimeout(() => this.#setOffline(true), ms);
  }

  #forgetCrashes(): void {
    this.#crashes = 0;
    this.#crashReason = "";
    this.#render();
  }

  #setOffline(offline: boolean): void {
    clearTimeout(this.#quietTimer);
    this.#quietTimer = undefined;
    this.#offline = offline;
    this.#render();
  }

  #refusalFor(error: unknown): Refusal | undefined {
    switch (failureOf(error)) {
      case "signed-out":
        return wantsSignIn(error) ? signInAgain() : SIGNED_OUT;
      case "no-access":
        return {
          title: "Access removed",
          text: "This gadget was deleted, or you may no longer use it.",
        };
      case "unverified":
        return {
          passing: true,
          title: "Your access needs verifying",
          text: explain(error),
          actions: [linkButton("Verify your access", `${this.#base}/verify?gadget=${this.#id}`)],
        };
      default:
        return undefined;
    }
  }

  /** Takes the gadget, and so its data, off the screen. */
  #shutOut(refusal: Refusal): void {
    // Drawing the same again would take the keyboard from its buttons.
    if (refusal.passing && refusal.text === this.#refusal?.text) return;
    this.#refusal = refusal;
    this.#forgetCrashes();
    this.#setOffline(false);
    this.#unload();
    this.#limits.clear();
    this.#exporter.stop();
    this.#surround?.hide();
    this.#view.showWaiting(0, "");
    document.title = refusal.title;
    const retry = button("Try again", () => this.#wake?.());
    this.#view.showPanel({
      ...refusal,
      actions: [retry, ...(refusal.actions ?? [this.#homeLink()])],
    });
  }

  #homeLink(): HTMLElement {
    return linkButton("Your gadgets", `${this.#base}/`);
  }

  /** Waits for `ms`, or for a sign that trying again is worthwhile. */
  #sleep(ms?: number): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
      if (ms !== undefined) setTimeout(resolve, ms);
    });
  }

  #render(): void {
    this.#view.showNotice(this.#notice());
  }

  #notice(): Notice | undefined {
    if (this.#pausedBy !== undefined) return undefined;
    const detail = this.#crashReason && `Reason: ${this.#crashReason}`;
    const action = { label: "Reload", run: () => this.#reload() };
    if (this.#hindrance) return { text: "This gadget cannot run now.", detail: this.#hindrance };
    const { cause = "" } = this.#obstacle;
    if (cause && !this.#blank) return { text: TROUBLES.unstarted, detail: cause, action };
    if (this.#trouble) return { text: TROUBLES[this.#trouble], detail, action };
    if (this.#crashes >= REPEATED_CRASHES) {
      return { text: "The gadget’s server keeps stopping.", detail };
    }
    if (this.#offline) return { text: "Reconnecting…", detail };
    if (!this.#blank) return undefined;
    return {
      text: "This gadget failed to start.",
      detail:
        `${cause} Its builders can see why under Console, or with cosctl logs ${this.#id}`.trim(),
      action,
    };
  }
}
