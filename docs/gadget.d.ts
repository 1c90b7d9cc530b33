/**
 * All that a gadget's server.js can use, beyond the language and Intl. See gadgets.md.
 *
 * Check a gadget against it with `tsc --noEmit --allowJs --checkJs --lib esnext gadget.d.ts server.js`.
 * The globals that exist only to explain why they fail, such as `fetch`, are left out.
 */

declare module "cloudflare:workers" {
  /** By name: a stub for each binding. */
  // biome-ignore lint/suspicious/noExplicitAny: a binding's methods are its gatekeeper's
  type Bindings = Record<string, any>;

  export class DurableObject<Env = Bindings> {
    constructor(ctx: DurableObjectState, env: Env);
    protected ctx: DurableObjectState;
    protected env: Env;
    alarm?(info: { retryCount: number; isRetry: boolean; scheduledTime: number }): unknown;
  }
  /** The base of ExportHandler. */
  export class WorkerEntrypoint<Env = Bindings> {
    constructor(ctx: ExecutionContext, env: Env);
    protected ctx: ExecutionContext;
    protected env: Env;
  }
  /** Instances are passed by reference; callers reach their class's methods and getters. */
  export class RpcTarget {}
  export const RpcStub: new <T extends object>(target: T) => Stub<T>;
  export const RpcPromise: new <T>(value: T | PromiseLike<T>) => Pipelined<T>;
  export const env: Bindings;
  export const restore: unique symbol;
  export function waitUntil(promise: unknown): void;
}

// ---- RPC ----

interface StubMethods<T> extends Disposable {
  dup(): Stub<T>;
  onRpcBroken(callback: (error: unknown) => void): void;
}
type Remote<T> = (T extends (...args: infer A) => infer R
  ? (...args: A) => Pipelined<Awaited<R>>
  : unknown) & { [K in Exclude<keyof T, symbol>]: Pipelined<T[K]> };
type Stub<T> = StubMethods<T> & Remote<T>;
type Pipelined<T> = Pick<Promise<T>, "then" | "catch" | "finally"> & {
  map<R>(callback: (element: Pipelined<T extends (infer E)[] ? E : T>) => R): Promise<unknown>;
} & Stub<T>;

interface ExportFormat {
  id: string;
  label: string;
  mode: "server" | "browser";
  contentType: string;
  fileExtension: string;
}

// ---- ctx ----

interface ExecutionContext {
  readonly props: object;
  waitUntil(promise: unknown): void;
  /** Always throws. */
  restore(params: unknown): never;
}

interface DurableObjectState extends ExecutionContext {
  readonly id: { equals(other: unknown): boolean; toString(): string };
  readonly storage: DurableObjectStorage;
  blockConcurrencyWhile<T>(callback: () => T | PromiseLike<T>): Promise<T>;
  abort(reason?: string): never;
  getWebSockets(): never[];
}

interface ListOptions {
  start?: string;
  startAfter?: string;
  end?: string;
  prefix?: string;
  reverse?: boolean;
  limit?: number;
}

// biome-ignore lint/suspicious/noExplicitAny: what was stored is the gadget's to know
type Stored = any;

interface StorageOperations {
  get<T = Stored>(key: string): Promise<T | undefined>;
  get<T = Stored>(keys: string[]): Promise<Map<string, T>>;
  put(key: string, value: unknown): Promise<void>;
  put(entries: Record<string, unknown>): Promise<void>;
  delete(key: string): Promise<boolean>;
  delete(keys: string[]): Promise<number>;
  list<T = Stored>(options?: ListOptions): Promise<Map<string, T>>;
  getAlarm(): Promise<number | null>;
  setAlarm(time: number | Date): Promise<void>;
  deleteAlarm(): Promise<void>;
}

