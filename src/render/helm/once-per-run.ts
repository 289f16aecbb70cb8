import type { RenderContext } from '../render-context.ts';

/** Remembers results for as long as a run lasts, so that a second render fetches and builds nothing again. */
export function oncePerRun<T>(): (context: RenderContext, key: string, work: () => Promise<T>) => Promise<T> {
  const runs = new WeakMap<object, Map<string, Promise<T>>>();
  return ({ secrets, scratch }, name, work) => {
    // A run has one registry of secrets. Results are files, which last only as long as their scratch folder.
    const key = `${scratch} ${name}`;
    const results = runs.get(secrets) ?? new Map<string, Promise<T>>();
    const result = results.get(key) ?? work();
    runs.set(secrets, results.set(key, result));
    return result;
  };
}
