import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Data, useData } from "../app/data.ts";
import { loadScript } from "../app/lazy.ts";
import type { Editor } from "../lazy/editor.ts";
import { Loaded } from "../ui/states.tsx";

export type EditorScript = typeof import("../lazy/editor.ts");

export const useEditorScript = (): Data<EditorScript> => useData(() => loadScript("editor"), []);

interface Props {
  name: string;
  text: string;
  onChange(name: string, text: string): void;
}

function Host({ script, name, text, onChange }: Props & { script: EditorScript }): VNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor | undefined>(undefined);
  const latest = useRef(onChange);
  latest.current = onChange;
  useLayoutEffect(() => {
    if (!host.current) return undefined;
    editor.current = new script.Editor(host.current, (...change) => latest.current(...change));
    return () => editor.current?.destroy();
  }, []);
  useLayoutEffect(() => editor.current?.show(name, text), [name, text]);
  return <div ref={host} id="editor" class="fill" />;
}

export function FileEditor(props: Props): VNode {
  return (
    <Loaded data={useEditorScript()} subject="the editor">
      {(script) => <Host script={script} {...props} />}
    </Loaded>
  );
}
