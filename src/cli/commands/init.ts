import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf, TazunaError } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import { oneLine } from '../../base/printable.ts';
import { repositoryRoot } from '../../base/system/repository-root.ts';
import type { FoundSource } from '../../config/init/found-source.ts';
import type { KubeContext } from '../../kube/kubeconfig/context.ts';
import { withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface InitFlags {
  force?: boolean;
  workflow?: boolean;
}

interface StarterProject {
  /** Absent when the existing file is kept. */
  text?: string;
  environments: string[];
  sources: FoundSource[];
}

const REPLACED_WARNING =
  'If the replaced file was deployed, keep its metadata.name, spec.stateNamespace and manifest names: they find its state.';

async function currentContext({ kubeconfig, context, env, log }: Terminal): Promise<KubeContext | undefined> {
  const { resolveContext } = await import('../../kube/kubeconfig/context.ts');
  try {
    return await resolveContext({ kubeconfig, context, env });
  } catch (thrown) {
    if (kubeconfig || context || !(thrown instanceof TazunaError)) throw thrown;
    log.debug(messageOf(thrown));
    return undefined;
  }
}

function refuseToReplace(path: string): void {
  if (!existsSync(path)) return;
  throw new TazunaError('usage', `${path} already exists`, { remedy: 'Add --force to replace it.' });
}

async function existingProject({ file, log }: Terminal): Promise<StarterProject> {
  const { declaredEnvironments } = await import('../../config/load.ts');
  const { checkFleet } = await import('../../config/check-fleet.ts');
  const environments = await declaredEnvironments(file);
  const { problems = [] } = environments.length > 0 ? await checkFleet(file, ['*'], { tags: [], only: [] }) : {};
  for (const { message, remedy = '' } of problems.filter(({ severity }) => severity === 'error'))
    log.warn(`The workflow will fail, because ${message}. ${remedy}`);
  return { environments, sources: [] };
}

async function newProject(terminal: Terminal): Promise<StarterProject> {
  const { checkoutOf } = await import('../../config/checkout.ts');
  const { projectIdentity, projectWord } = await import('../../config/init/project-identity.ts');
  const { findSources } = await import('../../config/init/find-sources.ts');
  const { layOut } = await import('../../config/init/layout.ts');
  const { starterFile } = await import('../../config/init/starter-file.ts');
  const { chooseSources } = await import('../../config/init/choose-sources.ts');
  const { inspectSources } = await import('../../engine/commands/inspect-sources.ts');
  const { file, log } = terminal;
  const directory = dirname(resolve(file));
  const checkout = await checkoutOf(file, terminal);
  const repository = { directory, projectWord: projectWord(checkout), kubeContext: await currentContext(terminal) };
  const inspected = await inspectSources(await findSources(directory), repository, terminal);
  const { chosen, leftOut, warnings } = chooseSources(inspected);
  const layout = layOut(chosen, repository.projectWord);
  const identity = projectIdentity(checkout, layout.environments);
  const { text, todo } = starterFile(layout, identity, repository.kubeContext, leftOut);
  if (existsSync(file)) log.warn(REPLACED_WARNING);
  for (const [reason, alike] of groupBy(leftOut, (each) => each.reason)) {
    log.warn(`Commented out ${alike.map(({ source }) => source.path).join(', ')}: ${reason}`);
  }
  for (const message of [...warnings, ...todo]) log.warn(message);
  return { text, environments: layout.environments, sources: chosen };
}

async function init(terminal: Terminal, flags: InitFlags): Promise<void> {
  const { starterWorkflow } = await import('../../config/init/starter-workflow.ts');
  const { replaceFiles } = await import('../../base/system/replace-files.ts');
  const { file, print } = terminal;
  const directory = dirname(resolve(file));
  const root = repositoryRoot(directory) ?? resolve('.');
  const workflowFile = relative('.', join(root, '.github', 'workflows', 'tazuna.yml'));
  // With an existing project, --workflow writes only the workflow, as the hint below promises.
  const keepProject = flags.workflow && !flags.force && existsSync(file);
  if (!flags.force) refuseToReplace(flags.workflow ? workflowFile : file);

  const { text, environments, sources } = await (keepProject ? existingProject(terminal) : newProject(terminal));
  const contents = new Map<string, string>(text ? [[file, text]] : []);
  const workflow = starterWorkflow(relative(root, file), environments);
  if (flags.workflow) contents.set(workflowFile, workflow);
  replaceFiles(contents);

  for (const path of contents.keys()) print(`created: ${path}`);
  for (const { type, path } of sources) print(`  ${type.padEnd('kustomize'.length)}  ${oneLine(path)}`);
  if (sources.length > 1) print('If some of these are not for deploying, remove them from the file.');
  if (flags.workflow || existsSync(workflowFile)) return;
  print(`\nTo deploy from GitHub, save this as ${workflowFile}, or run \`tazuna init --workflow\`:\n\n${workflow}`);
}

export function register(program: Command): void {
  withExample(program.command('init'), 'tazuna init --workflow')
    .description('write a tazuna.yaml for the kustomizations, helmfiles, charts and plain manifests in its directory')
    .option('--workflow', 'also write .github/workflows/tazuna.yml')
    .option('--force', 'replace files that exist')
    .action(inTerminal(init));
}
