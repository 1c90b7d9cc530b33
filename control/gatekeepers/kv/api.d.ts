/**
 * A namespace of JSON values, shared by the gadgets that one user binds to it.
 * A write resolves once it is queued. This gadget sees it at once; others, once it is approved.
 */
export interface KvNamespace {
  /** The value, or undefined. A key is 1 to 1,024 bytes of UTF-8. */
  get(key: string): Promise<unknown>;
  /** The value is JSON, of at most 1 MiB. */
  put(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<void>;
  /** Keys, in the order of their bytes. For the next page, pass the last one as `after`. */
  list(options?: KvListOptions): Promise<string[]>;
}

export interface KvListOptions {
  prefix?: string;
  after?: string;
  /** At most 1,000, which is the default. */
  limit?: number;
}
