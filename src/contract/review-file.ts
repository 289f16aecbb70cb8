import { readFile } from 'node:fs/promises';
import { attempt } from 'es-toolkit';
import * as z from 'zod/mini';
import { messageOf, TazunaError } from '../base/errors.ts';
import { decodeText } from '../base/system/text.ts';
import { DOCUMENT_FORMAT } from './documents.ts';
import { fingerprintsOf, HAS_VERSION_1, type ReviewDocument, reviewOf } from './review.ts';

const header = z.object({ formatVersion: z.number(), factsVersion: z.optional(z.number()) });
const target = z.object({ id: z.string() });
const change = z.object({
  facts: z.array(z.string()),
  fingerprint: z.string(),
  outlines: z.optional(z.array(z.string())),
});
const manifest = z.object({ fingerprint: z.string(), changes: z.array(change), stored: z.optional(z.array(change)) });
const reviewFile = z.union([
  z.object({ kind: z.literal('review'), target, fingerprints: z.array(z.string()) }),
  z.object({ kind: z.literal('plan'), target, manifests: z.array(manifest) }),
]);

/** Reads what `plan --out` wrote, or the fingerprints of several such plans. */
export async function readReviewFile(path: string): Promise<ReviewDocument> {
  const refuse = (fault: string, remedy = 'Write it again with `tazuna plan --out`.'): never => {
    throw new TazunaError('usage', `the plan file ${path} ${fault}`, { remedy });
  };
  const text = decodeText(
    await readFile(path).catch((error: unknown) => refuse(`cannot be read: ${messageOf(error)}`)),
    path,
  );
  const [notJson, data] = attempt((): unknown => JSON.parse(text));
  if (notJson) refuse('is not JSON');
  const { formatVersion: format, factsVersion = 1 } = header.safeParse(data).data ?? refuse('is not a plan');
  if (format !== DOCUMENT_FORMAT)
    refuse(
      `has format ${format}, and this release reads format ${DOCUMENT_FORMAT}`,
      'Use the release that wrote it, or a newer one.',
    );
  const file = reviewFile.safeParse(data).data ?? refuse('is not a plan, or is damaged');
  const fingerprints = file.kind === 'plan' ? fingerprintsOf(file) : file.fingerprints;
  return reviewOf(file.target.id, factsVersion === 1 ? [...fingerprints, HAS_VERSION_1] : fingerprints);
}
