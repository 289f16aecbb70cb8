import type { SecretRegistry } from './log.ts';

/** A run is recognised by its registry of secrets. Cached files last only as long as its scratch folder. */
type Run = { secrets: SecretRegistry; scratch: string };

/** Returns a cache that does the work for each key once in a run, so that a second render fetches nothing again. */
export function oncePerRun<T>(): (run: Run, key: string, work: () => Promise<T>) => Promise<T> {
  const runs = new WeakMap<object, Map<string, Promise<T>>>();
  return ({ secrets, scratch }, name, work) => {
    const key = `${scratch} ${name}`;
    const results = runs.get(secrets) ?? new Map<string, Promise<T>>();
    const result = results.get(key) ?? work();
    runs.set(secrets, results.set(key, result));
    return result;
  };
}
