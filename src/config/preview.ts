/** One pull request's copy of the project. It lives in one namespace, with its state. */
export interface Preview {
  /** Such as `pr-12`. */
  name: string;
  namespace: string;
  /** The label that a pull request needs. Absent if every pull request gets a preview. */
  label?: string;
  url?: string;
  ttlMs?: number;
  max?: number;
}

export const PREVIEW_NAME = /^pr-[1-9]\d{0,8}$/;

/** Stands for any pull request, where a file is only checked. */
export const SAMPLE_PREVIEW = 'pr-1';

export function previewNamespace(project: string, preview: string): string {
  return `${project}-${preview}`;
}
