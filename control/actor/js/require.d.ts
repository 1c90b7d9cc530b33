/** Loads a library when it is first needed; see engine/library.h. */
declare function require(name: string): unknown;
