/** Of the files that cosd sent. */
export function fileNames(): string[];

/** Undefined if there is no such file. After the `last` reading its text is freed. */
export function readFile(name: string, last: boolean): string | undefined;

/** Runs a global script, whose stack frames name `fileName`, and gives its value. */
export function evaluate(text: string, fileName: string): unknown;

/** Sends COMPILED (docs/protocol.md) at once. */
export function sendCompiled(text: string): void;