interface DurableObjectStorage extends StorageOperations {
  deleteAll(): Promise<void>;
  sync(): Promise<void>;
  transaction<T>(
    callback: (txn: StorageOperations & { rollback(): void }) => Promise<T>,
  ): Promise<T>;
  transactionSync<T>(callback: () => T): T;
  readonly kv: {
    get<T = Stored>(key: string): T | undefined;
    put(key: string, value: unknown): void;
    delete(key: string): boolean;
    list<T = Stored>(options?: ListOptions): Iterable<[string, T]>;
  };
  readonly sql: {
    exec<Row = Record<string, SqlValue>>(text: string, ...bindings: unknown[]): SqlCursor<Row>;
    readonly databaseSize: number;
  };
}

type SqlValue = string | number | ArrayBuffer | null;

interface SqlCursor<Row> extends IterableIterator<Row> {
  toArray(): Row[];
  one(): Row;
  raw(): IterableIterator<SqlValue[]> & { toArray(): SqlValue[][] };
  readonly columnNames: string[];
  readonly rowsRead: number;
  readonly rowsWritten: number;
}

// ---- Timers, logging and the runtime ----

declare function setTimeout<A extends unknown[]>(
  callback: (...args: A) => void,
  ms?: number,
  ...args: A
): number;
declare function setInterval<A extends unknown[]>(
  callback: (...args: A) => void,
  ms?: number,
  ...args: A
): number;
declare function clearTimeout(id: number | undefined): void;
declare function clearInterval(id: number | undefined): void;
declare function queueMicrotask(callback: () => void): void;
declare function reportError(error: unknown): void;
declare function structuredClone<T>(value: T, options?: { transfer?: ArrayBuffer[] }): T;
declare function atob(base64: string): string;
declare function btoa(latin1: string): string;
declare const addEventListener: EventTarget["addEventListener"];
declare const removeEventListener: EventTarget["removeEventListener"];
declare const dispatchEvent: EventTarget["dispatchEvent"];

declare namespace WebAssembly {
  type Imports = Record<string, Record<string, unknown>>;
  class Module {
    constructor(bytes: ArrayBuffer | ArrayBufferView);
  }
  class Instance {
    constructor(module: Module, imports?: Imports);
    // biome-ignore lint/suspicious/noExplicitAny: they are the module's own
    readonly exports: Record<string, any>;
  }
  class Memory {
    constructor(pages: { initial: number; maximum?: number });
    readonly buffer: ArrayBuffer;
    grow(pages: number): number;
  }
  function validate(bytes: ArrayBuffer | ArrayBufferView): boolean;
  function compile(bytes: ArrayBuffer | ArrayBufferView): Promise<Module>;
  function instantiate(
    bytes: ArrayBuffer | ArrayBufferView,
    imports?: Imports,
  ): Promise<{ module: Module; instance: Instance }>;
  function instantiate(module: Module, imports?: Imports): Promise<Instance>;
}

declare const self: typeof globalThis;
declare const origin: "null";
declare const Cloudflare: { readonly compatibilityFlags: Record<string, boolean> };
declare const navigator: Navigator;
declare const performance: { readonly timeOrigin: number; now(): number };
declare const scheduler: { wait(ms: number, options?: { signal?: AbortSignal }): Promise<void> };
declare const console: Record<
  | "debug"
  | "info"
  | "log"
  | "warn"
  | "error"
  | "trace"
  | "assert"
  | "dir"
  | "table"
  | "count"
  | "countReset"
  | "group"
  | "groupCollapsed"
  | "groupEnd"
  | "time"
  | "timeLog"
  | "timeEnd",
  (...values: unknown[]) => void
>;
declare abstract class Navigator {
  readonly userAgent: string;
}
declare class DOMException extends Error {
  constructor(message?: string, name?: string);
  readonly code: number;
}

// ---- Text and URLs ----

type BufferSource = ArrayBuffer | ArrayBufferView;

