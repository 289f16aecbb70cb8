// Finds the environments of a file before one is chosen. The file is a template, and may not run without one.
import { resolve } from 'node:path';
import { type DeclaredEnvironment, isEnvironmentName, selectEnvironments } from '../contract/environments.ts';
import type { StateRun } from '../tfstate/states.ts';
import { type ProjectFiles, readProjectFiles } from './files.ts';
import { Findings } from './reader/findings.ts';
import type { EnvironmentInput } from './schema/file.ts';
import { UNKNOWN_VAR } from './vars.ts';

/** Undefined if the file cannot be read for `environment`. */
async function environmentsAs(
  file: string,
  environment: string,
  run?: StateRun,
): Promise<[string, EnvironmentInput][] | undefined> {
  const read = (options: { run?: StateRun }): Promise<ProjectFiles | undefined> =>
    readProjectFiles(resolve(file), environment, new Findings(), { allowUnknownVars: true, ...options });
  let files = await read({});
  // A Terraform state is read only if it may decide which environments there are.
  if (files?.terraform?.unread) files = await read({ run });
  return files && Object.entries(files.spec.environments ?? {}).filter(([name]) => name !== '' && name !== UNKNOWN_VAR);
}

export interface Outline {
  declared: string[];
  selected: string[];
  unmatched: string[];
}

/** A file that cannot be read declares nothing. Loading it says why. */
export async function outlineOf(file: string, patterns: string[], run?: StateRun): Promise<Outline> {
  const found = new Map((await environmentsAs(file, '', run)) ?? (await environmentsAs(file, UNKNOWN_VAR, run)));
  for (const name of patterns.filter(isEnvironmentName)) {
    if (found.has(name)) continue;
    // The template may declare an environment only when it runs for that one.
    const own = new Map(await environmentsAs(file, name, run));
    if (own.has(name)) for (const [each, environment] of own) found.set(each, environment);
  }
  const declared: DeclaredEnvironment[] = [...found].map(([name, fields]) => ({ name, preview: 'preview' in fields }));
  return { declared: [...found.keys()], ...selectEnvironments(declared, patterns) };
}
