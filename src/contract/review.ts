import { createHash } from 'node:crypto';
import { groupBy } from '../base/group-by.ts';
import {
  type ChangeDocument,
  DOCUMENT_FORMAT,
  FACTS_VERSION,
  type Fingerprints,
  type PlanDocument,
} from './documents.ts';

/** What `apply --plan` reads besides a plan file: the fingerprints of any number of reviewed plans. */
export interface ReviewDocument {
  formatVersion: typeof DOCUMENT_FORMAT;
  kind: 'review';
  target: { id: string };
  factsVersion: typeof FACTS_VERSION;
  /** Fingerprints of facts, objects and manifests, and outlines, mixed. */
  fingerprints: string[];
}

/** Every fingerprint is this many base64url characters, so a list of them can be stored joined. */
export const FINGERPRINT_LENGTH = 12;

/** An outline is `SUBJECT:PARTS`: a fingerprint, and hashes of this length joined. */
export const OUTLINE_PART_LENGTH = 4;
/** Among fingerprints, says that some are from a review with facts of version 1, which is then judged by those. */
export const HAS_VERSION_1 = 'version-1';
/** The length of a digest before its part for the images. */
export const DIGEST_LENGTH = 20;

export function reviewOf(targetId: string, fingerprints: Iterable<string>): ReviewDocument {
  const header = { formatVersion: DOCUMENT_FORMAT, kind: 'review', factsVersion: FACTS_VERSION } as const;
  return { ...header, target: { id: targetId }, fingerprints: [...new Set(fingerprints)] };
}

/** Ends the digest of a plan that sets images. Facts leave out their tags, so the digest binds those separately. */
export function imagesDigest(images: string[] = []): string {
  return createHash('sha256').update(JSON.stringify(images)).digest('hex').slice(0, 8);
}

export function isOutline(entry: string): boolean {
  return entry.includes(':');
}

interface Fingerprinted<Change = Fingerprints> {
  manifests: { fingerprint: string; changes: Change[]; stored?: Change[] }[];
}

/** The changes that the run makes, and those that it stores for later. */
export function changesToReview<Change>({ changes, stored = [] }: Fingerprinted<Change>['manifests'][0]): Change[] {
  return [...changes, ...stored];
}

/** How many fingerprints would take the same room. */
function sizeOf(entries: string[]): number {
  return entries.reduce((sum, entry) => sum + Math.ceil(entry.length / FINGERPRINT_LENGTH), 0);
}

/**
 * A plan's fingerprints, one per fact. While there are more than `limit`, the largest manifests get one per object
 * instead, and then one for the whole manifest. These coarser ones match only an identical change.
 */
export function fingerprintsOf(plan: Fingerprinted, limit = Number.POSITIVE_INFINITY): string[] {
  const manifests = plan.manifests.map((manifest) => {
    const { fingerprint } = manifest;
    const reviewed = changesToReview(manifest).filter((change) => change.facts.length > 0);
    return {
      chosen: [...new Set(reviewed.flatMap(({ facts, outlines = [] }) => [...facts, ...outlines]))],
      coarser: [reviewed.map((change) => change.fingerprint), reviewed.length > 0 ? [fingerprint] : []],
    };
  });
  let count = manifests.reduce((sum, { chosen }) => sum + sizeOf(chosen), 0);
  for (const level of [0, 1]) {
    for (const manifest of manifests.toSorted((a, b) => b.chosen.length - a.chosen.length)) {
      if (count <= limit) break;
      const coarser = manifest.coarser[level] ?? [];
      count += coarser.length - sizeOf(manifest.chosen);
      manifest.chosen = coarser;
    }
  }
  return manifests.flatMap(({ chosen }) => chosen);
}

function subjectOf(outline: string): string {
  return outline.slice(0, outline.indexOf(':'));
}

function partsOf(outline: string): Set<string> {
  return new Set(outline.slice(outline.indexOf(':') + 1).match(new RegExp(`.{${OUTLINE_PART_LENGTH}}`, 'g')));
}

/**
 * Whether a new object lacks a part that every review of it showed. If one review lacks that part too, a pull request
 * removed it, or added it later.
 */
function lacksReviewedPart({ outlines = [] }: Fingerprints, reviewed: Map<string, string[]>): boolean {
  return outlines.some((outline) => {
    const own = partsOf(outline);
    const [first = [], ...others] = (reviewed.get(subjectOf(outline)) ?? []).map(partsOf);
    return [...first].some((part) => !own.has(part) && others.every((other) => other.has(part)));
  });
}

/** The changes of a plan that the reviewed fingerprints do not cover. */
export function uncoveredChanges(
  plan: Pick<PlanDocument, 'manifests'>,
  reviewed: ReadonlySet<string>,
): { manifest: string; change: ChangeDocument }[] {
  const outlines = groupBy([...reviewed].filter(isOutline), subjectOf);
  const hasAll = (facts: string[] | undefined): boolean => facts?.every((fact) => reviewed.has(fact)) ?? false;
  const isCoveredWhole = ({ fingerprint, version1 }: Pick<Fingerprints, 'fingerprint' | 'version1'>): boolean =>
    reviewed.has(fingerprint) ||
    (reviewed.has(HAS_VERSION_1) && !!version1 && (reviewed.has(version1.fingerprint) || hasAll(version1.facts)));
  const isCovered = (change: Fingerprints): boolean =>
    isCoveredWhole(change) || (hasAll(change.facts) && !lacksReviewedPart(change, outlines));
  return plan.manifests
    .filter((manifest) => !isCoveredWhole(manifest))
    .flatMap((manifest) =>
      changesToReview(manifest)
        .filter((change) => !isCovered(change))
        .map((change) => ({ manifest: manifest.name, change })),
    );
}
