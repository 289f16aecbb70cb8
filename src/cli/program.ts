import { Command, Option } from 'commander';
import { parseBoolean } from '../base/boolean.ts';
import { register as apply } from './commands/apply.ts';
import { register as build } from './commands/build.ts';
import { register as chart } from './commands/chart.ts';
import { register as check } from './commands/check.ts';
import { register as destroy } from './commands/destroy.ts';
import { register as graph } from './commands/graph.ts';
import { register as history } from './commands/history.ts';
import { register as init } from './commands/init.ts';
import { register as plan } from './commands/plan.ts';
import { register as previews } from './commands/previews.ts';
import { register as rbac } from './commands/rbac.ts';
import { register as rollback } from './commands/rollback.ts';
import { register as secret } from './commands/secret.ts';
import { register as secretToGenesisSecret } from './commands/secret-to-genesissecret.ts';
import { register as state } from './commands/state.ts';
import { register as status } from './commands/status.ts';
import { register as tags } from './commands/tags.ts';
import { register as version, versionLine } from './commands/version.ts';
import { withExample } from './flags.ts';
import { withUsageHint } from './usage-hints.ts';

const COMMANDS: ((program: Command) => void)[] = [
  init,
  check,
  build,
  graph,
  plan,
  apply,
  status,
  history,
  rollback,
  destroy,
  previews,
  state,
  tags,
  chart,
  secret,
  secretToGenesisSecret,
  rbac,
  version,
];

export function createProgram(): Command {
  const program = new Command('tazuna')
    .description('Plan and apply the Kubernetes manifests that tazuna.yaml lists.')
    .version(versionLine(), '--version')
    .option('-f, --file-path <file>', 'the root file', 'tazuna.yaml')
    .option('-e, --environment <name>', 'an entry of spec.environments, and the value of {{ .Environment }}')
    .option('--preview [name]', "a pull request's preview, such as pr-12; for an environment that has a preview block")
    .option('-l, --log-level <level>', 'debug, info, warn or error', 'info')
    .option('--kubeconfig <file>', 'kubeconfig to use (default: $KUBECONFIG, else ~/.kube/config)')
    .option('--context <name>', 'kube context to use (default: the current one)')
    .addOption(new Option('--color <when>', 'colour the output').choices(['auto', 'on', 'off']).default('auto'))
    .option('--otlp-endpoint <address>', 'send a trace to this OTLP/gRPC collector, as HOST:PORT')
    .option('--otlp-insecure [bool]', 'send the trace without TLS (default: true)')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (complaint, write) => write(withUsageHint(complaint)) })
    .showHelpAfterError('Add --help for the flags and an example.');
  withExample(program, 'tazuna plan -e staging --sync --prune');
  for (const register of COMMANDS) register(program);
  return program;
}

/** Runs one command line, and leaves its result in `process.exitCode`. */
export async function run(argv: string[]): Promise<void> {
  const program = createProgram();
  await program.parseAsync(normalizeBooleanFlags(argv, program));
}

/** The flags that take no value, of a command and all its subcommands. */
function switchesOf(command: Command): Option[] {
  const own = command.options.filter(({ required, optional }) => !required && !optional);
  return [...own, ...command.commands.flatMap(switchesOf)];
}

/** Turns `--sync=true` into `--sync` and drops `--sync=false`. Scripts written for Go Tazuna may use these forms. */
function normalizeBooleanFlags(argv: string[], program: Command): string[] {
  const switches = switchesOf(program);
  return argv.flatMap((argument, index) => {
    // Its value is optional, so it would take a command's name for one.
    if (argument === '--otlp-insecure' && parseBoolean(argv[index + 1] ?? '') === undefined)
      return [`${argument}=true`];
    const [, flag = '', text = ''] = /^(--[\w-]+)=(\w+)$/.exec(argument) ?? [];
    const value = parseBoolean(text);
    if (value === undefined || !switches.some(({ long }) => long === flag)) return [argument];
    return value ? [flag] : [];
  });
}
