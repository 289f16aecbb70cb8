import { type ChangeDocument, DOCUMENT_FORMAT, type ManifestDocument, type PlanDocument } from './documents.ts';

/** What `apply --plan` reads besides a plan file: the fingerprints of any number of reviewed plans. */
export interface ReviewDocument {
  formatVersion: typeof DOCUMENT_FORMAT;
  kind: 'review';
  target: { id: string };
  /** Fingerprints of facts, objects and manifests, mixed. */
  fingerprints: string[];
}

/** Every fingerprint is this many base64url characters, so a list of them can be stored joined. */
export const FINGERPRINT_LENGTH = 12;

export function reviewOf(targetId: string, fingerprints: Iterable<string>): ReviewDocument {
  const unique = [...new Set(fingerprints)];
  return { formatVersion: DOCUMENT_FORMAT, kind: 'review', target: { id: targetId }, fingerprints: unique };
}

interface Fingerprinted {
  manifests: (Pick<ManifestDocument, 'fingerprint'> & { changes: Pick<ChangeDocument, 'facts' | 'fingerprint'>[] })[];
}

/**
 * A plan's fingerprints, one per fact. While there are more than `limit`, the largest manifests get one per object
 * instead, and then one for the whole manifest. These coarser ones match only an identical change.
 */
export function fingerprintsOf(plan: Fingerprinted, limit = Number.POSITIVE_INFINITY): string[] {
  const manifests = plan.manifests.map(({ changes, fingerprint }) => {
    const reviewed = changes.filter((change) => change.facts.length > 0);
    return {
      chosen: reviewed.flatMap((change) => change.facts),
      coarser: [reviewed.map((change) => change.fingerprint), reviewed.length > 0 ? [fingerprint] : []],
    };
  });
  let count = manifests.reduce((sum, { chosen }) => sum + chosen.length, 0);
  for (const level of [0, 1]) {
    for (const manifest of manifests.toSorted((a, b) => b.chosen.length - a.chosen.length)) {
      if (count <= limit) break;
      const coarser = manifest.coarser[level] ?? [];
      count += coarser.length - manifest.chosen.length;
      manifest.chosen = coarser;
    }
  }
  return manifests.flatMap(({ chosen }) => chosen);
}

/** The changes of a plan that the reviewed fingerprints do not cover. */
export function uncoveredChanges(
  plan: Pick<PlanDocument, 'manifests'>,
  reviewed: ReadonlySet<string>,
): { manifest: string; change: ChangeDocument }[] {
  return plan.manifests
    .filter((manifest) => !reviewed.has(manifest.fingerprint))
    .flatMap((manifest) =>
      manifest.changes
        .filter((change) => !reviewed.has(change.fingerprint) && !change.facts.every((fact) => reviewed.has(fact)))
        .map((change) => ({ manifest: manifest.name, change })),
    );
}
