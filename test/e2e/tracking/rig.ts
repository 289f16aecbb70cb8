import { createTracker } from '../../../src/apply/tracking/tracker.ts';
import { WaitError } from '../../../src/apply/tracking/wait-error.ts';
import { connect } from '../../../src/kube/connect.ts';
import { resolveContext } from '../../../src/kube/kubeconfig.ts';
import { parseAnnotations } from '../../../src/model/annotations.ts';
import { refOf } from '../../../src/model/object.ts';
import type { Loose } from '../../support/api.ts';
import { test as base } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import type { Sandbox } from '../../support/sandbox.ts';

/** A tracker on the real cluster, in this process, with a log that remembers. */
async function createRig(sandbox: Sandbox, kubeconfig: string) {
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
  const signal = new AbortController().signal;
  const context = await resolveContext({ kubeconfig, env: {} });
  const cluster = await connect(context, { concurrency: 8, signal, log, secrets: { add() {} } });
  const tracker = createTracker(cluster, log);
  const ready = (object: Loose, options: object = {}) => {
    const { tracking } = parseAnnotations(object, object.metadata.annotations).directives;
    return tracker.ready(refOf(sandbox.placed(object)), { tracking, timeoutMs: 90_000, signal, ...options });
  };
  return {
    ...{ cluster, tracker, log, signal, lines, waits, ready },
    /** Applies the object and waits for it. */
    deploy: async (object: Loose, options: object = {}) =>
      ready(object, { written: await sandbox.api.apply(sandbox.placed(object)), ...options }),
    waitsFor: (reason: RegExp) => eventually(`a wait for ${reason}`, () => reasons.some((seen) => reason.test(seen))),
  };
}

type Rig = Awaited<ReturnType<typeof createRig>>;

export const test = base.extend<{ rigFor: (kubeconfig: string) => Promise<Rig>; rig: Rig }>({
  rigFor: async ({ sandbox }, use) => {
    const rigs: Rig[] = [];
    await use(async (kubeconfig) => {
      const rig = await createRig(sandbox, kubeconfig);
      rigs.push(rig);
      return rig;
    });
    for (const { tracker, cluster } of rigs) {
      tracker.close();
      cluster.close();
    }
  },
  rig: async ({ sandbox, rigFor }, use) => use(await rigFor(sandbox.kubeconfig)),
});

export async function failureOf(wait: Promise<void>): Promise<WaitError> {
  try {
    await wait;
  } catch (thrown) {
    if (thrown instanceof WaitError) return thrown;
    throw thrown;
  }
  throw new Error('The wait succeeded');
}
