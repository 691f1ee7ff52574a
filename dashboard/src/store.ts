import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside any component. `useStore` renders one again when it changes. */
export class Store<T> {
  #listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T) {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Calls the listener now, and on each change until the returned function is called. */
  watch(listener: (value: T) => void) {
    this.#listeners.add(listener);
    listener(this.value);
    return () => void this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => store.watch(setSeen), [store]);
  return store.value;
}

/** A string that this browser keeps, and shares between its tabs. */
export function remembered(name: string) {
  const key = `ianagents.${name}`;
  const store = new Store(localStorage.getItem(key));
  store.watch((value) =>
    value === null ? localStorage.removeItem(key) : localStorage.setItem(key, value),
  );
  addEventListener("storage", (event) => event.key === key && store.set(event.newValue));
  return store;
}
