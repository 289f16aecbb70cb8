import type { CheckDocument } from '../contract/documents.ts';
import type { Manifest, Provider } from './manifest.ts';
import { typeInfoOf } from './manifest-types.ts';

/** The programs that rendering these manifests runs, sorted. */
export async function neededTools(manifests: Manifest[], providers: Provider[]): Promise<CheckDocument['tools']> {
  const tools = await Promise.all(manifests.map(({ source }) => typeInfoOf(source).tools(source, providers)));
  return [...new Set(tools.flat())].sort();
}
