// Replaces each fact about a derived value with the facts that the value follows from. Two pull requests that affect
// one derived value would otherwise show two results, and their merge a third that nobody reviewed.

import { jsonEqual } from '../../base/json.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import { isImageOf } from '../../desired/source/images.ts';
import { formatPath, valueAt } from '../../objects/field-path.ts';
import { type KubeObject, type ObjectId, objectId, refOf } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import type { RevisionContent } from '../../state/records.ts';
import type { Change, Fact } from '../change.ts';
import { differenceFacts, sourceFacts } from '../changes/source-facts.ts';
import type { FactSubject } from './change-view.ts';
import {
  hashedObjects,
  isConfig,
  namesIn,
  pathWithoutHashes,
  withoutHash,
  withoutHashes,
} from './generated-objects.ts';
import { reviewedForm } from './revision-facts.ts';

/** Facts about one object, and the id under which they are fingerprinted. */
export interface ObjectFacts extends FactSubject {
  reviewId: string;
}

/** An earlier revision, and how its generated objects relate to those of the render. */
export interface Baseline {
  desired: DesiredManifest;
  revision?: RevisionContent;
  /** Finds the render's entry for a change's `source`. */
  rendered: Map<KubeObject | undefined, RenderedObject>;
  /** By id without the hash. Either side may be absent. */
  generated: Map<ObjectId, { before?: KubeObject; after?: KubeObject }>;
  /** Ids without the hash whose objects are reviewed under their whole name. */
  literal: Set<ObjectId>;
  namesBefore: Set<string>;
  namesAfter: Set<string>;
  /** The names of the ConfigMaps and Secrets that have facts of their own. */
  changedConfigs: Set<string>;
}

/** Takes the place of an object's id in the fact that an image gets a new tag. */
export const IMAGES = 'images';

const CHECKSUM_KEY = /checksum|hash|sha\d/i;
const CHECKSUM_VALUE = /^(?:sha\d+[:-])?[\da-f]{7,}\s*$/;

function isOnlyRenamed(before: KubeObject, after: KubeObject): boolean {
  const facts = differenceFacts(before, after);
  return facts.length === 1 && formatPath(facts[0]?.path ?? []) === 'metadata.name';
}

export function baselineOf(
  desired: DesiredManifest,
  revision: RevisionContent | undefined,
  changes: Change[],
): Baseline {
  const [was, is] = [revision, desired.content].map((each) => hashedObjects(each?.objects.map(reviewedForm) ?? []));
  const generated: Baseline['generated'] = new Map();
  const literal = new Set<ObjectId>();
  for (const id of new Set([...(was?.keys() ?? []), ...(is?.keys() ?? [])])) {
    const [[before, ...moreBefore] = [], [after, ...moreAfter] = []] = [was?.get(id), is?.get(id)];
    // A suffix that changes while the data stays is not derived from the data.
    if (moreBefore.length + moreAfter.length > 0 || (before && after && isOnlyRenamed(before, after))) literal.add(id);
    else generated.set(id, { before, after });
  }
  const namesOn = (side: 'before' | 'after'): Set<string> =>
    new Set([...generated.values()].flatMap((pair) => pair[side]?.metadata.name ?? []));
  const configs = changes.filter(({ ref, facts }) => isConfig(ref) && facts.length > 0);
  const changedConfigs = new Set(configs.map(({ ref }) => ref.name));
  const [namesBefore, namesAfter] = [namesOn('before'), namesOn('after')];
  const rendered = new Map(desired.content.objects.map((each) => [each.object, each]));
  return { desired, revision, rendered, generated, literal, namesBefore, namesAfter, changedConfigs };
}

/** Every new version of a generated object has this fact. It also covers the deletion of older versions. */
function newVersionFact({ metadata }: KubeObject): Fact {
  return { kind: 'sets', path: ['metadata', 'name'], value: withoutHash(metadata.name) };
}

/** How a generated object differs from its earlier version. */
function versionFacts(before: KubeObject | undefined, after: KubeObject, baseline: Baseline): ObjectFacts {
  const renamed = before && { ...before, metadata: { ...before.metadata, name: after.metadata.name } };
  const facts = sourceFacts(renamed, after, baseline.desired).filter(
    ({ path }) => formatPath(path) !== 'metadata.name',
  );
  const id = objectId(after);
  const subject = { id, ref: refOf(after), source: after, previous: before };
  return { ...subject, reviewId: withoutHash(id), facts: [newVersionFact(after), ...facts] };
}