declare class TextEncoder {
  readonly encoding: "utf-8";
  encode(text?: string): Uint8Array<ArrayBuffer>;
  encodeInto(text: string, into: Uint8Array): { read: number; written: number };
}
declare class TextDecoder {
  constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean });
  readonly encoding: string;
  decode(bytes?: BufferSource, options?: { stream?: boolean }): string;
}

type UrlPart =
  "protocol" | "username" | "password" | "hostname" | "port" | "pathname" | "search" | "hash";
interface URL extends Record<UrlPart | "href" | "host", string> {
  readonly origin: string;
  readonly searchParams: URLSearchParams;
  toJSON(): string;
}
declare const URL: {
  new (url: string | URL, base?: string | URL): URL;
  canParse(url: string, base?: string): boolean;
  parse(url: string, base?: string): URL | null;
};

interface NamedValues<Value> extends Iterable<[string, Value]> {
  get(name: string): Value | null;
  has(name: string): boolean;
  set(name: string, value: Value): void;
  append(name: string, value: Value): void;
  delete(name: string): void;
  entries(): IterableIterator<[string, Value]>;
  keys(): IterableIterator<string>;
  values(): IterableIterator<Value>;
  forEach(callback: (value: Value, name: string) => void): void;
}
type Pairs = Iterable<readonly [string, string]> | Record<string, string>;

interface URLSearchParams extends NamedValues<string> {
  readonly size: number;
  getAll(name: string): string[];
  sort(): void;
}
declare const URLSearchParams: new (init?: string | Pairs) => URLSearchParams;

type UrlPatternInput = string | Partial<Record<UrlPart | "baseURL", string>>;
declare class URLPattern {
  constructor(pattern?: UrlPatternInput, base?: string);
  test(input?: UrlPatternInput, base?: string): boolean;
  exec(
    input?: UrlPatternInput,
    base?: string,
  ): Record<UrlPart, { input: string; groups: Record<string, string | undefined> }> | null;
}

// ---- Blobs, requests and responses ----

declare class Blob {
  constructor(parts?: (string | BufferSource | Blob)[], options?: { type?: string });
  readonly size: number;
  readonly type: string;
  arrayBuffer(): Promise<ArrayBuffer>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  text(): Promise<string>;
  slice(start?: number, end?: number, type?: string): Blob;
  stream(): ReadableStream<Uint8Array>;
}
declare class File extends Blob {
  constructor(
    parts: (string | BufferSource | Blob)[],
    name: string,
    options?: { type?: string; lastModified?: number },
  );
  readonly name: string;
  readonly lastModified: number;
}

interface FormData extends NamedValues<string | Blob> {
  getAll(name: string): (string | File)[];
}
declare const FormData: new () => FormData;
interface Headers extends NamedValues<string> {
  getSetCookie(): string[];
}
declare const Headers: new (init?: Pairs) => Headers;

type BodyInit =
  string | BufferSource | Blob | FormData | URLSearchParams | ReadableStream<Uint8Array> | null;
declare abstract class Body {
  readonly headers: Headers;
  readonly body: ReadableStream<Uint8Array> | null;
  readonly bodyUsed: boolean;
  arrayBuffer(): Promise<ArrayBuffer>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  text(): Promise<string>;
  json<T = Stored>(): Promise<T>;
  blob(): Promise<Blob>;
  formData(): Promise<FormData>;
}
declare class Request extends Body {
  constructor(
    input: string | URL | Request,
    init?: {
      method?: string;
      headers?: Pairs;
      body?: BodyInit;
      redirect?: string;
      signal?: AbortSignal;
    },
  );
  readonly method: string;
  readonly url: string;
  readonly redirect: string;
  readonly signal: AbortSignal;
  clone(): Request;
}
type ResponseInit = { status?: number; statusText?: string; headers?: Pairs };
declare class Response extends Body {
  constructor(body?: BodyInit, init?: ResponseInit);
  static json(value: unknown, init?: ResponseInit): Response;
  static redirect(url: string, status?: number): Response;
  static error(): Response;
  readonly status: number;
  readonly statusText: string;
  readonly ok: boolean;
  readonly url: string;
  clone(): Response;
}

