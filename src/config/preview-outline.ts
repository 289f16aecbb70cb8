// What a file says about its previews, as far as it can be read. Removing a preview must not need a valid file.
import { dirname, relative, resolve } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { StateRun } from '../tfstate/states.ts';
import { readProjectFiles } from './files.ts';
import { loadProject } from './load.ts';
import { type Preview, SAMPLE_PREVIEW } from './preview.ts';
import type { Project } from './project.ts';
import { Findings } from './reader/findings.ts';
import { resolveGuard } from './resolve/guard.ts';
import { statOf } from './resolve/paths.ts';
import { resolvePreview } from './resolve/preview.ts';

type Request = StateRun & { file: string; environment?: string; preview?: string };

export interface PreviewOutline {
  /** Has no manifests, tests or checks. With a `fault`, it may lack its guard too. */
  project: Project;
  preview?: Preview;
  fault?: string;
  /** The file is readable, and the environment is not one of previews. */
  isOtherKind?: boolean;
}

export async function previewOutlineOf(run: Request): Promise<PreviewOutline> {
  const { environment = '', preview: name = SAMPLE_PREVIEW } = run;
  const file = resolve(run.file);
  const shown = relative('.', file);
  const bare: Project = {
    file,
    directory: dirname(file),
    movedFrom: [],
    environment,
    stateNamespace: '',
    guard: { patterns: [], mode: 'or', clusterUids: [] },
    protectedKinds: [],
    healthChecks: [],
    preflight: 'off',
    policies: [],
    freezes: [],
    providers: [],
    manifests: [],
    includes: new Map(),
    blankFiles: [],
    tests: [],
  };
  if (!statOf(file)) return { project: bare, fault: `${shown} does not exist` };
  const reading = new Findings();
  const files = await readProjectFiles(file, environment, reading, { allowUnknownVars: true, preview: name, run });
  const invalid = `${shown} is not valid`;
  if (!files) return { project: bare, fault: invalid };
  if (files.terraform?.unread) return { project: bare, fault: `${shown} needs a Terraform state that cannot be read` };
  const context = files.spec.environments?.[environment]?.context;
  const project = { ...bare, name: files.name, ...(context && { stage: { context, soakMs: 0, graph: new Map() } }) };
  const findings = new Findings();
  const preview = resolvePreview(files, { environment, preview: name }, findings);
  if (!preview && !reading.hasErrors)
    return { project, fault: `the environment "${environment}" has no preview block in ${shown}`, isOtherKind: true };
  const guard = await resolveGuard(files.spec, { environment }, findings);
  if (!preview || findings.hasErrors) return { project, fault: invalid };
  // The reader drops a field that it rejects, and that may have been the label or a part of the guard.
  return { project: { ...project, guard }, ...(reading.hasErrors ? { fault: invalid } : { preview }) };
}

/** The project in an environment of previews, for no pull request in particular. A file's only one need not be named. */
export async function loadPreviewProject(run: Request & { log: Log }): Promise<Project> {
  const { file, log } = run;
  const outline = run.environment
    ? undefined
    : await readProjectFiles(resolve(file), '', new Findings(), { allowUnknownVars: true });
  const names = Object.entries(outline?.spec.environments ?? {}).flatMap(([name, { preview }]) =>
    preview ? name : [],
  );
  if (names.length > 1)
    throw new TazunaError('usage', 'several environments hold previews', {
      remedy: `Choose one with -e: ${names.join(', ')}.`,
    });
  return loadProject({ file, environment: run.environment ?? names[0], preview: SAMPLE_PREVIEW, run }, log);
}
