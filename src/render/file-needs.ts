import type { FileNeeds } from '../config/check.ts';
import type { Source } from '../config/manifest.ts';
import { kustomizeNeedOf } from './kustomize/needed.ts';
import { needsSops } from './sops/needed.ts';

export function fileNeedsOf(source: Source): FileNeeds {
  return { kustomize: kustomizeNeedOf(source), sops: needsSops(source, process.env) };
}
