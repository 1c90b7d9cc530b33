// What stands in for content that is loading, missing or refused.

import type { ComponentChildren, VNode } from "preact";
import type { Data } from "../app/data.ts";
import { explain } from "../app/server.ts";
import { Button, Controls } from "./button.tsx";
import { Icon, type IconName } from "./icon.tsx";

/** It fades in, so that a quick load shows nothing. */
export function Loading(): VNode {
  return <p class="loading">Loading…</p>;
}

interface EmptyProps {
  icon?: IconName;
  title: string;
  text?: ComponentChildren;
  /** Buttons that help. */
  children?: ComponentChildren;
}

export function Empty({ icon, title, text, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      <p class="title">{title}</p>
      {text && <p class="hint">{text}</p>}
      <Controls>{children}</Controls>
    </div>
  );
}

interface LoadedProps<Value> {
  data: Data<Value>;
  /** Completes "Could not load". */
  subject: string;
  children(value: Value): ComponentChildren;
}

export function Loaded<Value>({ data, subject, children }: LoadedProps<Value>): VNode {
  if (data.value !== undefined) return <>{children(data.value)}</>;
  if (data.error === undefined) return <Loading />;
  return (
    <div role="alert">
      <Empty icon="alert" title={`Could not load ${subject}`} text={explain(data.error)}>
        <Button onClick={data.reload}>Try again</Button>
      </Empty>
    </div>
  );
}
