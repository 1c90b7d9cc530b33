// What the module puts in its own page (ngx_http_cos_carrier.c), and what the wrapper and its frame
// say to each other.

/** `xml` is drawn as HTML, and `text` is shown. The last two have no text: a link led elsewhere. */
type Kind = "html" | "xml" | "text" | "redirect" | "outside";

export const {
  kind,
  folder = "",
  ticket = "",
  to = "",
  inline,
} = document.documentElement.dataset as {
  kind?: Kind;
  folder?: string;
  ticket?: string;
  to?: string;
  /** It is there if this wrapper has the headers that a `srcdoc` frame needs to inherit. */
  inline?: "";
};

export interface Page {
  kind: Kind;
  text: string;
  hash: string;
  /** How far down to scroll, in place of going to the fragment. */
  place?: number;
  /** For relative addresses, if the document's own is not below the marker. */
  base?: string;
}

/** It resolves in a task of its own, since a document cannot be replaced while it loads. */
export const loaded = new Promise((resolve) => addEventListener("load", () => setTimeout(resolve)));

export const carriedText = (): string => document.querySelector("plaintext")?.textContent ?? "";

/** By this name the frame knows that a wrapper is around it. */
export const FRAME_NAME = "cos-page";

export type Way = "here" | "tab" | "save";

/** The frame begins by posting its address, with a port for these. The wrapper relies on none. */
export type FromPage =
  | { type: "title" | "hash"; text: string }
  | { type: "place"; place: number }
  | { type: "link"; text: string; way: Way };

/** The page, and after that each fragment that the user puts in the address bar. */
export type ToPage = Page | string;
