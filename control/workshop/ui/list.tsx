import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Paged } from "../app/data.ts";
import { Button, Controls } from "./button.tsx";
import { Loaded } from "./states.tsx";

export function Cards({ children }: { children: ComponentChildren }): VNode {
  return <ul class="cards">{children}</ul>;
}

interface CardProps {
  /** An avatar, say. */
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** An item of <Cards>: what it is, and beside that what can be done with it. */
export function Card({ lead, actions, children }: CardProps): VNode {
  return (
    <li class="card">
      {lead}
      <div class="about">{children}</div>
      <Controls>{actions}</Controls>
    </li>
  );
}

interface PagedListProps<Item> {
  list: Paged<Item>;
  /** Completes "Could not load". */
  subject: string;
  empty: ComponentChildren;
  children(items: Item[]): ComponentChildren;
}

/** One page of a list, in any of its states, with buttons to the pages beside it. */
export function PagedList<Item>({ list, subject, empty, children }: PagedListProps<Item>): VNode {
  const { page, previous, next } = list;
  const top = useRef<HTMLDivElement>(null);
  const turn = (go?: () => void) => (): void => {
    go?.();
    top.current?.focus();
  };
  const nothing = previous || next ? <p class="hint">There is nothing on this page.</p> : empty;
  return (
    <div class="stack" ref={top} tabIndex={-1}>
      <Loaded data={list} subject={subject}>
        {(items) => (items.length > 0 ? children(items) : nothing)}
      </Loaded>
      {(previous || next) && (
        <div class="pager">
          <Button disabled={!previous} onClick={turn(previous)}>
            Previous
          </Button>
          <span class="hint">Page {page}</span>
          <Button disabled={!next} onClick={turn(next)}>
            Next
          </Button>
        </div>
      )}
    </div>
  );
}
