/** `crypto.DigestStream`: a WritableStream that hashes what it is given. */
import { chunkBytes, WritableStream } from "lib:streams";
import { openDigest } from "lib:subtle";
import { finishDigest, updateDigest } from "native:openssl";
import { nameClasses } from "./web/idl.ts";

export class DigestStream extends WritableStream<unknown> {
  readonly digest: Promise<ArrayBuffer>;
  readonly #progress: { bytes: number };

  constructor(algorithm: unknown) {
    const state = openDigest(algorithm);
    const { promise, resolve, reject } = Promise.withResolvers<ArrayBuffer>();
    const progress = { bytes: 0 };
    super({
      write(chunk) {
        try {
          const bytes = chunkBytes(chunk);
          updateDigest(state, bytes);
          progress.bytes += bytes.length;
        } catch (error) {
          reject(error);
          throw error;
        }
      },
      close() {
        resolve(finishDigest(state).buffer);
      },
      abort: reject,
    });
    promise.catch(() => undefined); // the writer hears of a failure too
    this.digest = promise;
    this.#progress = progress;
  }

  get bytesWritten(): bigint {
    return BigInt(this.#progress.bytes);
  }
}

nameClasses({ DigestStream });
