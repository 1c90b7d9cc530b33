/** The transform streams that the platform provides. */
import { TextDecoder, type TextDecoderOptions } from "lib:text";
import { encodeUtf8 } from "native:bytes";
import * as zlib from "native:zlib";
import { TransformStream } from "web-streams-polyfill";
import { type Bytes, toText } from "../web/idl.ts";
import { type ByteFilter, BytePipe, Pair } from "./pipe.ts";

const WINDOW_BITS = new Map([
  ["deflate", 15],
  ["deflate-raw", -15],
  ["gzip", 31],
]);

/** On workerd one may write everything to a compression stream first, and read afterwards. */
const COMPRESSION_BACKLOG = 4 * 1024 * 1024;

function zlibFilter(compress: boolean, format: unknown): ByteFilter {
  const bits = WINDOW_BITS.get(toText(format));
  if (!bits)
    throw new TypeError("The compression format must be 'deflate', 'deflate-raw' or 'gzip'.");
  const codec = zlib.open(compress, bits);
  let ended = false;
  return {
    backlog: COMPRESSION_BACKLOG,
    step(input, last) {
      if (ended && input.length) throw new TypeError("Trailing bytes after end of compressed data");
      if (ended) return { used: 0, output: input };
      const step = zlib.step(codec, input, last);
      ended = step.ended;
      if (last && !ended && step.output.length === 0) {
        throw new TypeError("The compressed data is incomplete.");
      }
      return step;
    },
  };
}

export class CompressionStream extends Pair<unknown, Bytes> {
  constructor(format: unknown) {
    super(new BytePipe(zlibFilter(true, format)));
  }
}

export class DecompressionStream extends Pair<unknown, Bytes> {
  constructor(format: unknown) {
    super(new BytePipe(zlibFilter(false, format)));
  }
}

const IDENTITY: ByteFilter = {
  backlog: 0,
  step: (input) => ({ used: input.length, output: input }),
};

export class IdentityTransformStream extends Pair<unknown, Bytes> {
  constructor() {
    super(new BytePipe(IDENTITY));
  }
}

export class FixedLengthStream extends Pair<unknown, Bytes> {
  constructor(length: unknown) {
    let left = Number(length);
    if (!Number.isSafeInteger(left) || left < 0) {
      throw new TypeError("A FixedLengthStream's length must be a whole number.");
    }
    const admit = (size: number | undefined): void => {
      left -= size ?? 0;
      if (left < 0) {
        throw new TypeError("Attempt to write too many bytes through a FixedLengthStream.");
      }
      if (size === undefined && left > 0) {
        throw new TypeError("FixedLengthStream did not see all expected bytes before close().");
      }
    };
    super(new BytePipe({ ...IDENTITY, admit }));
  }
}

Object.setPrototypeOf(FixedLengthStream.prototype, IdentityTransformStream.prototype);

export class TextEncoderStream extends TransformStream<unknown, Bytes> {
  constructor() {
    let half = ""; // of a surrogate pair
    super({
      transform(chunk, controller) {
        const text = half + toText(chunk);
        half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
        const whole = half ? text.slice(0, -1) : text;
        if (whole) controller.enqueue(encodeUtf8(whole));
      },
      flush(controller) {
        if (half) controller.enqueue(encodeUtf8(half));
      },
    });
  }

  get encoding(): string {
    return "utf-8";
  }
}

export class TextDecoderStream extends TransformStream<unknown, string> {
  readonly #decoder: TextDecoder;

  constructor(label?: unknown, options?: TextDecoderOptions) {
    const decoder = new TextDecoder(label, options);
    super({
      transform(chunk, controller) {
        const text = decoder.decode(chunk ?? null, { stream: true });
        if (text) controller.enqueue(text);
      },
      flush(controller) {
        const text = decoder.decode();
        if (text) controller.enqueue(text);
      },
    });
    this.#decoder = decoder;
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }
}