/** If a field changes only by the hashes in generated names, the changes of those objects' data. */
function causesOfReference(fact: Fact, before: KubeObject | undefined, baseline: Baseline): ObjectFacts[] {
  const { generated, namesBefore, namesAfter } = baseline;
  if (generated.size === 0 || !before) return [];
  const named = new Set(namesIn(fact.value).filter((name) => namesAfter.has(name)));
  if (named.size === 0) return [];
  const old = valueAt(withoutHashes(before, namesBefore), pathWithoutHashes(fact.path, namesAfter));
  if (!jsonEqual(old, withoutHashes(fact.value, namesAfter))) return [];
  return [...generated.values()].flatMap(({ before: from, after: to }) => {
    const isCause = from && to && named.has(to.metadata.name) && from.metadata.name !== to.metadata.name;
    return isCause ? [versionFacts(from, to, baseline)] : [];
  });
}

/** A checksum of configuration follows from that configuration, if the object names some that changes. */
function isDerivedChecksum({ path }: Fact, { source, previous }: FactSubject, { changedConfigs }: Baseline): boolean {
  const isChecksumIn = (object: KubeObject | undefined): boolean => CHECKSUM_VALUE.test(String(valueAt(object, path)));
  return (
    path.at(-2) === 'annotations' &&
    CHECKSUM_KEY.test(String(path.at(-1))) &&
    isChecksumIn(previous) &&
    isChecksumIn(source) &&
    namesIn(source?.spec).some((name) => changedConfigs.has(name))
  );
}

/**
 * A field that `--image` sets follows from two facts: that the source has this image there, and that the image gets a
 * new tag. The second is about no object, so it covers every place where the image lands.
 */
function imageFacts(fact: Fact, object: ObjectFacts, { rendered, revision }: Baseline): ObjectFacts[] | undefined {
  const override = rendered.get(object.source)?.overriddenImages?.[formatPath(fact.path)];
  if (!override) return undefined;
  const { name, sourceValue } = override;
  const earlier = revision?.images.filter((image) => image.name === name) ?? [];
  const newTag: ObjectFacts = { ...object, reviewId: IMAGES, facts: [{ kind: 'sets', path: [name] }] };
  if (isImageOf(valueAt(object.previous, fact.path), sourceValue, earlier)) return [newTag];
  const placed = { ...object, facts: [{ ...fact, value: sourceValue }] };
  return earlier.some(({ ref }) => ref === valueAt(object.source, fact.path)) ? [placed] : [placed, newTag];
}

function causesOf(fact: Fact, object: ObjectFacts, baseline: Baseline): ObjectFacts[] {
  if (fact.kind === 'sets') {
    if (isDerivedChecksum(fact, object, baseline)) return [];
    const causes = imageFacts(fact, object, baseline) ?? causesOfReference(fact, object.previous, baseline);
    if (causes.length > 0) return causes;
  }
  const names = fact.kind === 'removes' ? baseline.namesBefore : baseline.namesAfter;
  const path = pathWithoutHashes(fact.path, names);
  // A list item whose key is a generated name, as in `imagePullSecrets`, is replaced and not removed.
  const isReplaced =
    fact.kind === 'removes' &&
    formatPath(path) !== formatPath(fact.path) &&
    valueAt(withoutHashes(object.source, baseline.namesAfter), path) !== undefined;
  return isReplaced ? [] : [{ ...object, facts: [{ ...fact, path, value: withoutHashes(fact.value, names) }] }];
}

/** The facts that a reviewer must have seen for `object.facts` to hold. `object.previous` is from the baseline. */
export function underlyingFacts(object: ObjectFacts, baseline: Baseline): ObjectFacts[] {
  const { facts, source } = object;
  const id = withoutHash(object.reviewId);
  const { before, after } = baseline.generated.get(id) ?? {};
  const isGenerated = isConfig(object.ref) && !baseline.literal.has(id);
  const own = { ...object, reviewId: isGenerated ? id : object.reviewId };
  if (facts.length === 0) return [];
  if (!source) return [after ? { ...own, facts: [newVersionFact(after)] } : own];
  const isNewVersion = after && before?.metadata.name !== after.metadata.name;
  const others = isNewVersion ? facts.filter(({ kind }) => kind !== 'sets') : facts;
  const causes = others.flatMap((fact) => causesOf(fact, own, baseline));
  const isOwn = ({ reviewId }: ObjectFacts): boolean => reviewId === own.reviewId;
  return [
    ...(isNewVersion ? [versionFacts(before, after, baseline)] : []),
    { ...own, facts: causes.filter(isOwn).flatMap((each) => each.facts) },
    ...causes.filter((each) => !isOwn(each)),
  ];
}
