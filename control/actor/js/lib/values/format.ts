/** The encoding of docs/values.md. These are stored: they never change. */
export const VERSION = 1;
export const DEPTH_MAX = 2000;

export const END = 0;
export const UNDEFINED = 1;
export const NULL = 2;
export const FALSE = 3;
export const TRUE = 4;
export const INTEGER = 5;
export const DOUBLE = 6;
export const BIGINT = 7;
export const STRING = 8;
export const REFERENCE = 9;

// From here on, a value can be referred to again.
export const OBJECT = 16;
export const ARRAY = 17;
export const SPARSE_ARRAY = 18;
export const BUFFER = 19;

// From here on, a tag is followed by parts.
export const MAP = 32;
export const SET = 33;
export const ERROR = 34;
export const DATE = 35;
export const REGEXP = 36;
export const BOXED = 37;
export const VIEW = 38;
export const RESIZABLE_BUFFER = 39;
export const DOM_EXCEPTION = 40;
export const HEADERS = 41;
export const BLOB = 42;
