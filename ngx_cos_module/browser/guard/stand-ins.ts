// What the page gets in place of an event that links.ts has cancelled. Nothing here is relied on for
// safety, so it uses the page's built-ins.

const DISARMED = { button: 0, ctrlKey: false, metaKey: false, shiftKey: false, altKey: false };

function remake(event: Event, changes: object = {}): Event {
  const Kind = event.constructor as typeof Event;
  const members: Record<string, unknown> = {};
  for (const name in event) members[name] = event[name as keyof Event];
  return new Kind(event.type, { ...members, ...changes });
}

/** The browser sees no button or key in it. The page does. */
export function disarmed(event: MouseEvent | KeyboardEvent): Event {
  const result = remake(event, DISARMED);
  for (const name of Object.keys(DISARMED)) {
    Object.defineProperty(result, name, { value: Reflect.get(event, name) });
  }
  return Object.assign(result, { getModifierState: (key: string) => event.getModifierState(key) });
}

/** Tells whether the page left it uncancelled. */
export function dispatchCopy(event: Event): boolean {
  const path = event.composedPath();
  const control = path.find((node) => node instanceof HTMLLabelElement)?.control;
  let reached = false;
  const note = (): void => void (reached = true);
  control?.addEventListener("click", note, true);
  const allowed = path[0]?.dispatchEvent(remake(event)) ?? false;
  // Firefox takes a copy of a click on a label for the end of a drag, and does not pass it on.
  if (allowed && !reached && event.type === "click") control?.click();
  control?.removeEventListener("click", note, true);
  return allowed;
}

/** What a press does to the focus and the caret. */
export function takeFocus(press: MouseEvent): void {
  const elements = press.composedPath().filter((node) => node instanceof HTMLElement);
  elements
    .filter((element) => !element.parentElement?.isContentEditable)
    .find((element) => element.tabIndex >= 0 || element.matches("[tabindex], :read-write"))
    ?.focus({ preventScroll: true });
  if (!elements[0]?.isContentEditable) return;
  const caret = document.caretPositionFromPoint(press.clientX, press.clientY);
  const move = press.shiftKey ? "extend" : "collapse";
  if (caret) getSelection()?.[move](caret.offsetNode, caret.offset);
}
