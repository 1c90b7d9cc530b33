/** Events, abort signals and message channels. */
import { AbortController, AbortSignal } from "./events/abort.ts";
import { MessageChannel, MessagePort } from "./events/channel.ts";
import * as kinds from "./events/kinds.ts";
import { Event, EventTarget } from "./events/target.ts";
import { nameClasses } from "./web/idl.ts";

export * from "./events/kinds.ts";
export { AbortController, AbortSignal, Event, EventTarget, MessageChannel, MessagePort };

nameClasses({ AbortController, AbortSignal, Event, EventTarget, MessageChannel, MessagePort });
nameClasses({ ...kinds });

/** Stands for the global object. The runtime itself sends it nothing. */
const scope = new EventTarget();
export const addEventListener = scope.addEventListener.bind(scope);
export const removeEventListener = scope.removeEventListener.bind(scope);
export const dispatchEvent = scope.dispatchEvent.bind(scope);
