// The commands that render but read no state: `build` and `graph`.

import { loadProject } from '../../config/load.ts';
import type { Manifest } from '../../config/manifest.ts';
import type { Project } from '../../config/project.ts';
import { selectManifests } from '../../config/selection.ts';
import type { OrderGraph } from '../../contract/documents.ts';
import { refuseIfAny } from '../../contract/notes.ts';
import { EMPTY_CONTENT } from '../../desired/history.ts';
import { type DesiredManifest, settingsOf } from '../../desired/manifest.ts';
import { readDesiredObjects } from '../../desired/object.ts';
import { matchImages, overrideImages } from '../../desired/source/images.ts';
import { resolveNamespaces } from '../../desired/source/scope.ts';
import type { DeployType } from '../../objects/annotations/directives.ts';
import { typesDefinedBy } from '../../objects/defined-types.ts';
import { refOf } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import type { Change } from '../../plan/change.ts';
import { orderOperations } from '../../plan/order/ordering.ts';
import { outlineOf } from '../../plan/order/outline.ts';
import { emptyPlan, type ManifestPlan } from '../../plan/plan.ts';
import { refuseCiphertext } from '../../render/ciphertext.ts';
import { type CacheMode, Renderer } from '../../render/renderer.ts';
import { withOptionalConnection } from '../session/connect.ts';
import type { RunContext } from '../session/run-context.ts';

export interface BuildRequest {
  images: ReadonlyMap<string, string>;
  cache: CacheMode;
}

interface Built {
  project: Project;
  manifests: { manifest: Manifest; objects: RenderedObject[] }[];
}

export async function build(runContext: RunContext, request: BuildRequest, isUpgrade = false): Promise<Built> {
  const { file, environment, selection, log } = runContext;
  const project = await loadProject(
    { file, environment, preview: runContext.preview, tags: selection.tags, requirePaths: true, run: runContext },
    log,
  );
  const selected = selectManifests(project, selection);
  const renders = await withOptionalConnection(runContext, { ...project, manifests: selected }, (connection) =>
    new Renderer(runContext, project, connection, request.cache).renderAll(selected, () => isUpgrade),
  );
  for (const [{ name }, rendered] of renders) refuseCiphertext(name, rendered);
  for (const [{ name }, { warnings }] of renders)
    for (const warning of warnings) log.warn(`manifest ${name}: ${warning}`);
  const images = matchImages(
    request.images,
    [...renders.values()].flatMap(({ objects }) => objects),
  );
  return {
    project,
    manifests: [...renders].map(([manifest, { objects }]) => ({
      manifest,
      objects: overrideImages(objects, images, []).objects,
    })),
  };
}

/** The order of a deploy in which every object is written. */
export async function fullOrder(
  runContext: RunContext,
  request: BuildRequest,
  deployType: DeployType,
): Promise<OrderGraph> {
  const { project, manifests } = await build(runContext, request, deployType !== 'install');
  const definedTypes = manifests.flatMap(({ objects }) => objects.flatMap(({ object }) => typesDefinedBy(object)));
  const read = manifests.map(({ manifest, objects }) => {
    const desired: DesiredManifest = {
      manifest: settingsOf(manifest),
      content: { ...EMPTY_CONTENT, objects: resolveNamespaces(manifest.name, objects, { definedTypes }).objects },
      history: { inventory: [], attempts: [], previousIsImported: false },
      kind: 'deploy',
      deployType,
      inherited: new Map(),
      imagePaths: {},
      notes: [],
    };
    return { desired, ...readDesiredObjects(desired, project.stateNamespace) };
  });
  refuseIfAny(read.flatMap(({ problems }) => problems));
  const plans = read.map(({ desired, desiredObjects, notes }): ManifestPlan => {
    const objects = desiredObjects
      .filter(({ directives }) => directives.stages[deployType].length > 0)
      .map(
        ({ id, source, directives }): Change => ({
          id,
          source,
          directives,
          ref: refOf(source),
          action: 'create',
          write: { body: source },
          preview: source,
          dryRun: 'approximate',
          passive: false,
          facts: [],
          notes: [],
        }),
      );
    return { ...emptyPlan(desired, 'deploy'), objects, notes };
  });
  const { graph, notes, problems } = orderOperations(plans, { project, tests: project.tests, wait: true });
  refuseIfAny(problems);
  const warnings = plans.flatMap((plan) => [...plan.notes, ...(notes.get(plan) ?? [])]);
  for (const { message } of warnings) runContext.log.warn(message);
  return outlineOf(graph);
}
