// A frame can take the focus whenever it likes, and many gadgets do as they start. That would send
// to the gadget what was being typed into the editor, or into a dialog.

const isField = (target: unknown): target is HTMLElement =>
  target instanceof HTMLElement && (target.isContentEditable || target.matches("input, textarea"));

/**
 * From a key in one of our fields until the user turns elsewhere, the gadget in `stage` is out of the
 * pointer's reach. So if it gains the focus, it took it, and it is taken back.
 */
export function holdKeyboard(stage: HTMLElement): void {
  let field: HTMLElement | undefined;

  function hold(target?: unknown): void {
    field = isField(target) ? target : undefined;
    stage.classList.toggle("held", field !== undefined);
  }
  function takeBack(): void {
    if (!stage.contains(document.activeElement)) return;
    // Until its frame is blurred, a browser may go on sending keys there.
    if (field?.isConnected) (document.activeElement as HTMLElement).blur();
    field?.focus();
  }
  addEventListener("keydown", (event) => {
    const leaves = event.key === "Escape" || (event.key === "Tab" && !event.defaultPrevented);
    hold(leaves ? undefined : event.composedPath()[0]);
  });
  addEventListener("pointerdown", () => hold());
  stage.addEventListener("pointermove", () => hold());
  addEventListener("blur", () => setTimeout(takeBack));
}
