import { useSyncExternalStore } from 'react';

interface Store<Value> {
  update: (change: (value: Value) => Value) => void;
  useValue: () => Value;
}

/** A value that outlives the component which sets it. */
export function createStore<Value>(initial: Value): Store<Value> {
  const listeners = new Set<() => void>();
  let value = initial;
  function subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  return {
    update(change) {
      value = change(value);
      for (const listener of listeners) listener();
    },
    useValue: () => useSyncExternalStore(subscribe, () => value),
  };
}
