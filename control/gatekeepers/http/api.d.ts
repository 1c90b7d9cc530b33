/** One URL prefix. The user's credential for its origin, if any, is added to each request. */
export interface HttpPrefix {
  /**
   * `input` is inside the prefix: absolute, or relative to it as to a folder.
   *
   * GET and HEAD are sent at once, and follow redirects inside the prefix. Any other method is
   * queued for approval and answers 202; the gadget never sees the real answer. Until then, a GET
   * of that URL gives the body of a queued PUT, or 404 after a queued DELETE.
   */
  fetch(input: string | URL | Request, init?: HttpInit): Promise<Response>;
}

export interface HttpInit {
  method?: string;
  /** Not Host, Authorization, Cookie, or any that names another target or method. */
  headers?: HeadersInit;
  /** At most 1 MiB. To send FormData or URLSearchParams, put it in a Request. */
  body?: string | BufferSource | Blob | ReadableStream | null;
  redirect?: "follow" | "manual" | "error";
}
