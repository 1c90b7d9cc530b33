// A button that opens a list of commands.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "./icon.tsx";
import { moveFocus } from "./tabs.tsx";
import { toastError } from "./toast.tsx";

const MARGIN = 8;

interface MenuProps {
  label: string;
  icon: IconName;
  /** Shows the label, as well as the icon. */
  labelled?: boolean;
  /** Shown in place of the icon. */
  face?: VNode;
  /** <MenuItem>s. They exist only while the menu is open. */
  children: ComponentChildren;
}

/** Puts `menu` below `anchor`, or above it if there is no room, and within the window. */
function place(menu: HTMLElement, anchor: HTMLElement): void {
  const { top, bottom, right } = anchor.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = menu;
  const fits = bottom + height + MARGIN < innerHeight;
  menu.style.left = `${Math.max(MARGIN, right - width)}px`;
  menu.style.top = `${fits ? bottom + MARGIN / 2 : Math.max(MARGIN, top - height - MARGIN / 2)}px`;
}

export function Menu({ label, icon, labelled, face, children }: MenuProps): VNode {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const [menu, anchor] = [list.current, button.current];
    if (!menu || !anchor) return;
    menu.showPopover();
    place(menu, anchor);
    (menu.querySelector("button") ?? menu).focus();
    const resized = new ResizeObserver(() => place(menu, anchor));
    resized.observe(menu);
    const done = new AbortController();
    const leave = ({ target }: Event): void => {
      if (!(target instanceof Node && (menu.contains(target) || anchor.contains(target)))) {
        setOpen(false);
      }
    };
    // A click in a gadget's frame is seen here only as a blur.
    addEventListener("blur", leave, { signal: done.signal });
    const options = { capture: true, signal: done.signal };
    for (const type of ["pointerdown", "resize"]) addEventListener(type, leave, options);
    // Only a scroll that moves the button counts: the console scrolls by itself.
    const moved = ({ target }: Event): void => {
      if (target instanceof Node && target.contains(anchor)) setOpen(false);
    };
    addEventListener("scroll", moved, options);
    return () => {
      done.abort();
      resized.disconnect();
    };
  }, [open]);

  function close(): void {
    button.current?.focus();
    setOpen(false);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape") event.preventDefault();
    if (event.key === "Escape" || event.key === "Tab") close();
    else moveFocus(event, "ArrowUp", "ArrowDown");
  }
  return (
    <>
      <button
        type="button"
        ref={button}
        class={labelled ? "button" : "button quiet square"}
        title={labelled ? undefined : label}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {face ?? <Icon name={icon} />}
        <span class={labelled ? "label" : "unseen"}>{label}</span>
      </button>
      {open && (
        <div
          ref={list}
          class="menu"
          role="menu"
          popover="manual"
          tabIndex={-1}
          aria-label={label}
          onKeyDown={onKeyDown}
          onClick={close}
        >
          {children}
        </div>
      )}
    </>
  );
}

interface MenuItemProps {
  /** A rejection is shown as a toast. Without this, the item is only a line of text. */
  onSelect?(): unknown;
  danger?: boolean;
  children: ComponentChildren;
}

export function MenuItem({ onSelect, danger, children }: MenuItemProps): VNode {
  return (
    <button
      type="button"
      role="menuitem"
      tabIndex={-1}
      class={danger ? "risky" : undefined}
      aria-disabled={!onSelect || undefined}
      // By then the menu has given the focus back, and a dialog can return it there.
      onClick={() => setTimeout(() => Promise.resolve().then(onSelect).catch(toastError))}
    >
      {children}
    </button>
  );
}
