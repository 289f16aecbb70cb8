import { dirname, relative, resolve } from 'node:path';
import parse from 'semver/functions/parse.js';
import { describePosition, type Problem, TazunaError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { VERSION } from '../base/version.ts';
import type { StateRun } from '../tfstate/states.ts';
import { type ProjectFiles, readProjectFiles } from './files.ts';
import { SAMPLE_PREVIEW } from './preview.ts';
import type { Project } from './project.ts';
import { Findings, invalidFileError } from './reader/findings.ts';
import { resolveTests } from './resolve/cluster-tests.ts';
import { checkDependencies } from './resolve/dependencies.ts';
import { resolveFreezes } from './resolve/freezes.ts';
import { resolveGuard } from './resolve/guard.ts';
import { resolveHealthChecks } from './resolve/health-checks.ts';
import { resolveManifests } from './resolve/manifest.ts';
import { nameEntries } from './resolve/names.ts';
import { rootFileAdvice, statOf } from './resolve/paths.ts';
import { resolvePolicies } from './resolve/policies.ts';
import { asPreview, resolvePreview } from './resolve/preview.ts';
import { checkGenesisSecrets, resolveProviders } from './resolve/providers.ts';
import { resolveStage } from './resolve/stages.ts';
import type { SpecInput } from './schema/file.ts';
import { checkTags } from './selection.ts';

function checkMinimumVersion(spec: SpecInput, findings: Findings): void {
  const written = spec.minimumSupportedTazunaVersion?.trim();
  if (!written) return;
  const where = [spec, 'minimumSupportedTazunaVersion'] as const;
  const padded = written.replace(/^(v?\d+)(\.\d+)?(?=$|[-+])/, (_, major, minor = '.0') => `${major}${minor}.0`);
  const minimum = parse(padded);
  if (!minimum) findings.error(where, `"${written}" is not a semantic version`, `Write one such as "${VERSION}".`);
  else if (minimum.compare(VERSION) > 0) {
    findings.error(where, `the file needs tazuna ${written}, and this is ${VERSION}`, 'Use a newer version of tazuna.');
  }
}

export interface LoadOptions {
  file: string;
  environment?: string;
  /** Such as `pr-12`. Without it, `inspectProject` reads an environment of previews for a sample. */
  preview?: string;
  /** The tags that the run selects by. A tag that no manifest has gives a warning. */
  tags?: string[];
  /** Whether an environment that the file does not declare is an error. */
  requireEnvironment?: boolean;
  /** Whether a missing source path is an error. Commands that work from state, such as destroy, need no sources. */
  requirePaths?: boolean;
  /** Whether a missing, malformed or repeated name is an error even where no manifest uses `dependsOn`. */
  strictNames?: boolean;
  /** Files of further policies, relative to the working directory. */
  policyFiles?: string[];
  /** Lets the file read its Terraform states. */
  run?: StateRun;
  /** Whether a project will do that is a guess, because a value from a Terraform state could not be read. */
  allowUnread?: boolean;
}

const DEFAULT_STATE_NAMESPACE = 'tazuna';

async function resolveProject(files: ProjectFiles, options: LoadOptions, findings: Findings): Promise<Project> {
  const file = resolve(options.file);
  const { requirePaths = false } = options;
  const { spec, entries } = files;
  const environmentChoices = options.environment ? [] : Object.keys(spec.environments ?? {});
  const context = { directory: dirname(file), requirePaths, environmentChoices, findings };
  checkMinimumVersion(spec, findings);
  const strictNames = options.strictNames || entries.some((entry) => entry.dependsOn?.length);
  const named = nameEntries(entries, strictNames, findings);
  checkDependencies(named, files.complete, findings);
  const manifests = await resolveManifests(named, context, files.terraform?.unreadEntries);
  checkTags(options.tags ?? [], entries, [spec, 'manifests'], findings);
  const providers = resolveProviders(spec.providers ?? [], context);
  if (requirePaths) await checkGenesisSecrets(manifests, providers, findings);
  const preview = resolvePreview(files, options, findings);
  const project: Project = {
    file,
    directory: context.directory,
    name: files.name,
    movedFrom: files.movedFrom,
    environment: options.environment || undefined,
    stateNamespace: spec.stateNamespace ?? DEFAULT_STATE_NAMESPACE,
    guard: await resolveGuard(spec, { requireEnvironment: false, ...options }, findings),
    stage: resolveStage(spec, options.environment, findings),
    protectedKinds: spec.protectedKinds ?? [],
    healthChecks: await resolveHealthChecks(spec.healthChecks ?? [], findings),
    preflight: spec.preflight ?? 'warn',
    policies: await resolvePolicies(spec, options, findings),
    freezes: await resolveFreezes(spec, options.environment, findings),
    providers,
    tfstates: files.terraform?.states,
    manifests,
    includes: new Map(named.map(({ entry, name }) => [name, files.includes.get(entry)])),
    blankFiles: files.blankFiles,
    tests: await resolveTests(spec.tests, findings),
  };
  return preview ? asPreview(project, preview) : project;
}

interface Inspection {
  project?: Project;
  problems: Problem[];
  /** Why there is no project: it depends on a value from a Terraform state that could not be read. */
  unread?: TazunaError;
}

/** Every problem of the file and its includes, and the project if none of them is an error. */
export async function inspectProject(options: LoadOptions): Promise<Inspection> {
  const findings = new Findings();
  const file = resolve(options.file);
  if (!statOf(file)) {
    const name = relative('.', file);
    findings.error({ file: name }, `${name} does not exist`, rootFileAdvice(file));
    return { problems: findings.problems };
  }
  const files = await readProjectFiles(file, options.environment ?? '', findings, options);
  if (files?.spec.environments?.[options.environment ?? '']?.preview && options.preview === undefined)
    return inspectProject({ ...options, preview: SAMPLE_PREVIEW });
  const project = files && (await resolveProject(files, options, findings));
  const unread = options.allowUnread ? undefined : files?.terraform?.unread;
  if (unread) return { problems: findings.problems, unread };
  return { ...(findings.hasErrors ? {} : { project }), problems: findings.problems };
}

/** The names that `-e` takes. */
export async function declaredEnvironments(file: string): Promise<string[]> {
  const findings = new Findings();
  const files = await readProjectFiles(resolve(file), '', findings, { allowUnknownVars: true });
  if (!files) throw invalidFileError(file, findings.problems);
  return Object.keys(files.spec.environments ?? {});
}

/** Only a preview may use an environment of previews, and a preview no other. */
function checkPreviewChoice(project: Project, { environment, preview }: LoadOptions): void {
  if (project.preview && preview === undefined) {
    const remedy = 'Name a pull request, as in --preview pr-12. In a workflow, use command: preview.';
    throw new TazunaError('usage', `the environment "${environment}" holds only previews`, { remedy });
  }
  if (project.preview || preview === undefined) return;
  const message = environment
    ? `the environment "${environment}" has no preview block`
    : '--preview needs an environment';
  throw new TazunaError('usage', message, { remedy: 'Choose an environment that has a preview block, with -e.' });
}

/** Logs the warnings of a valid file. For an invalid one, throws with every problem. */
export async function loadProject(options: LoadOptions, log: Log): Promise<Project> {
  const { project, problems, unread } = await inspectProject(options);
  if (unread && problems.every(({ severity }) => severity !== 'error')) throw unread;
  if (!project) throw invalidFileError(options.file, problems);
  checkPreviewChoice(project, options);
  for (const problem of problems) {
    const { message, remedy } = problem;
    log.warn(`${describePosition(problem)}: ${message}${remedy ? `. ${remedy}` : ''}`);
  }
  return project;
}
