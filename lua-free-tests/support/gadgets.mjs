/** The text of a server.js whose Gadget class has this body. */
export const serverOf = (body, top = "") =>
  `import { DurableObject } from "cloudflare:workers";${top}
export class Gadget extends DurableObject { ${body} }`;
