// What browsers do with a link without asking the sandbox or the policy. With the middle button or a
// modifier key, Firefox opens it in a new tab and Chromium downloads it, even on a click that the page
// made. Firefox also connects as soon as it is pressed. So those events are cancelled before the page
// sees them, and it gets a copy on which no browser acts in that way.

import {
  copy,
  ENGINE,
  find,
  localName,
  namespace,
  nodeType,
  startsWith,
  wrap,
} from "./builtins.ts";
import { disarmed, dispatchCopy, takeFocus } from "./stand-ins.ts";
import { onInsertion } from "./webkit.ts";

const ELEMENT_NODE = 1;
const [ENTER, SPACE] = [13, 32];
const MATHML = "http://www.w3.org/1998/Math/MathML";
/** `use` draws a copy of any element, which no event's path shows. */
const LINK = /^(?:a|area|use)$/;
/** These turn a click or a key into a click on an element, which the page can still move into a link. */
const LINK_OR_LABEL = /^(?:a|area|use|label)$/;
const LINK_OR_CONTROL = /^(?:a|area|use|button|input|summary)$/;
const ACTIVATING = ["click", "auxclick", "keydown", "keypress", "keyup"];

const addListener = copy(EventTarget.prototype, "addEventListener");
const typeOf = copy(Event.prototype, "type", "get");
const pathOf = copy(Event.prototype, "composedPath");
const cancel = copy(Event.prototype, "preventDefault");
const stop = copy(Event.prototype, "stopImmediatePropagation");
const buttonOf = copy(MouseEvent.prototype, "button", "get");
const keyOf = copy(KeyboardEvent.prototype, "keyCode", "get");
const clickHolds = copy(MouseEvent.prototype, "getModifierState");
const keyHolds = copy(KeyboardEvent.prototype, "getModifierState");
const later = queueMicrotask;
const { getPrototypeOf } = Object;
const WRONG_KIND = TypeError.prototype;

function isModified(event: Event, holds: typeof keyHolds): boolean {
  return (
    holds(event, "Control") || holds(event, "Meta") || holds(event, "Shift") || holds(event, "Alt")
  );
}

function isArmed(event: Event): boolean {
  const type = typeOf(event);
  try {
    if (type === "keydown" || type === "keypress" || type === "keyup") {
      return keyOf(event) === (type === "keyup" ? SPACE : ENTER) && isModified(event, keyHolds);
    }
    if (type !== "click" && type !== "auxclick") return false;
    return buttonOf(event) === 1 || isModified(event, clickHolds);
  } catch (error) {
    // A plain Event can have such a name too. Any other error is from a stack that the page filled.
    if (getPrototypeOf(error) === WRONG_KIND) return false;
    throw error;
  }
}

/** With an address or without: the page could give it one before the browser acts. */
function cancelOn(names: RegExp, event: Event): boolean {
  const path = pathOf(event);
  // The last is the window.
  for (let i = 0; i < path.length - 1; i++) {
    if (nodeType(path[i]) !== ELEMENT_NODE) continue;
    if (namespace(path[i]) !== MATHML && !find(names, localName(path[i]))) continue;
    cancel(event);
    stop(event);
    return true;
  }
  return false;
}

function onPress(event: MouseEvent): void {
  if (!event.isTrusted || buttonOf(event) !== 0 || !cancelOn(LINK, event)) return;
  if (dispatchCopy(event)) takeFocus(event);
}

function onActivation(event: UIEvent): void {
  if (!isArmed(event)) return;
  const type = typeOf(event);
  const downloads = startsWith(type, "key") && keyHolds(event, "Alt");
  const names = type === "click" ? LINK_OR_LABEL : downloads ? LINK_OR_CONTROL : LINK;
  if (cancelOn(names, event)) dispatchCopy(event);
}

/** It does nothing if they are there already. */
function listen(): void {
  if (ENGINE === "Gecko") addListener(window, "mousedown", onPress, true);
  if (ENGINE === "WebKit") addListener(window, "beforeinput", onInsertion, true);
  for (let i = 0; i < ACTIVATING.length; i++)
    addListener(window, ACTIVATING[i], onActivation, true);
}

function readOptions({ capture, once, passive, signal }: AddEventListenerOptions): object {
  return { __proto__: null, capture, once, passive, signal };
}

/** Gives what must be called before the document is opened, which takes all listeners away. */
export function guardLinks(): () => void {
  listen();
  // It is a second way to listen, which only Chromium has.
  Reflect.deleteProperty(EventTarget.prototype, "when");
  wrap(
    EventTarget.prototype,
    "addEventListener",
    (add) =>
      function (type, listener, options) {
        if ((this ?? window) !== window) return add(this, type, listener, options);
        // Reading the arguments can run the page's code, so that comes before ours are put first.
        const name = `${type}`;
        const settled = options && typeof options === "object" ? readOptions(options) : !!options;
        listen();
        return add(window, name, listener, settled);
      },
  );
  // Listeners cannot be relied on for these: the target may be detached, or the stack full.
  wrap(
    EventTarget.prototype,
    "dispatchEvent",
    (dispatch) =>
      function (event) {
        if (!isArmed(event)) return dispatch(this, event);
        return (this ?? window).dispatchEvent(disarmed(event));
      },
  );
  // An event's path leaves out what is in a closed shadow tree.
  wrap(
    Element.prototype,
    "attachShadow",
    (attach) =>
      function (options) {
        return attach(this, { __proto__: options, mode: "open" });
      },
  );
  return () => later(listen);
}
