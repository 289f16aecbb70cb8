import { type Command, InvalidArgumentError, Option } from 'commander';
import { TazunaError } from '../../base/errors.ts';
import type { Subject } from '../../engine/commands/role.ts';
import type { KubeObject } from '../../objects/object.ts';
import { commaList, withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags {
  deployer?: boolean;
  name?: string;
  serviceAccount?: Subject;
  user?: string;
  group?: string;
  namespaces?: string[];
}

function serviceAccount(text: string): Subject {
  const [, namespace, name] = /^([a-z0-9-]+)[/:]([a-z0-9.-]+)$/.exec(text) ?? [];
  if (!namespace || !name) throw new InvalidArgumentError('Write NAMESPACE/NAME.');
  return { kind: 'ServiceAccount', namespace, name };
}

function subjectOf({ name, serviceAccount, user, group }: Flags, stateNamespace: string, identity: string): Subject {
  if (user) return { kind: 'User', name: user };
  if (group) return { kind: 'Group', name: group };
  return serviceAccount ?? { kind: 'ServiceAccount', namespace: stateNamespace, name: name ?? `tazuna-${identity}` };
}

/** The names are fixed, because a deploy finds the role by the project's name. */
async function previewObjects(terminal: Terminal, flags: Flags): Promise<KubeObject[]> {
  const conflict = (['deployer', 'name', 'namespaces'] as const).find((flag) => flags[flag] !== undefined);
  if (conflict)
    throw new TazunaError('usage', `--preview cannot be used with --${conflict}`, { remedy: 'Remove one of them.' });
  const { loadPreviewProject } = await import('../../config/preview-outline.ts');
  const { withConnection } = await import('../../engine/session/connect.ts');
  const { previewRole } = await import('../../engine/commands/preview-role.ts');
  const project = await loadPreviewProject(terminal);
  const { name = '' } = project;
  const home = `${name}-previewer`;
  const subject = subjectOf(flags, home, 'previewer');
  const role = await withConnection(terminal, project, { guarded: true }, (connection) =>
    previewRole(connection, name, subject),
  );
  const isAtHome = subject.kind === 'ServiceAccount' && subject.namespace === home;
  return [...(isAtHome ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: home } }] : []), ...role];
}

async function rbac(terminal: Terminal, flags: Flags, command: Command): Promise<void> {
  const { withSession, READING_STATE, plannerRole, toYaml } = await import('../pipeline.ts');
  if (command.optsWithGlobals().preview)
    return terminal.print((await previewObjects(terminal, flags)).map(toYaml).join('---\n'));
  const { deployerRole } = await import('../../engine/commands/deployer-role.ts');
  const [identity, roleOf] = flags.deployer ? ['deployer', deployerRole] : ['planner', plannerRole];
  const objects = await withSession(terminal, { ...READING_STATE, expectsState: false }, async (session) => {
    const { stateNamespace } = session.project;
    const { name = `${stateNamespace}-${identity}` } = flags;
    const namespaces = flags.namespaces ? [...new Set([...flags.namespaces, stateNamespace])] : [];
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: stateNamespace } };
    const role = await roleOf(session, { name, subject: subjectOf(flags, stateNamespace, identity), namespaces });
    return [namespace, ...role];
  });
  terminal.print(objects.map(toYaml).join('---\n'));
}

export function register(program: Command): void {
  withExample(program.command('rbac'), 'tazuna rbac --group github-planners | kubectl apply -f -')
    .description(
      'print a role that can plan, and the admission policy that stops it from writing; with --preview, one for previews',
    )
    .option('--deployer', 'print a role that can apply, roll back and destroy instead')
    .option(
      '--name <name>',
      'of the roles and their bindings (default: the state namespace, then -planner or -deployer)',
    )
    .option(
      '--service-account <namespace/name>',
      'the identity (default: an account in the state namespace)',
      serviceAccount,
    )
    .addOption(new Option('--user <name>', 'a user instead').conflicts(['serviceAccount', 'group']))
    .addOption(new Option('--group <name>', 'a group instead').conflicts('serviceAccount'))
    .option('--namespaces <names>', 'limit it to these namespaces and that of the state', commaList)
    .action(inTerminal(rbac));
}
