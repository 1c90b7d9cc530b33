// What the module puts in its own page (ngx_http_cos_carrier.c), and what the wrapper and its frame
// say to each other.

/** `xml` is drawn as HTML, and `text` is shown. The last two have no text: a link led elsewhere. */
type Kind = "html" | "xml" | "text" | "redirect" | "outside";

export const {
  kind,
  folder = "",
  ticket = "",
  to = "",
} = document.documentElement.dataset as {
  kind?: Kind;
  folder?: string;
  ticket?: string;
  to?: string;
};

export interface Page {
  kind: Kind;
  text: string;
  hash: string;
  /** How far down to scroll, in place of going to the fragment. */
  place?: number;
  /** For relative addresses, where they are to lead below the marker. */
  base?: string;
}

/** It resolves in a task of its own, since a document cannot be replaced while it loads. */
export const carriedText = (): Promise<string> =>
  new Promise((resolve) => {
    const read = (): void => resolve(document.querySelector("plaintext")?.textContent ?? "");
    addEventListener("load", () => setTimeout(read));
  });

/** By this name the frame knows that a wrapper is around it. */
export const FRAME_NAME = "cos-page";

export type Way = "here" | "tab" | "save";

/** What the wrapper answers to its frame's greeting. It comes with a port, on which the wrapper then
 * sends each fragment that the user puts in the address bar. */
export interface Start {
  script: string;
  page: Page;
}

/** What comes back on that port. The wrapper relies on none of it. */
export type FromPage =
  | { type: "title" | "hash"; text: string }
  | { type: "place"; place: number }
  | { type: "link"; text: string; way: Way };