// ---- Events ----

type EventInit = { bubbles?: boolean; cancelable?: boolean };
declare class Event {
  constructor(type: string, init?: EventInit);
  readonly type: string;
  readonly target: EventTarget | undefined;
  readonly defaultPrevented: boolean;
  preventDefault(): void;
  stopImmediatePropagation(): void;
}
declare const CustomEvent: new <T>(
  type: string,
  init?: EventInit & { detail?: T },
) => Event & { readonly detail: T };
declare const MessageEvent: new <T>(
  type: string,
  init: { data: T },
) => Event & { readonly data: T };
declare const ErrorEvent: new (
  type: string,
  init?: { message?: string; error?: unknown },
) => Event & { readonly message: string; readonly error: unknown };
declare const CloseEvent: new (
  type: string,
  init?: { code?: number; reason?: string },
) => Event & { readonly code: number; readonly reason: string };
type EventListener = ((event: Event) => void) | { handleEvent(event: Event): void };
declare class EventTarget {
  addEventListener(
    type: string,
    listener: EventListener,
    options?: { once?: boolean; signal?: AbortSignal },
  ): void;
  removeEventListener(type: string, listener: EventListener): void;
  dispatchEvent(event: Event): boolean;
}
declare class AbortController {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}
declare abstract class AbortSignal extends EventTarget {
  static abort(reason?: unknown): AbortSignal;
  static timeout(ms: number): AbortSignal;
  static any(signals: AbortSignal[]): AbortSignal;
  readonly aborted: boolean;
  readonly reason: unknown;
  onabort: ((event: Event) => void) | null;
  throwIfAborted(): void;
}
declare class MessageChannel {
  readonly port1: MessagePort;
  readonly port2: MessagePort;
}
declare abstract class MessagePort extends EventTarget {
  onmessage: ((event: Event & { data: unknown }) => void) | null;
  postMessage(value: unknown): void;
  start(): void;
  close(): void;
}

// ---- Streams ----

type Strategy<T> = { highWaterMark?: number; size?(chunk: T): number };
type PipeOptions = Partial<Record<"preventClose" | "preventAbort" | "preventCancel", boolean>> & {
  signal?: AbortSignal;
};
type Chunk<T> = Promise<{ done: false; value: T } | { done: true; value: undefined }>;

