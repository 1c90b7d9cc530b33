// Modal dialogs. They are drawn apart from the page, so that a reload takes nothing that was typed.

import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { route } from "../app/router.ts";
import { explain } from "../app/server.ts";
import { Store, useStore } from "../app/store.ts";
import { Button, Controls, IconButton } from "./button.tsx";
import { Note, Words } from "./text.tsx";
import { toast, toastError } from "./toast.tsx";

const stack = new Store<{ id: number; node: VNode }[]>([]);
let count = 0;

/** Shows the <Dialog> that `draw` gives, above any other, until it calls `close`. */
export function openDialog(draw: (close: () => void) => VNode): void {
  const id = ++count;
  const close = (): void => void (stack.value = stack.value.filter((each) => each.id !== id));
  stack.value = [...stack.value, { id, node: draw(close) }];
}

export function Dialogs(): VNode {
  const { path } = useStore(route);
  useLayoutEffect(() => () => void (stack.value = []), [path]);
  return (
    <>
      {useStore(stack).map(({ id, node }) => (
        <Fragment key={id}>{node}</Fragment>
      ))}
    </>
  );
}

interface DialogProps {
  title: string;
  onClose(): void;
  wide?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, wide, children }: DialogProps): VNode {
  const node = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = node.current;
    const opener = document.activeElement;
    dialog?.showModal();
    // Unless a field asks for the focus, keys that were meant for something else must do nothing.
    (dialog?.querySelector<HTMLElement>("[autofocus]") ?? dialog?.querySelector("h2"))?.focus();
    return () => {
      dialog?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={node}
      class={wide ? "dialog wide" : "dialog"}
      aria-labelledby={id}
      onClose={onClose}
    >
      <div class="heading">
        <h2 id={id} tabIndex={-1}>
          <Words text={title} />
        </h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </div>
      <div class="stack">{children}</div>
    </dialog>
  );
}

export interface Question {
  title: string;
  content: ComponentChildren;
  confirm: string;
  /** It cannot be undone. */
  danger?: boolean;
  wide?: boolean;
  /**
   * Gets the value of each field by its name, and resolves to what to tell the user, if anything.
   * If it fails, the dialog stays open and says why.
   */
  run(field: (name: string) => string, form: FormData): Promise<string | undefined>;
}

function QuestionDialog({ question, close }: { question: Question; close(): void }): VNode {
  const { title, content, confirm, danger, wide, run } = question;
  const [problem, setProblem] = useState("");
  const [busy, setBusy] = useState(false);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (busy) return;
    const form = event.currentTarget as HTMLFormElement;
    const values = new FormData(form);
    setBusy(true);
    setProblem("");
    try {
      const outcome = await run((name) => String(values.get(name) ?? ""), values);
      close();
      if (outcome) toast(outcome);
    } catch (error) {
      if (form.isConnected) setProblem(explain(error));
      else toastError(error);
      setBusy(false);
    }
  }
  return (
    <Dialog title={title} onClose={close} wide={wide}>
      <form class="stack" onSubmit={submit}>
        {content}
        <div role="alert">{problem && <Note kind="problem">{problem}</Note>}</div>
        <Controls>
          <Button onClick={close}>Cancel</Button>
          <button
            type="submit"
            class={danger ? "button danger" : "button primary"}
            aria-disabled={busy || undefined}
          >
            {confirm}
          </button>
        </Controls>
      </form>
    </Dialog>
  );
}

/** A dialog that is a form, with Cancel and one button that does it. */
export function ask(question: Question): void {
  openDialog((close) => <QuestionDialog question={question} close={close} />);
}
