// Short forms for running the engine as the action does, and for reading its documents.
import type { Loose } from '../../support/api.ts';
import type { Sandbox } from '../../support/sandbox.ts';

export const SYNC = ['--sync', '--prune', '--output', 'json'];

export async function plan(sandbox: Sandbox, ...flags: string[]): Promise<Loose> {
  return (await sandbox.succeed(['plan', ...SYNC, ...flags])).json;
}

export async function apply(sandbox: Sandbox, ...flags: string[]): Promise<Loose> {
  return (await sandbox.succeed(['apply', ...SYNC, ...flags])).json;
}

/** Makes the project one kustomization, `app`. */
export function source(sandbox: Sandbox, objects: unknown[], entry: object = {}): void {
  sandbox.project({ manifests: [sandbox.kustomization('app', objects, entry)] });
}

export function changesIn(document: Loose): Loose[] {
  return document.manifests.flatMap((manifest: Loose) => manifest.changes);
}

/** Such as `create ConfigMap settings`, sorted. */
export function actionsIn(document: Loose): string[] {
  return changesIn(document)
    .map(({ action, kind, name }) => `${action} ${kind} ${name}`)
    .sort();
}

export function notesIn(document: Loose): string {
  const holders = [document, ...document.manifests, ...changesIn(document)];
  return holders.flatMap(({ notes }) => notes.map((note: Loose) => note.message)).join('\n');
}

/** The added and removed lines of a diff, without their indentation. */
export function changedLines({ diff }: Loose): string[] {
  return diff
    .split('\n')
    .filter((line: string) => /^[+-]/.test(line))
    .map((line: string) => line[0] + line.slice(1).trim());
}

export async function writesOutsideState(sandbox: Sandbox): Promise<Loose[]> {
  return (await sandbox.writes()).filter(({ namespace, name }) => ![namespace, name].includes(sandbox.stateNamespace));
}
