import { TazunaError } from '../base/errors.ts';
import { type CheckDocument, DOCUMENT_FORMAT } from '../contract/documents.ts';
import { inspectProject } from './load.ts';
import type { Manifest } from './manifest.ts';
import { typeInfoOf } from './manifest-types.ts';
import { type Selection, selectManifests } from './selection.ts';

/** Checks the whole project by the strictest rules. `selection` only narrows the manifests and tools listed. */
export async function checkProject(
  file: string,
  environment: string | undefined,
  selection: Selection,
): Promise<CheckDocument> {
  const strictest = { requireEnvironment: true, requirePaths: true, strictNames: true };
  const { project, problems } = await inspectProject({ file, environment, tags: selection.tags, ...strictest });
  let selected: Manifest[] = [];
  try {
    if (project) selected = selectManifests(project, selection);
  } catch (thrown) {
    if (!(thrown instanceof TazunaError)) throw thrown;
    problems.push({ severity: 'error', message: thrown.message, remedy: thrown.remedy });
  }
  const providers = project?.providers ?? [];
  const tools = await Promise.all(selected.map(({ source }) => typeInfoOf(source).tools(source, providers)));
  return {
    formatVersion: DOCUMENT_FORMAT,
    kind: 'check',
    ok: problems.every(({ severity }) => severity !== 'error'),
    problems,
    manifests: selected.map(({ name, source, tags }) => ({ name, type: source.type, tags })),
    tools: [...new Set(tools.flat())].sort(),
  };
}
