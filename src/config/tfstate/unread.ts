// Tells what is affected by the values that could not be read, from where they stand in the file.
import type { TazunaError } from '../../base/errors.ts';
import type { Place } from '../reader/source-file.ts';
import type { YamlNode } from '../reader/yaml-tree.ts';

export interface UnreadValues {
  /** Set if every command needs one, as for the guard, the state's namespace or the list of manifests. */
  project?: TazunaError;
  /** Set if every command that renders needs one. */
  deploys?: TazunaError;
  /** The entries of `spec.manifests` that cannot be rendered, by their place. */
  entries: Map<Place, TazunaError>;
}

/** The fields of a manifest that commands which work from stored state do without. */
const FOR_RENDERING = new RegExp(
  `^(${[
    'description|path|tests|substitute',
    String.raw`helm\.(values|valuesfiles|secretvaluesfiles|chart|repo|version)`,
    String.raw`oras\.(reference|target|auth|plainhttp|insecureskipverify)`,
    String.raw`(oras\.delegate\.)?(kustomize|yaml|helmfile)\.(?!wait|timeoutseconds)\w+`,
  ].join('|')})(\\.|$)`,
  'i',
);
const FOR_DEPLOYING = /^spec\.(providers|tests)(\.|$)/i;
/** A var or an anchor counts where it is used. */
const USED_ELSEWHERE = /^(spec\.(environments\..+\.)?vars\.\w+$|(spec\.)?(x-|\.))/i;

function* unreadIn(node: YamlNode, keys: string[], items: Place[]): Generator<[string[], Place[], TazunaError]> {
  if (node.kind === 'scalar' && node.place.unread) yield [keys, items, node.place.unread];
  if (node.kind === 'list') for (const item of node.items) yield* unreadIn(item, keys, [...items, item.place]);
  if (node.kind !== 'map') return;
  for (const { key, place, value } of node.entries) {
    if (place.unread) yield [[...keys, '?'], items, place.unread];
    else yield* unreadIn(value, [...keys, key], items);
  }
}

function isOfOtherEnvironment([, field = '', name]: string[], environment: string): boolean {
  return field.toLowerCase() === 'environments' && name !== undefined && name !== '?' && name !== environment;
}

/** Adds what one file's tree holds to `unread`. */
export function noteUnread(tree: YamlNode, environment: string, unread: UnreadValues): void {
  for (const [keys, [entry], error] of unreadIn(tree, [], [])) {
    const path = keys.join('.');
    if (USED_ELSEWHERE.test(path) || isOfOtherEnvironment(keys, environment)) continue;
    const isForRendering = /^spec\.manifests\./i.test(path) && FOR_RENDERING.test(keys.slice(2).join('.'));
    if (entry && isForRendering) unread.entries.set(entry, error);
    else if (FOR_DEPLOYING.test(path)) unread.deploys ??= error;
    else unread.project ??= error;
  }
}
