import { leaveSection, queueSection } from "native:events";

/**
 * Once the present turn has ended, and before any outside event, closes the input gate and calls
 * `callback`. Until its `leave` is called, only timers and calls that began inside can finish.
 * Sections nest, and siblings run one after the other. One that lasts 30 s ends the actor.
 */
export function enterSection(callback: (leave: () => void) => void): void {
  queueSection((stamp) => callback(() => leaveSection(stamp)));
}
