// The outline of a page.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { session } from "../app/session.ts";
import { useStore } from "../app/store.ts";
import { Controls } from "./button.tsx";

function useTitle(title: string): void {
  const { name } = useStore(session).branding;
  useLayoutEffect(() => void (document.title = `${title} · ${name}`), [title, name]);
}

interface Headed {
  title: string;
  /** A sentence under the title. */
  intro?: ComponentChildren;
  /** Controls beside it. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

function Heading({ level: Level, title, intro, actions }: Headed & { level: "h1" | "h2" }): VNode {
  return (
    <div class="heading">
      <div>
        <Level>{title}</Level>
        {intro && <p class="hint">{intro}</p>}
      </div>
      <Controls>{actions}</Controls>
    </div>
  );
}

export function Page(props: Headed): VNode {
  useTitle(props.title);
  return (
    <div class="page">
      <Heading level="h1" {...props} />
      {props.children}
    </div>
  );
}

export function Section(props: Headed & { id?: string }): VNode {
  return (
    <section id={props.id} class="section">
      <Heading level="h2" {...props} />
      {props.children}
    </section>
  );
}

interface NoticeProps {
  title: string;
  text?: ComponentChildren;
  /** A shell command that helps. */
  command?: string;
  /** Buttons. */
  children?: ComponentChildren;
}

/** A message that takes the place of a page. */
export function Notice({ title, text, command, children }: NoticeProps): VNode {
  useTitle(title);
  return (
    <section class="panel" aria-live="polite">
      <h1>{title}</h1>
      {text && <p>{text}</p>}
      {command && (
        <pre>
          <code>{command}</code>
        </pre>
      )}
      {children && <div class="actions">{children}</div>}
    </section>
  );
}
