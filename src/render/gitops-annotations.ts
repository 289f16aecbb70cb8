// Carries out `gitopsAnnotations`. The translated annotations are written into the rendered objects, so the diff shows
// them, and a rollback, prune or destroy finds them in state whatever tazuna.yaml says by then.

import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import { isArgoHook, type Translation, translateGitOps } from '../objects/annotations/gitops-translation.ts';
import { describeObject, type KubeObject } from '../objects/object.ts';
import type { Rendered, RenderedObject } from '../objects/rendered.ts';
import { hasGeneratedName } from './output/generated-name.ts';

type Annotations = Record<string, string>;
type Output = Pick<Rendered, 'objects' | 'warnings'>;

const OPTION = '"gitopsAnnotations: true"';
const RESOURCE_POLICY = 'werf.io/resource-policy';
const HOOK_POLICY = 'helm.sh/hook-delete-policy';

/** No run deploys the object, and none deletes it. It stays in the render, or a live one would count as stale. */
const LEFT_ALONE = { 'werf.io/deploy-on': 'test', 'werf.io/ownership': 'anyone', 'helm.sh/resource-policy': 'keep' };

function annotated(object: KubeObject, annotations: Annotations): KubeObject {
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Argo CD gives such a hook a new name in each sync. Here it has one name, so the last run's hook must go first. */
function recreatedEachRun(object: KubeObject): KubeObject {
  const annotations = object.metadata.annotations ?? {};
  const policies = annotations[HOOK_POLICY];
  if (policies === undefined || policies.includes('before-hook-creation')) return object;
  return annotated(object, { ...annotations, [HOOK_POLICY]: `before-hook-creation,${policies}` });
}

function translated(object: KubeObject, { added, skippedBy }: Translation): KubeObject {
  const own = object.metadata.annotations ?? {};
  if (skippedBy) return annotated(object, { ...own, ...LEFT_ALONE });
  const entries = Object.entries(added).filter(([key]) => !(key.startsWith('werf.io/') && key in own));
  const result = entries.length > 0 ? annotated(object, { ...own, ...Object.fromEntries(entries) }) : object;
  return hasGeneratedName(object) ? recreatedEachRun(result) : result;
}

function releaseOf({ release }: RenderedObject): string {
  return release ? `${release.namespace}/${release.name}` : '';
}

function translationOf({ object }: RenderedObject, hasArgoHooks: boolean): Translation {
  const annotations = object.metadata.annotations ?? {};
  const translation = translateGitOps(object);
  if ('werf.io/deploy-on' in annotations) return { ...translation, skippedBy: undefined };
  const isDisabled = hasArgoHooks && 'helm.sh/hook' in annotations && !isArgoHook(object);
  return isDisabled ? { ...translation, skippedBy: "Argo CD's hooks, which turn off Helm's" } : translation;
}

/** One sentence for each cause, which names its objects. */
function warningsOf(causes: { cause: string; object: KubeObject }[], start: (cause: string) => string): string[] {
  return [...groupBy(causes, ({ cause }) => cause)].map(
    ([cause, same]) => `${start(cause)}: ${enumerate(same.map(({ object }) => describeObject(object)))}.`,
  );
}

function follow(objects: RenderedObject[]): Output {
  const withArgoHooks = new Set(objects.filter(({ object }) => isArgoHook(object)).map(releaseOf));
  const all = objects.map((each) => ({ each, ...translationOf(each, withArgoHooks.has(releaseOf(each))) }));
  const skipped = all.flatMap(({ each: { object }, skippedBy }) => (skippedBy ? { cause: skippedBy, object } : []));
  const ignored = all.flatMap(({ each: { object }, unsupported }) => unsupported.map((cause) => ({ cause, object })));
  // No diff would show this policy, since it stops the very write that adds it.
  const createdOnly = all.flatMap(({ each: { object }, added, skippedBy }) =>
    RESOURCE_POLICY in added && !skippedBy && !object.metadata.annotations?.[RESOURCE_POLICY]
      ? { cause: 'ssa: IfNotPresent', object }
      : [],
  );
  return {
    objects: all.map(({ each, ...translation }) => ({ ...each, object: translated(each.object, translation) })),
    warnings: [
      ...warningsOf(skipped, (cause) => `Neither deployed nor deleted, because of ${cause}`),
      ...warningsOf(createdOnly, (cause) => `Never updated, because of Flux's ${cause}`),
      ...warningsOf(ignored, (cause) => `Tazuna has no equivalent of ${cause}, so it has no effect on`),
    ],
  };
}

function ignore(objects: RenderedObject[]): Output {
  const unnamed = objects.find(({ object }) => hasGeneratedName(object))?.object;
  if (unnamed) {
    throw new TazunaError(
      'render',
      `the ${unnamed.kind} with generateName ${unnamed.metadata.generateName} has no name`,
      {
        remedy: `Give it a name in place of generateName, or set ${OPTION} on the manifest, which names such hooks.`,
      },
    );
  }
  const found = objects
    .map(({ object }) => ({ object, keys: translateGitOps(object).followed }))
    .filter(({ keys }) => keys.length > 0);
  if (found.length === 0) return { objects, warnings: [] };
  const keys = [...new Set(found.flatMap((each) => each.keys))].join(', ');
  const names = enumerate(found.map(({ object }) => describeObject(object)));
  const warning = `Flux's and Argo CD's annotations (${keys}) are not followed, so these deploy like any other object: ${names}. To follow them, set ${OPTION} on the manifest.`;
  return { objects, warnings: [warning] };
}

/** Whether the option would change how these objects are deployed. */
export function needsGitOpsAnnotations(objects: RenderedObject[]): boolean {
  return objects.some(({ object }) => hasGeneratedName(object) || translateGitOps(object).followed.length > 0);
}

export function withGitOpsAnnotations(rendered: Rendered, enabled: boolean | undefined): Rendered {
  const convert = enabled ? follow : ignore;
  const { objects, warnings } = convert(rendered.objects);
  const { again } = rendered;
  return {
    ...rendered,
    objects,
    warnings: [...rendered.warnings, ...warnings],
    ...(again && { again: async () => convert(await again()).objects }),
  };
}
