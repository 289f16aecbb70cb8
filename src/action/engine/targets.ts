// Which targets a step's inputs select in its files, and which combinations of them are refused.
import { posix } from 'node:path';
import { enumerate } from '../../base/enumerate.ts';
import { TazunaError } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import { suggestion } from '../../base/nearest.ts';
import type { CheckDocument } from '../../contract/documents.ts';
import { comingBefore, orderOf, wavesOf } from '../../contract/environments.ts';
import type { FleetEnvironment } from '../../contract/fleet.ts';
import type { Inputs } from '../workflow/inputs.ts';
import type { OrderedTarget } from './job.ts';

/** As many as the jobs of a matrix. */
export const MOST_TARGETS = 256;

export interface FileCheck {
  file: string;
  document: CheckDocument;
}

export type TargetSelection = Pick<Inputs, 'filePatterns' | 'environments' | 'environment' | 'tags' | 'only'>;

export interface SelectedTarget extends OrderedTarget {
  /** Those names of the `only` input that it has. */
  only: string[];
  /** Absent without the `environments` input. */
  declared?: FleetEnvironment;
}

interface Candidate extends Omit<SelectedTarget, 'earlier'> {
  manifests: string[];
}

function refusal(message: string, remedy: string): TazunaError {
  return new TazunaError('usage', message, { remedy });
}

export function assertWithinLimit(count: number, what: 'files' | 'targets'): void {
  if (count <= MOST_TARGETS) return;
  throw refusal(
    `The step selects ${count} ${what}, and takes at most ${MOST_TARGETS}.`,
    'Divide them among several jobs.',
  );
}

/** The line for the log, if the target follows environments that the step does not select. */
export function leftToWorkflow(name: string, after: string[] = []): string[] {
  const line = `${name} follows ${after.join(', ')}, which this step does not select. That is left to the workflow's needs.`;
  return after.length > 0 ? [line] : [];
}

function nameOf(file: string, environment: string | undefined, { filePatterns }: TargetSelection): string {
  if (filePatterns.length === 0) return environment ?? file;
  const project = file.endsWith('/tazuna.yaml') ? posix.dirname(file) : file;
  return environment ? `${project} ${environment}` : project;
}

function candidatesOf({ file, document }: FileCheck, selection: TargetSelection): Candidate[] {
  const candidate = (environment: string | undefined, manifests: string[], declared?: FleetEnvironment): Candidate => ({
    name: nameOf(file, environment, selection),
    file,
    environment,
    after: declared?.waitsFor.map((earlier) => nameOf(file, earlier, selection)) ?? [],
    only: selection.only.filter((name) => manifests.includes(name)),
    declared,
    manifests,
  });
  if (document.fleet) return document.fleet.environments.map((each) => candidate(each.name, each.manifests, each));
  const names = document.manifests.map(({ name }) => name);
  return [candidate(selection.environment, names)];
}

/** A mistyped name or a file without environments would otherwise leave a cluster undeployed, and the step green. */
function assertEnvironmentsMatch(checks: FileCheck[], { environments }: TargetSelection): void {
  const bare = checks.filter(({ document }) => document.fleet?.declared.length === 0).map(({ file }) => file);
  if (bare.length > 0) {
    throw refusal(
      `The environments input is set, but there is no spec.environments in ${enumerate(bare)}.`,
      'Declare the environments there, or deploy that file in a step without this input.',
    );
  }
  const unmatched = environments.find((each) =>
    checks.every(({ document }) => document.fleet?.unmatched.includes(each)),
  );
  if (unmatched === undefined) return;
  const declared = [...new Set(checks.flatMap(({ document }) => document.fleet?.declared ?? []))];
  throw refusal(
    `"${unmatched}" in the environments input matches no environment.`,
    `The environments are: ${enumerate(declared, 20)}.${suggestion(unmatched.replace(/^!/, ''), declared)}`,
  );
}

function assertOnlyMatches(candidates: Candidate[], { only, tags }: TargetSelection): void {
  const known = [...new Set(candidates.flatMap(({ manifests }) => manifests))];
  const unknown = only.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw refusal(
    `No target has a manifest named "${unknown}"${tags.length > 0 ? ' with one of the tags' : ''}.`,
    `The manifests are: ${enumerate(known, 20) || 'none'}.${suggestion(unknown, known)}`,
  );
}

/** The engine checks this within a file. Without a context, two environments would both go to the current one. */
function assertPlaced(targets: Candidate[]): void {
  const unplaced = targets.filter(({ declared }) => declared && !declared.context).map(({ name }) => name);
  if (unplaced.length === 0 || new Set(targets.map(({ environment }) => environment)).size === 1) return;
  throw refusal(
    `Several environments are selected, and these have no context: ${enumerate(unplaced)}.`,
    'Set spec.environments.NAME.context to a context of the kubeconfig.',
  );
}

export interface StatePlace {
  name: string;
  /** Equal for two targets on one cluster: its UID, a hash of its address, or a context's name. */
  cluster: string;
  stateNamespace: string;
}

export function assertOwnState(places: StatePlace[]): void {
  const alike = groupBy(places, ({ cluster, stateNamespace }) => JSON.stringify([cluster, stateNamespace]));
  const sharing = [...alike.values()].find(({ length }) => length > 1);
  if (!sharing) return;
  const names = enumerate(sharing.map(({ name }) => name));
  throw refusal(
    `These targets would share the state in namespace ${sharing[0]?.stateNamespace} of one cluster: ${names}.`,
    'If they belong on different clusters, correct their contexts or the kubeconfig. Otherwise give each its own ' +
      'spec.stateNamespace, such as tazuna-{{ .Environment }}.',
  );
}

/**
 * The targets in the order of their waves. `checks` were made with `tags` but without `only`, which the engine refuses
 * in a file that lacks the name. A target in which those select nothing is left out, and order holds through it.
 */
export function selectTargets(checks: FileCheck[], selection: TargetSelection): SelectedTarget[] {
  const { tags, only } = selection;
  assertEnvironmentsMatch(checks, selection);
  const candidates = checks.flatMap((check) => candidatesOf(check, selection));
  assertOnlyMatches(candidates, selection);
  const kept = candidates.filter((each) =>
    only.length > 0 ? each.only.length > 0 : !tags.length || each.manifests.length > 0,
  );
  if (kept.length === 0) throw refusal('The inputs select no target.', 'Check the inputs environments, file and tags.');
  assertWithinLimit(kept.length, 'targets');
  assertPlaced(kept);
  assertOwnState(
    kept.flatMap(({ name, declared }) => (declared ? [{ ...declared, name, cluster: declared.context ?? '' }] : [])),
  );
  const graph = new Map(candidates.map(({ name, after }) => [name, after]));
  const names = kept.map(({ name }) => name);
  const targets = kept.map(({ manifests: _, ...each }) => {
    const before = comingBefore(graph, each.name);
    const earlier = candidates.filter(({ name }) => before.has(name));
    return { ...each, after: orderOf(graph, names, each.name).waitsFor, earlier };
  });
  return wavesOf(targets, ({ after }) => targets.filter(({ name }) => after.includes(name))).flat();
}
