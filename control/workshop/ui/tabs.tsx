import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";

/** Moves among the buttons of the element that handles `event`. Returns the one that it reached. */
export function moveFocus(event: KeyboardEvent, back: string, on: string): HTMLElement | undefined {
  const buttons = [...(event.currentTarget as Element).querySelectorAll("button")];
  const at = buttons.indexOf(event.target as HTMLButtonElement);
  const to = { [back]: Math.max(at, 0) - 1, [on]: at + 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return undefined;
  event.preventDefault();
  const button = buttons.at(to % buttons.length);
  button?.focus();
  return button;
}

interface TabsProps<Id extends string> {
  label: string;
  tabs: Record<Id, ComponentChildren>;
  current: Id;
  onSelect(id: NoInfer<Id>): void;
  /** The current tab's content. */
  children: ComponentChildren;
}

export function Tabs<Id extends string>(props: TabsProps<Id>): VNode {
  const { label, tabs, current, onSelect, children } = props;
  const prefix = useId();
  return (
    <>
      <div
        class="tabs"
        role="tablist"
        aria-label={label}
        onKeyDown={(event) => moveFocus(event, "ArrowLeft", "ArrowRight")?.click()}
      >
        {(Object.keys(tabs) as Id[]).map((id, index) => (
          <button
            key={id}
            type="button"
            role="tab"
            id={id === current ? `${prefix}-tab` : `${prefix}-${index}`}
            aria-selected={id === current}
            aria-controls={prefix}
            tabIndex={id === current ? 0 : -1}
            onClick={() => onSelect(id)}
          >
            {tabs[id]}
          </button>
        ))}
      </div>
      <div class="stack" role="tabpanel" id={prefix} aria-labelledby={`${prefix}-tab`}>
        {children}
      </div>
    </>
  );
}