declare class ReadableStream<T = Stored> {
  constructor(
    source?: {
      type?: "bytes";
      start?(controller: ReadableStreamDefaultController<T>): unknown;
      pull?(controller: ReadableStreamDefaultController<T>): unknown;
      cancel?(reason: unknown): unknown;
    },
    strategy?: Strategy<T>,
  );
  static from<T>(chunks: Iterable<T> | AsyncIterable<T>): ReadableStream<T>;
  readonly locked: boolean;
  cancel(reason?: unknown): Promise<void>;
  getReader(): ReadableStreamDefaultReader<T>;
  getReader(options: { mode: "byob" }): ReadableStreamBYOBReader;
  pipeTo(to: WritableStream<T>, options?: PipeOptions): Promise<void>;
  pipeThrough<U>(
    through: { writable: WritableStream<T>; readable: ReadableStream<U> },
    options?: PipeOptions,
  ): ReadableStream<U>;
  tee(): [ReadableStream<T>, ReadableStream<T>];
  [Symbol.asyncIterator](): AsyncIterableIterator<T>;
}
declare class ReadableStreamDefaultReader<T = Stored> {
  constructor(stream: ReadableStream<T>);
  readonly closed: Promise<void>;
  read(): Chunk<T>;
  cancel(reason?: unknown): Promise<void>;
  releaseLock(): void;
}
declare class ReadableStreamBYOBReader {
  constructor(stream: ReadableStream<Uint8Array>);
  readonly closed: Promise<void>;
  read<T extends ArrayBufferView>(into: T): Chunk<T>;
  cancel(reason?: unknown): Promise<void>;
  releaseLock(): void;
}
declare abstract class ReadableStreamDefaultController<T = Stored> {
  readonly desiredSize: number | null;
  enqueue(chunk: T): void;
  close(): void;
  error(reason?: unknown): void;
}
declare abstract class ReadableByteStreamController extends ReadableStreamDefaultController<ArrayBufferView> {
  readonly byobRequest: ReadableStreamBYOBRequest | null;
}
declare abstract class ReadableStreamBYOBRequest {
  readonly view: ArrayBufferView | null;
  respond(bytes: number): void;
  respondWithNewView(view: ArrayBufferView): void;
}
declare class WritableStream<T = Stored> {
  constructor(
    sink?: {
      start?(controller: WritableStreamDefaultController): unknown;
      write?(chunk: T, controller: WritableStreamDefaultController): unknown;
      close?(): unknown;
      abort?(reason: unknown): unknown;
    },
    strategy?: Strategy<T>,
  );
  readonly locked: boolean;
  getWriter(): WritableStreamDefaultWriter<T>;
  close(): Promise<void>;
  abort(reason?: unknown): Promise<void>;
}
declare class WritableStreamDefaultWriter<T = Stored> {
  constructor(stream: WritableStream<T>);
  readonly ready: Promise<void>;
  readonly closed: Promise<void>;
  readonly desiredSize: number | null;
  write(chunk: T): Promise<void>;
  close(): Promise<void>;
  abort(reason?: unknown): Promise<void>;
  releaseLock(): void;
}
declare abstract class WritableStreamDefaultController {
  error(reason?: unknown): void;
}
declare class TransformStream<In = Stored, Out = Stored> {
  constructor(
    transformer?: {
      start?(controller: TransformStreamDefaultController<Out>): unknown;
      transform?(chunk: In, controller: TransformStreamDefaultController<Out>): unknown;
      flush?(controller: TransformStreamDefaultController<Out>): unknown;
    },
    writable?: Strategy<In>,
    readable?: Strategy<Out>,
  );
  readonly writable: WritableStream<In>;
  readonly readable: ReadableStream<Out>;
}
declare abstract class TransformStreamDefaultController<T = Stored> {
  enqueue(chunk: T): void;
  error(reason?: unknown): void;
  terminate(): void;
}
type ByteTransform = TransformStream<BufferSource, Uint8Array>;
declare const IdentityTransformStream: new () => ByteTransform;
declare const FixedLengthStream: new (length: number | bigint) => ByteTransform;
declare const CompressionStream: new (format: "gzip" | "deflate" | "deflate-raw") => ByteTransform;
declare const DecompressionStream: typeof CompressionStream;
declare const TextEncoderStream: new () => TransformStream<string, Uint8Array>;
declare const TextDecoderStream: new (
  ...args: ConstructorParameters<typeof TextDecoder>
) => TransformStream<BufferSource, string>;
declare const CountQueuingStrategy: new (init: { highWaterMark: number }) => Strategy<unknown>;
declare const ByteLengthQueuingStrategy: new (init: {
  highWaterMark: number;
}) => Strategy<BufferSource>;

// ---- Cryptography ----

type HashName = "SHA-1" | "SHA-256" | "SHA-384" | "SHA-512" | "MD5";
type Hash = HashName | { name: HashName };
type Cipher =
  | { name: "AES-GCM"; iv: BufferSource; additionalData?: BufferSource; tagLength?: number }
  | { name: "AES-CBC"; iv: BufferSource }
  | { name: "AES-CTR"; counter: BufferSource; length: number }
  | { name: "RSA-OAEP"; label?: BufferSource };
type Derivation =
  | { name: "PBKDF2"; hash: Hash; salt: BufferSource; iterations: number }
  | { name: "HKDF"; hash: Hash; salt: BufferSource; info: BufferSource }
  | { name: "ECDH" | "X25519"; public: CryptoKey };
