// What a preview's namespace says about itself. It is enough to find, judge and remove the preview without any file.
import * as z from 'zod/mini';
import { TazunaError } from '../base/errors.ts';
import { parseJsonMap, stringifyJson } from '../base/json.ts';
import { ANNOTATION_PREFIX, type KubeObject } from '../objects/object.ts';

/** The label holds the preview's name, and the annotation its record. */
export const PREVIEW_KEY = `${ANNOTATION_PREFIX}preview`;
export const POD_SECURITY = 'pod-security.kubernetes.io/enforce';
export const SAFE_LEVELS = ['baseline', 'restricted'];

const FORMAT = 1;
const text = z.optional(z.string());

const recordSchema = z.object({
  name: z.string(),
  project: z.string(),
  environment: z.string(),
  /** `owner/name`, and GitHub's ID, which survives a rename. Absent for a checkout without a remote. */
  repository: text,
  repositoryId: text,
  /** The root file's path in the repository. */
  file: z.string(),
  guard: z.object({ patterns: z.array(z.string()), mode: z.enum(['or', 'and']), clusterUids: z.array(z.string()) }),
  label: text,
  url: text,
  ttlMs: z.optional(z.number()),
  /** Of the last deploy that began. Absent until the first has found room under `max`, and has access. */
  commit: text,
  deployedAt: text,
});

export type PreviewRecord = z.infer<typeof recordSchema>;

export function recordAnnotation(record: PreviewRecord): Record<string, string> {
  return { [PREVIEW_KEY]: stringifyJson({ format: FORMAT, ...record }) };
}

/**
 * Undefined for a namespace that no preview made. Marks that were copied to another name do not count.
 * Also undefined unless `concernsUs`, so that another repository's newer format is no error here.
 */
export function previewRecordOf(
  { metadata }: KubeObject,
  concernsUs: (record: PreviewRecord) => boolean = (): boolean => true,
): PreviewRecord | undefined {
  const stored = parseJsonMap(metadata.annotations?.[PREVIEW_KEY] ?? '');
  const record = recordSchema.safeParse(stored).data;
  const isMarked = record && metadata.labels?.[PREVIEW_KEY] === record.name;
  if (!isMarked || metadata.name !== `${record.project}-${record.name}` || !concernsUs(record)) return undefined;
  if (stored?.format === FORMAT) return record;
  throw new TazunaError('state', `The preview in namespace ${metadata.name} was recorded by a newer tazuna.`, {
    remedy: `Upgrade: this version reads format ${FORMAT}.`,
  });
}
