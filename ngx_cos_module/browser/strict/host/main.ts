// The only script in a strict gadget's frame. The gadget runs in a worker, which is taken to be
// hostile even though SES confines it, and has no way to the page but these messages.

import workerScript from "cos:worker";
import { type FromSandbox, portFromParent } from "../../common/messages.ts";
import { preventNavigation } from "../../sandbox/navigation.ts";
import { snapshot } from "../../sandbox/snapshot.ts";
import { type FromWorker, METHODS, type ToWorker } from "../messages.ts";
import { Canvas } from "./canvas.ts";
import { forwardEvents } from "./events.ts";

const MAX_REFUSALS = 100;

const LINK_STYLE = `:where(a[role=link]) { color: LinkText; text-decoration: underline; cursor: pointer }`;

type Call = Extract<FromWorker, { type: "call" }>;

async function perform({ target, method, text }: Call, canvas: Canvas): Promise<void> {
  if (method === "writeText") return navigator.clipboard.writeText(String(text));
  if (method === "exitFullscreen") return document.exitFullscreen();
  const element = canvas.element(target);
  if (!element) throw new Error("the element is not on the page");
  const run: unknown =
    METHODS.includes(method) && Reflect.get(Object.getPrototypeOf(element), method);
  if (typeof run !== "function") throw new Error("the element has no such method");
  await run.call(element);
}

function host(shell: MessagePort): void {
  const tell = (message: FromSandbox): void => shell.postMessage(message);
  const refused = new Set<string>();
  const canvas = new Canvas((what) => {
    if (refused.has(what) || refused.size >= MAX_REFUSALS) return;
    refused.add(what);
    tell({
      type: "log",
      level: "warn",
      text: `The strict level does not allow ${what}, so it was left out.`,
    });
  });
  document.head.append(Object.assign(document.createElement("style"), { textContent: LINK_STYLE }));

  const worker = new Worker(
    URL.createObjectURL(new Blob([workerScript], { type: "text/javascript" })),
  );
  const send = (message: ToWorker): void => worker.postMessage(message);
  worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
    if (data.type === "mutate") {
      try {
        canvas.apply(data.records);
      } catch (error) {
        tell({ type: "log", level: "error", text: `The page could not be drawn: ${error}` });
      }
    } else if (data.type === "call") {
      perform(data, canvas).then(
        () => send({ type: "returned", call: data.call }),
        (error: Error) =>
          send({ type: "returned", call: data.call, error: `${data.method}: ${error.message}` }),
      );
    } else if (data.type === "snapshot") {
      tell({ type: "snapshot", html: snapshot() });
    } else {
      tell(data);
    }
  };
  shell.onmessage = ({ data, ports }) => {
    worker.postMessage(data, [...ports]);
    if (data.type === "start" && data.focus) focus();
  };

  forwardEvents(canvas, send);
  preventNavigation(() => {});
}

void portFromParent().then(host);
