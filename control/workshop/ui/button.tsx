import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon, type IconName } from "./icon.tsx";
import { toast, toastError } from "./toast.tsx";

interface Look {
  kind?: "primary" | "danger" | "quiet";
  icon?: IconName;
  /** Tells a screen reader which of several alike this is: "Remove: SUBJECT". */
  subject?: string;
  children: ComponentChildren;
}

interface Behaviour {
  /** While its promise is pending the button is busy. A rejection is shown as a toast. */
  onClick?: () => unknown;
  disabled?: boolean;
}

function usePress({ onClick, disabled }: Behaviour) {
  const [busy, setBusy] = useState(false);
  return {
    disabled,
    // Not `disabled`, which would lose the focus.
    "aria-disabled": busy || undefined,
    async onClick(): Promise<void> {
      if (busy) return;
      try {
        const result = onClick?.();
        if (!result) return;
        setBusy(true);
        await result;
      } catch (error) {
        toastError(error);
      }
      setBusy(false);
    },
  };
}

function lookOf({ kind, icon, subject, children }: Look) {
  return {
    class: kind ? `button ${kind}` : "button",
    "aria-label": subject && `${[children].flat().join("")}: ${subject}`,
    children: [icon && <Icon name={icon} />, children],
  };
}

/** With no `onClick`, it submits its form. */
export function Button(props: Look & Behaviour): VNode {
  return (
    <button type={props.onClick ? "button" : "submit"} {...lookOf(props)} {...usePress(props)} />
  );
}

export function LinkButton(props: Look & { href: string; newTab?: boolean }): VNode {
  return <a href={props.href} target={props.newTab ? "_blank" : undefined} {...lookOf(props)} />;
}

export function IconButton(props: { icon: IconName; label: string } & Behaviour): VNode {
  const { icon, label } = props;
  return (
    <button type="button" class="button quiet square" title={label} {...usePress(props)}>
      <Icon name={icon} />
      <span class="unseen">{label}</span>
    </button>
  );
}

/** A row of buttons, which wraps. */
export function Controls({ children }: { children: ComponentChildren }): VNode {
  return <div class="controls">{children}</div>;
}

/** Text to take elsewhere, such as a link or a snippet, with a button that copies it. */
export function Copyable({ text, subject }: { text: string; subject: string }): VNode {
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied.");
    } catch {
      toast("This browser does not let the page copy. Select the text, and copy it.", "problem");
    }
  }
  return (
    <div class="copyable">
      <code>{text}</code>
      <Button icon="copy" subject={subject} onClick={copy}>
        Copy
      </Button>
    </div>
  );
}
