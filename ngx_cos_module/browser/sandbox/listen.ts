/** Listens on the window, and again whenever document.open() has taken the listeners away. */
export function listen<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
  capture = false,
): void {
  const add = (): void => addEventListener(type, listener, capture);
  add();
  new MutationObserver(add).observe(document, { childList: true });
}
