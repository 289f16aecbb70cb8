interface Node<T> {
  after: ReadonlySet<T>;
  before: ReadonlySet<T>;
}

/**
 * Performs each node once all its predecessors have succeeded, and resolves when nothing is running. `perform` returns
 * whether the node succeeded, and must not throw.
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
