import { createTracker } from '../../../src/apply/wait/tracker.ts';
import type { Cluster } from '../../../src/kube/cluster.ts';
import { parseAnnotations } from '../../../src/objects/annotations/parse.ts';
import { refOf } from '../../../src/objects/object.ts';
import type { Loose } from '../../support/api.ts';
import { eventually } from '../../support/eventually.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { test as base, never } from '../kube/client-fixture.ts';

/** A tracker on the real cluster, in this process, with a log that remembers. */
function createWaiter(sandbox: Sandbox, cluster: Cluster) {
  const lines: string[] = [];
  const reasons: string[] = [];
  const waits = new Set<string>();
  const log = {
    debugEnabled: false,
    debug() {},
    info: (line: string) => void lines.push(line),
    warn: (line: string) => void lines.push(line),
    waiting(key: string, reason: string | undefined) {
      if (reason === undefined) return void waits.delete(key);
      waits.add(key);
      reasons.push(`${key}: ${reason}`);
    },
  };
  const signal = never();
  const tracker = createTracker(cluster, log);
  const ready = (object: Loose, options: object = {}) => {
    const { tracking } = parseAnnotations(object, object.metadata.annotations).directives;
    return tracker.ready(refOf(sandbox.placed(object)), { tracking, timeoutMs: 90_000, signal, ...options });
  };
  return {
    cluster,
    tracker,
    log,
    signal,
    lines,
    waits,
    ready,
    /** Applies the object and waits for it. */
    deploy: async (object: Loose, options: object = {}) =>
      ready(object, { written: await sandbox.api.apply(sandbox.placed(object)), ...options }),
    waitsFor: (reason: RegExp) => eventually(`a wait for ${reason}`, () => reasons.some((seen) => reason.test(seen))),
  };
}

type Waiter = ReturnType<typeof createWaiter>;

export const test = base.extend<{ waiterFor: (kubeconfig: string) => Promise<Waiter>; waiter: Waiter }>({
  waiterFor: ({ sandbox, client }, use) =>
    use(async (kubeconfig) => createWaiter(sandbox, await client.open(kubeconfig))),
  waiter: async ({ sandbox, waiterFor }, use) => use(await waiterFor(sandbox.kubeconfig)),
});
