import type { Loose } from '../../support/api.ts';
import { configMap } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

export const DESTROY = ['destroy', '--force'];
export const DESTROY_ENV = { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } };

/** The engine's successful writes to the project's own objects since the last call, as `patch jobs/migrate`. */
export function writeLog(sandbox: Sandbox): () => Promise<string[]> {
  let read = 0;
  return async () => {
    const all = (await sandbox.writes()).filter(
      ({ namespace, name, status = 0 }) =>
        ![namespace, name].includes(sandbox.stateNamespace) && !name?.startsWith('sh.helm.release') && status < 300,
    );
    const fresh = all.slice(read);
    read = all.length;
    return fresh.map(({ verb, resource, name }) => `${verb} ${resource}/${name}`);
  };
}

/** Lets the containers of image `testbed/gated:<name>` go on. */
export function openGate(sandbox: Sandbox, name: string): Promise<unknown> {
  return sandbox.api.apply(sandbox.placed(configMap(name)));
}

/** The steps of a result, as `wait api: failed`. */
export function stepsOf(result: Loose): string[] {
  return result.steps.map(({ action, object, outcome }: Loose) => `${action} ${object.name}: ${outcome}`);
}

/** The changes of a plan, as `recreate migrate`, sorted. */
export function changesOf(plan: Loose): string[] {
  return plan.manifests
    .flatMap(({ changes }: Loose) => changes.map(({ action, name }: Loose) => `${action} ${name}`))
    .sort();
}
