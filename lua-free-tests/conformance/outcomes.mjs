// Turns a call's failure into a value that a case can return.

/** The error's name and message. */
export const thrown = (promise) =>
  promise.then(
    () => "no error",
    (error) => [error.name, error.message],
  );

/** Whether it failed, where the wording may differ from workerd's. */
export const refused = (promise) =>
  promise.then(
    () => false,
    () => true,
  );
