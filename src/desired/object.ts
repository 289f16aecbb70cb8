import type { Problem } from '../base/errors.ts';
import { hashJson } from '../base/json.ts';
import type { Note } from '../contract/documents.ts';
import { problem, warning } from '../contract/notes.ts';
import type { DeployType, Directives } from '../objects/annotations/directives.ts';
import { annotationsOf } from '../objects/annotations/gitops.ts';
import { directiveAnnotations, parseAnnotations } from '../objects/annotations/parse.ts';
import { describeObject, type KubeObject, type ObjectId, objectId, refOf } from '../objects/object.ts';
import { markAsOurs } from '../objects/ownership.ts';
import type { ReleaseName, RenderedObject } from '../objects/rendered.ts';
import type { InventoryEntry, RevisionContent } from '../state/records.ts';
import type { DesiredManifest } from './manifest.ts';

/** A rendered object, with its annotations parsed into `directives`. */
export interface DesiredObject {
  id: ObjectId;
  source: KubeObject;
  /** The source with our ownership marks. */
  body: KubeObject;
  directives: Directives;
  release?: ReleaseName;
  /** Its inventory entry before any write. */
  entry: InventoryEntry;
}

/**
 * Objects of a chart's `crds/` folder are never deleted, whatever their annotations say. A rollback does not update
 * them either, because an older schema would drop fields from every object of the kind.
 */
function effectiveAnnotations(
  { object, fromCrdsFolder }: RenderedObject,
  deployType: DeployType,
): Record<string, string> | undefined {
  const annotations = annotationsOf(object);
  if (!fromCrdsFolder) return annotations;
  const frozen = deployType === 'rollback' && { 'werf.io/resource-policy': 'skip-update' };
  return { ...annotations, 'werf.io/ownership': 'anyone', ...frozen };
}

export function readDesiredObjects(
  { manifest, content, deployType }: Pick<DesiredManifest, 'manifest' | 'content' | 'deployType'>,
  owner: string,
): { desiredObjects: DesiredObject[]; problems: Problem[]; notes: Note[] } {
  const problems: Problem[] = [];
  const notes: Note[] = [];
  const desiredObjects = content.objects.map((rendered): DesiredObject => {
    const { object: source, release, atFirstRevision } = rendered;
    const annotations = effectiveAnnotations(rendered, deployType);
    const { directives, errors, warnings } = parseAnnotations(source, annotations);
    const name = describeObject(source);
    problems.push(...errors.map((error) => problem(manifest.name, `${name}: ${error}`, 'Correct the annotation.')));
    notes.push(...warnings.map((message) => warning('annotation', `${name}: ${message}`)));
    const body = directives.ownership === 'release' ? markAsOurs(source, owner, content.chart) : source;
    const reviewedName = atFirstRevision?.metadata.name;
    const entry = {
      ...refOf(source),
      ...(reviewedName && reviewedName !== source.metadata.name && { nameAtFirstRevision: reviewedName }),
      sentHash: hashJson(body),
      annotations: directiveAnnotations(annotations),
    };
    return { id: objectId(source), source, body, directives, release, entry };
  });
  return { desiredObjects, problems, notes };
}

export function sourcesById(content: RevisionContent | undefined): Map<ObjectId, KubeObject> {
  return new Map(content?.objects.map(({ object }) => [objectId(object), object]));
}
