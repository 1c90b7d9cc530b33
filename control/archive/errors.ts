/** The archive's own fault. `code` is the kernel API's. */
export class ArchiveError extends Error {
  readonly code: "invalid" | "limit";

  constructor(code: "invalid" | "limit", message: string) {
    super(message);
    this.code = code;
  }
}

export const damaged = (cause: string) =>
  new ArchiveError("invalid", `The archive is damaged: ${cause}.`);

export const tooLarge = (cause: string) =>
  new ArchiveError("limit", `The archive is too large: ${cause}.`);

export const messageOf = (error: unknown) =>
  (error instanceof Error ? error.message : String(error)).replace(/\.$/, "");
