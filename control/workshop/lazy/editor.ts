// The code editor, and the comparing of two texts.

import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  syntaxHighlighting,
} from "@codemirror/language";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";

export { structuredPatch } from "diff";

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.self], color: "var(--code-keyword)" },
  { tag: [tags.string, tags.regexp], color: "var(--code-string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--code-number)" },
  {
    tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.className],
    color: "var(--code-name)",
  },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

const SELECTED = "color-mix(in srgb, var(--accent) 25%, transparent)";
const BOX = { background: "var(--surface)", color: "inherit", border: "1px solid var(--line)" };

const THEME = EditorView.theme({
  "&": { height: "100%", fontSize: "0.8125rem" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 0.5rem 0 0.75rem" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "var(--tint)" },
  ".cm-selectionBackground": { background: `${SELECTED} !important` },
  ".cm-panels, .cm-tooltip, .cm-button, .cm-textfield": BOX,
  ".cm-panel.cm-search [name=close]": { color: "inherit" },
});

const BASICS: Extension = [
  lineNumbers(),
  highlightActiveLineGutter(),
  highlightActiveLine(),
  highlightSpecialChars(),
  highlightSelectionMatches(),
  drawSelection(),
  history(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  autocompletion(),
  syntaxHighlighting(COLOURS),
  keymap.of([
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...searchKeymap,
    ...historyKeymap,
    indentWithTab,
  ]),
  THEME,
];

function languageOf(name: string): Extension {
  if (/\.m?js$/.test(name)) return javascript();
  return name.endsWith(".json") ? json() : EditorView.lineWrapping;
}

/** Shows one file at a time, and remembers each one's selection and undo history. */
export class Editor {
  readonly #view: EditorView;
  readonly #onChange: (name: string, text: string) => void;
  readonly #states = new Map<string, EditorState>();
  #name: string | undefined;

  constructor(host: HTMLElement, onChange: (name: string, text: string) => void) {
    // In a shadow root CodeMirror needs no <style> element, which the page's policy would refuse.
    this.#view = new EditorView({ parent: host.attachShadow({ mode: "open" }) });
    this.#onChange = onChange;
  }

  show(name: string, text: string): void {
    if (this.#name !== undefined) this.#states.set(this.#name, this.#view.state);
    this.#name = name;
    const known = this.#states.get(name);
    const state = known?.sliceDoc() === text ? known : this.#newState(name, text);
    if (state !== this.#view.state) this.#view.setState(state);
  }

  destroy(): void {
    this.#view.destroy();
  }

  #newState(name: string, text: string): EditorState {
    // A file keeps its line ends. What is pasted is given the same.
    const lineEnd = /\r\n/.test(text) && !/(?<!\r)\n/.test(text) ? "\r\n" : "\n";
    return EditorState.create({
      doc: text,
      extensions: [
        BASICS,
        languageOf(name),
        EditorState.lineSeparator.of(lineEnd),
        EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?|\n/g, lineEnd)),
        EditorView.contentAttributes.of({ "aria-label": name, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) this.#onChange(name, state.sliceDoc());
        }),
      ],
    });
  }
}
