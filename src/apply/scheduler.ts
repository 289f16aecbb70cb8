export interface Node<T> {
  after: ReadonlySet<T>;
  before: ReadonlySet<T>;
}

/**
 * Performs each node as soon as all that it waits for is done, and resolves when nothing runs any more.
 * `perform` says whether the node is done, and must not throw; what waits for an undone node never starts.
 */
export function runGraph<T extends Node<T>>(nodes: T[], perform: (node: T) => Promise<boolean>): Promise<void> {
  const waiting = new Map(nodes.map((node) => [node, node.after.size]));
  const run = async (node: T): Promise<void> => {
    if (!(await perform(node))) return;
    const released = [...node.before].filter((next) => {
      const left = (waiting.get(next) ?? 0) - 1;
      waiting.set(next, left);
      return left === 0;
    });
    await runAll(released);
  };
  const runAll = async (ready: T[]): Promise<void> => void (await Promise.all(ready.map(run)));
  return runAll(nodes.filter((node) => node.after.size === 0));
}
