// `check --environments`: checks the file for each selected environment, and describes them for a rollout.
import { relative } from 'node:path';
import { isEqual } from 'es-toolkit';
import type { Problem } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import type { CheckDocument } from '../contract/documents.ts';
import { orderOf } from '../contract/environments.ts';
import type { FleetEnvironment } from '../contract/fleet.ts';
import type { StateRun } from '../tfstate/states.ts';
import { checkEnvironment, checkProject, mergeChecks, type NeedFinder } from './check.ts';
import { outlineOf } from './outline.ts';
import type { Project } from './project.ts';
import type { Selection } from './selection.ts';

interface Checked {
  environment: string;
  document: CheckDocument;
  project: Project;
}

function describeEnvironment({ environment, document, project }: Checked, selected: string[]): FleetEnvironment {
  const { context, soakMs = 0, graph = new Map() } = project.stage ?? {};
  return {
    name: environment,
    context,
    stateNamespace: project.stateNamespace,
    soakMs,
    ...orderOf(graph, selected, environment),
    manifests: document.manifests.map(({ name }) => name),
  };
}

/** What keeps environments that are each valid from running together. */
function conflictsOf(checks: Checked[]): Pick<Problem, 'message' | 'remedy'>[] {
  const namesOf = (some: Checked[]): string => some.map(({ environment }) => environment).join(', ');
  const unplaced = checks.filter(({ project }) => !project.stage?.context);
  if (checks.length > 1 && unplaced.length > 0) {
    const message = `several environments are selected, and these have no context: ${namesOf(unplaced)}`;
    return [{ message, remedy: 'Set spec.environments.NAME.context to a context of the kubeconfig.' }];
  }
  const places = groupBy(checks, ({ project }) => `${project.stateNamespace} of context "${project.stage?.context}"`);
  const conflicts = [...places]
    .filter(([, sharing]) => sharing.length > 1)
    .map(([place, sharing]) => ({
      message: `the environments ${namesOf(sharing)} would share the state in namespace ${place}`,
      remedy: 'Give each its own spec.stateNamespace, such as tazuna-{{ .Environment }}.',
    }));
  const differing = checks.filter(({ project }) => !isEqual(project.stage?.graph, checks[0]?.project.stage?.graph));
  if (differing.length === 0) return conflicts;
  const message = `the environments or their order differ between ${checks[0]?.environment} and ${namesOf(differing)}`;
  return [...conflicts, { message, remedy: 'Write their names and each "after" so that no template changes them.' }];
}

/** A file that has none of the environments is checked as it is without the flag. */
export async function checkFleet(
  file: string,
  patterns: string[],
  selection: Selection,
  policyFiles: string[] = [],
  fileNeedsOf: NeedFinder = () => ({}),
  run?: StateRun,
): Promise<CheckDocument> {
  const { declared, selected, unmatched } = await outlineOf(file, patterns, run);
  const fleet = { declared, unmatched, environments: [] };
  if (selected.length === 0) {
    // Another file of the repository may have the manifests that the selection names.
    const narrowed = declared.length > 0 ? { tags: [], only: [] } : selection;
    return { ...(await checkProject(file, undefined, narrowed, policyFiles, fileNeedsOf, run)), fleet };
  }
  const checks = [];
  for (const environment of selected)
    checks.push({
      environment,
      ...(await checkEnvironment(file, environment, selection, policyFiles, fileNeedsOf, run)),
    });
  const merged = mergeChecks(checks);
  const valid = checks.filter((check): check is Checked => check.project !== undefined);
  if (!merged.ok) return { ...merged, fleet };
  const conflicts = conflictsOf(valid).map(
    (each): Problem => ({ severity: 'error', ...each, file: relative('.', file) }),
  );
  if (conflicts.length > 0) return { ...merged, ok: false, problems: [...merged.problems, ...conflicts], fleet };
  return { ...merged, fleet: { ...fleet, environments: valid.map((check) => describeEnvironment(check, selected)) } };
}
