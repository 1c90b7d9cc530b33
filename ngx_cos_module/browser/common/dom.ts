// Builds our own pages. Strings always become text nodes, never markup.

export type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(label: string, onClick: () => void): HTMLButtonElement {
  const node = element("button", { type: "button", class: "button" }, label);
  node.addEventListener("click", onClick);
  return node;
}

export function linkButton(label: string, href: string): HTMLAnchorElement {
  return element("a", { class: "button", href }, label);
}

export interface Panel {
  title: string;
  text: string;
  /** A shell command that helps. */
  command?: string;
  actions?: HTMLElement[];
}

/** Loading the page anew takes the user through the login proxy, and back here. */
export const signInAgain = (): Panel => ({
  title: "Signed out",
  text: "Your sign-in has expired, or is missing.",
  actions: [button("Sign in again", () => location.reload())],
});

/** A message that takes the place of a page's content. */
export function panel({ title, text, command, actions = [] }: Panel): HTMLElement {
  const node = element(
    "section",
    { class: "panel" },
    element("h1", {}, title),
    element("p", {}, text),
  );
  if (command) node.append(element("pre", {}, element("code", {}, command)));
  if (actions.length > 0) node.append(element("div", { class: "actions" }, ...actions));
  return node;
}
