// A project with an environment of previews, and ways to look at them.
import { stringify } from 'yaml';
import type { Loose } from '../../support/api.ts';
import type { Files, PullRequest } from '../../support/github/repository.ts';
import { configMap, namespace } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

/** All tests' repositories have one name, so each test's action has its own environment, or its sweep would be theirs. */
export const inputsOf = (sandbox: Sandbox) => ({ command: 'preview', environment: sandbox.id });
export const flagsFor = (number: number) => ['-e', 'preview', '--preview', `pr-${number}`];
export const stream = (...objects: unknown[]) => objects.map((one) => stringify(one)).join('---\n');
export const app = (...objects: unknown[]): Files => ({ 'app.yaml': stream(...objects) });
export const settings = (mode: string) => configMap('settings', { mode });

export function projectFile(sandbox: Sandbox, preview: object = {}, spec: object = {}, name = sandbox.id): Files {
  const environment = { context_matches: ['testbed'], preview };
  const environments = { preview: environment, [sandbox.id]: environment };
  const manifests = [{ name: 'app', type: 'yaml', path: 'app.yaml', yaml: { defaultNamespace: sandbox.namespace } }];
  const all = { stateNamespace: sandbox.stateNamespace, environments, manifests, ...spec };
  return {
    'tazuna.yaml': stringify({ metadata: { name }, spec: all }, { lineWidth: 0, aliasDuplicateObjects: false }),
  };
}

/** The ends of the names of the sandbox's previews, such as `pr-1`. Those that are terminating count too. */
export async function previewsOf(sandbox: Sandbox): Promise<string[]> {
  const all = await sandbox.api.list({ apiVersion: 'v1', kind: 'Namespace' });
  const names = all.map(({ metadata }) => metadata.name as string);
  const own = names.filter((name) => name.startsWith(`${sandbox.id}-`) && /-pr-\d+$/.test(name));
  return own.map((name) => name.slice(sandbox.id.length + 1)).sort();
}

export function inPreview(sandbox: Sandbox, number: number, object: Loose): Promise<Loose> {
  return sandbox.api.get({ ...object, metadata: { ...object.metadata, namespace: sandbox.unique(`pr-${number}`) } });
}

export const previewNamespace = (sandbox: Sandbox, number: number) => namespace(sandbox.unique(`pr-${number}`));

/** The one comment. */
export function previewComment({ number, comments }: PullRequest): string {
  if (comments.length !== 1) throw new Error(`#${number} has ${comments.length} comments`);
  return comments[0]?.body ?? '';
}
