/**
 * Gives what `for await`, or `yield*` in an async generator, should go through in place of `source`.
 * JavaScriptCore 2.50 waits for ever on a rejected promise from an iterator that has no return(),
 * such as an array's.
 */
export function closable(source: unknown): unknown {
  const iterable = source as (Partial<AsyncIterable<unknown>> & Iterable<unknown>) | undefined;
  if (iterable?.[Symbol.asyncIterator] || !iterable?.[Symbol.iterator]) return source;
  const iterator = iterable[Symbol.iterator]();
  const closing = iterator.return
    ? iterator
    : {
        next: iterator.next.bind(iterator),
        throw: iterator.throw?.bind(iterator),
        return: (value: unknown) => ({ value, done: true }),
      };
  return { [Symbol.iterator]: () => closing };
}
