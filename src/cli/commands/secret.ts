import type { Command } from 'commander';
import { withExample } from '../flags.ts';
import type * as actions from '../secret-actions.ts';
import { inTerminal } from '../terminal.ts';

const KINDS = {
  file: { summary: "a file of a chart's secret/ folder", plain: '~/tls.key', sealed: 'chart/secret/tls.key' },
  values: { summary: 'the values of a YAML file', plain: '~/values.yaml', sealed: 'chart/secret-values.yaml' },
};

const load = (): Promise<typeof actions> => import('../secret-actions.ts');

function registerKey(secret: Command): void {
  const creating = 'export NELM_SECRET_KEY="$(tazuna secret key create)"';
  const key = withExample(secret.command('key'), creating).description('create and rotate the secret key');
  withExample(key.command('create'), creating)
    .description('print a new key')
    .action(inTerminal(async (terminal) => (await load()).createKey(terminal)));
  withExample(key.command('rotate'), 'tazuna secret key rotate chart production/secret-values.yaml')
    .description('re-encrypt files, all or none, from the current key to NELM_NEW_SECRET_KEY')
    .argument('<paths...>', "charts' folders, and further encrypted values files")
    .action(inTerminal(async (terminal, paths: string[]) => (await load()).rotate(paths, terminal)));
}

function registerKind(secret: Command, kind: actions.SecretKind): void {
  const { summary, plain, sealed } = KINDS[kind];
  const editing = `tazuna secret ${kind} edit ${sealed}`;
  const group = withExample(secret.command(kind), editing).description(`encrypt, decrypt or edit ${summary}`);
  withExample(group.command('encrypt'), `tazuna secret ${kind} encrypt ${plain} --out ${sealed}`)
    .description(`encrypt ${summary}`)
    .argument('<file>', 'the plain file, or - for standard input')
    .option('--out <file>', 'write here, which may be the same file, instead of printing')
    .action(inTerminal(async (terminal, path: string, { out }) => (await load()).encrypt(kind, path, out, terminal)));
  withExample(group.command('decrypt'), `tazuna secret ${kind} decrypt ${sealed}`)
    .description('print the plain text')
    .argument('<file>', 'the encrypted file')
    .action(inTerminal(async (terminal, path: string) => (await load()).decrypt(kind, path, terminal)));
  withExample(group.command('edit'), editing)
    .description('change or create an encrypted file in $VISUAL or $EDITOR')
    .argument('<file>', 'the encrypted file')
    .option('--resume <draft>', 'go on with the draft that a failed edit left')
    .action(
      inTerminal(async (terminal, path: string, { resume }) => (await load()).edit(kind, path, resume, terminal)),
    );
}

export function register(program: Command): void {
  const secret = withExample(program.command('secret'), `tazuna secret values edit ${KINDS.values.sealed}`).description(
    "work with charts' encrypted files; the key comes from NELM_SECRET_KEY or .werf_secret_key",
  );
  registerKey(secret);
  registerKind(secret, 'file');
  registerKind(secret, 'values');
}
