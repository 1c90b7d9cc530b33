/** Loads the gadget's server.js. Undefined if it has none. */
export function importServer(): Promise<Record<string, unknown>> | undefined;
