import { TazunaError } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import { type CheckDocument, DOCUMENT_FORMAT } from '../contract/documents.ts';
import type { StateRun } from '../tfstate/states.ts';
import { declaredEnvironments, inspectProject } from './load.ts';
import type { Manifest, Source } from './manifest.ts';
import { typeInfoOf } from './manifest-types.ts';
import type { Project } from './project.ts';
import { type Selection, selectManifests } from './selection.ts';

/** Whether a source runs kustomize, and whether `any` will do, including the copy inside kubectl. */
export type KustomizeNeed = 'any' | 'standalone' | undefined;

/** The programs that a source needs because of what its files hold. */
export interface FileNeeds {
  kustomize?: KustomizeNeed;
  sops?: boolean;
}

export type NeedFinder = (source: Source) => FileNeeds;

/** Checks the whole project by the strictest rules. `selection` only narrows the manifests and tools listed. */
export async function checkEnvironment(
  file: string,
  environment: string | undefined,
  selection: Selection,
  policyFiles: string[],
  fileNeedsOf: NeedFinder,
  run?: StateRun,
): Promise<{ document: CheckDocument; project?: Project }> {
  const strictest = { requireEnvironment: true, requirePaths: true, strictNames: true };
  const { project, problems } = await inspectProject({
    file,
    environment,
    tags: selection.tags,
    policyFiles,
    run,
    allowUnread: true,
    ...strictest,
  });
  let selected: Manifest[] = [];
  try {
    if (project) selected = selectManifests(project, selection);
  } catch (thrown) {
    if (!(thrown instanceof TazunaError)) throw thrown;
    problems.push({ severity: 'error', message: thrown.message, remedy: thrown.remedy });
  }
  const providers = project?.providers ?? [];
  const tools = await Promise.all(selected.map(({ source }) => typeInfoOf(source).tools(source, providers)));
  const needs = selected.map(({ source }) => fileNeedsOf(source));
  tools.push((['kustomize', 'sops'] as const).filter((tool) => needs.some((need) => need[tool])));
  const after = project?.stage?.graph.get(environment ?? '') ?? [];
  const document: CheckDocument = {
    formatVersion: DOCUMENT_FORMAT,
    kind: 'check',
    ok: problems.every(({ severity }) => severity !== 'error'),
    problems,
    manifests: selected.map(({ name, source, tags }) => ({ name, type: source.type, tags })),
    tools: [...new Set(tools.flat())].sort(),
    ...(needs.some(({ kustomize }) => kustomize === 'standalone') && { standaloneKustomize: true }),
    ...(after.length > 0 && { after: [...after] }),
  };
  return { document, project };
}

function unique<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** One document for several environments. A problem that not all of them have says which do. */
export function mergeChecks(checks: { environment: string; document: CheckDocument }[]): CheckDocument {
  const documents = checks.map(({ document }) => document);
  const found = checks.flatMap(({ environment, document }) =>
    document.problems.map((problem) => ({ environment, problem })),
  );
  const problems = [...groupBy(found, ({ problem }) => JSON.stringify(problem)).values()].flatMap((alike) => {
    const where = alike.length < checks.length ? ` (in ${alike.map(({ environment }) => environment).join(', ')})` : '';
    return alike.slice(0, 1).map(({ problem }) => ({ ...problem, message: problem.message + where }));
  });
  return {
    formatVersion: DOCUMENT_FORMAT,
    kind: 'check',
    ok: documents.every(({ ok }) => ok),
    problems,
    manifests: unique(
      documents.flatMap(({ manifests }) => manifests),
      ({ name }) => name,
    ),
    tools: [...new Set(documents.flatMap(({ tools }) => tools))].sort(),
    ...(documents.some((each) => each.standaloneKustomize) && { standaloneKustomize: true }),
  };
}

/**
 * Checks the file for `environment`. Without one, a file that has problems as it stands is checked for each environment
 * that it declares, because a path such as `clusters/{{ .Environment }}/apps` exists only once one is chosen.
 */
export async function checkProject(
  file: string,
  environment: string | undefined,
  selection: Selection,
  policyFiles: string[] = [],
  fileNeedsOf: NeedFinder = () => ({}),
  run?: StateRun,
): Promise<CheckDocument> {
  const { document: asGiven } = await checkEnvironment(file, environment, selection, policyFiles, fileNeedsOf, run);
  if (environment || asGiven.problems.length === 0) return asGiven;
  const checks = [];
  for (const name of await declaredEnvironments(file).catch(() => [])) {
    checks.push({
      environment: name,
      ...(await checkEnvironment(file, name, selection, policyFiles, fileNeedsOf, run)),
    });
  }
  const each = mergeChecks(checks);
  // A file that passes without an environment keeps passing, even if one of its environments does not.
  return checks.length === 0 || (asGiven.ok && !each.ok) ? asGiven : each;
}
