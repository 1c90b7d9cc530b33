/** Stops asking a service until the time that it named, since more requests can prolong a ban. */
export class RateLimit {
  readonly #service: string;
  #until = 0;

  constructor(service: string) {
    this.#service = service;
  }

  /** Throws while the limit lasts. */
  check(): void {
    if (Date.now() < this.#until) throw this.#error();
  }

  /** Gives the error to throw. `until` is in milliseconds; a minute is assumed if it is no time. */
  reached(until: number): Error {
    this.#until = new Date(until).getTime() > 0 ? until : Date.now() + 60_000;
    return this.#error();
  }

  #error(): Error {
    const retryAt = new Date(this.#until);
    const message = `${this.#service}'s rate limit has been reached. Try again after ${retryAt.toISOString()}.`;
    return Object.assign(new Error(message), { retryAt });
  }
}