type Named<Name> = Name | { name: Name };
type Signing =
  | Named<"HMAC" | "RSASSA-PKCS1-v1_5" | "Ed25519">
  | { name: "RSA-PSS"; saltLength: number }
  | { name: "ECDSA"; hash: Hash };
type SecretName = "AES-GCM" | "AES-CBC" | "AES-CTR" | "AES-KW" | "PBKDF2" | "HKDF";
type SecretKind =
  | SecretName
  | { name: SecretName; length?: number }
  | { name: "HMAC"; hash: Hash; length?: number };
type CurveKind =
  Named<"Ed25519" | "X25519"> | { name: "ECDSA" | "ECDH"; namedCurve: "P-256" | "P-384" | "P-521" };
type RsaKind = { name: "RSASSA-PKCS1-v1_5" | "RSA-PSS" | "RSA-OAEP"; hash: Hash };
type PairKind = CurveKind | (RsaKind & { modulusLength: number; publicExponent: Uint8Array });
type KeyOptions<Kind = SecretKind | CurveKind | RsaKind> = [
  kind: Kind,
  extractable: boolean,
  usages: string[],
];
type KeyFormat = "raw" | "spki" | "pkcs8" | "jwk";
type CryptoKeyPair = { publicKey: CryptoKey; privateKey: CryptoKey };

declare const crypto: Crypto;
declare abstract class Crypto {
  readonly subtle: SubtleCrypto;
  readonly DigestStream: new (
    hash: Hash,
  ) => WritableStream<BufferSource> & { readonly digest: Promise<ArrayBuffer> };
  getRandomValues<T extends ArrayBufferView>(array: T): T;
  randomUUID(): string;
}
declare abstract class CryptoKey {
  readonly type: "secret" | "public" | "private";
  readonly extractable: boolean;
  readonly algorithm: { name: string };
  readonly usages: string[];
}
declare abstract class SubtleCrypto {
  digest(hash: Hash, data: BufferSource): Promise<ArrayBuffer>;
  sign(how: Signing, key: CryptoKey, data: BufferSource): Promise<ArrayBuffer>;
  verify(
    how: Signing,
    key: CryptoKey,
    signature: BufferSource,
    data: BufferSource,
  ): Promise<boolean>;
  encrypt(cipher: Cipher, key: CryptoKey, data: BufferSource): Promise<ArrayBuffer>;
  decrypt(cipher: Cipher, key: CryptoKey, data: BufferSource): Promise<ArrayBuffer>;
  generateKey(...options: KeyOptions<SecretKind>): Promise<CryptoKey>;
  generateKey(...options: KeyOptions<PairKind>): Promise<CryptoKeyPair>;
  importKey(format: KeyFormat, data: object, ...options: KeyOptions): Promise<CryptoKey>;
  exportKey(format: "raw" | "spki" | "pkcs8", key: CryptoKey): Promise<ArrayBuffer>;
  exportKey(format: "jwk", key: CryptoKey): Promise<object>;
  deriveBits(how: Derivation, key: CryptoKey, bits?: number | null): Promise<ArrayBuffer>;
  deriveKey(
    how: Derivation,
    key: CryptoKey,
    ...options: KeyOptions<SecretKind>
  ): Promise<CryptoKey>;
  wrapKey(
    format: KeyFormat,
    key: CryptoKey,
    wrapper: CryptoKey,
    cipher: Cipher | Named<"AES-KW">,
  ): Promise<ArrayBuffer>;
  unwrapKey(
    format: KeyFormat,
    data: BufferSource,
    wrapper: CryptoKey,
    cipher: Cipher | Named<"AES-KW">,
    ...options: KeyOptions
  ): Promise<CryptoKey>;
  timingSafeEqual(a: BufferSource, b: BufferSource): boolean;
}
