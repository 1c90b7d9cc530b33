/**
 * The first tab of one Google Doc, as Markdown. An edit resolves once it is queued for approval,
 * and later reads show it.
 *
 * Headings, bold, italic, strikethrough, links and lists convert, and a newline within a paragraph
 * is a line break. Other Markdown goes in as plain text. What Markdown does not show here (tables,
 * images, chips, suggestions, fonts, colours) stays in the document.
 */
export interface GoogleDocSession {
  getMetadata(): Promise<DocMetadata>;
  getContent(): Promise<string>;
  /** `oldMarkdown` must be in getContent() exactly once, and may be all of it. */
  replaceText(oldMarkdown: string, newMarkdown: string): Promise<void>;
  /** Adds paragraphs at the end. */
  appendText(markdown: string): Promise<void>;
}

export interface DocMetadata {
  title: string;
  /** The Docs API does not say: this is the time of the latest queued edit, or else now. */
  lastModified: Date;
}
