/** Loads the gadget's server.js. Undefined if it has none. */
export function importServer(): Promise<Record<string, unknown>> | undefined;

/** The text of each file that cosd sent and that has not been loaded, by name. */
export function sources(): Record<string, string>;

/** Throws what is wrong with `text` as a client.js, and runs none of it. */
export function parseClient(text: string): void;
