import type { Command } from 'commander';
import { formatColumns } from '../../report/text/columns.ts';
import { withExample, withOutput, withSelection } from '../flags.ts';
import { applyRequestOf, type RenderFlags, withConcurrency, withRenderFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface DriftFlags {
  detailedExitcode?: boolean;
  concurrency?: number;
}

function block(manifest: string, lines: string[]): string {
  return [`Manifest: ${manifest}`, ...lines.map((line) => `  ${line}`), '', ''].join('\n');
}

function resourceOf(key: string): string {
  return key.slice(key.indexOf('/') + 1);
}

async function list(terminal: Terminal): Promise<void> {
  const { withSession, READING_STATE, selectManifests } = await import('../pipeline.ts');
  const { project, tazuna } = await withSession(terminal, READING_STATE, async (session) => session);
  for (const { name } of selectManifests(project, terminal.selection)) {
    const { entries = [], lastSyncedAt, commit } = tazuna.get(name) ?? {};
    const rows = entries.map(({ key, hash }) => [resourceOf(key), hash]).sort(([a = ''], [b = '']) => (a < b ? -1 : 1));
    const facts = [
      ...(lastSyncedAt ? [`Last synced: ${lastSyncedAt}`] : []),
      ...(commit ? [`Git commit: ${commit}`] : []),
    ];
    const table = formatColumns([['RESOURCE', 'HASH'], ...rows], { widths: [60], gap: 1 });
    terminal.print(block(name, rows.length > 0 ? [...facts, ...table] : ['No state found']));
  }
}

async function diff(terminal: Terminal, flags: RenderFlags): Promise<void> {
  const { withSession, READING_STATE, desiredForApply, stateDifferences } = await import('../pipeline.ts');
  // With `sync`, a chart that differs only in its next .Release.Revision or .Release.IsUpgrade counts as unchanged.
  const request = applyRequestOf(terminal.selection, { ...flags, sync: true });
  const blocks = await withSession(terminal, { ...READING_STATE, requirePaths: true }, async (session) =>
    (await desiredForApply(session, request)).desiredManifests.flatMap((desired) => {
      const rows = stateDifferences(session, desired).map(({ status, key, hash }) => [
        status,
        resourceOf(key),
        status === 'removed' ? `(was: ${hash})` : hash,
      ]);
      const table = formatColumns([['STATUS', 'RESOURCE', 'HASH'], ...rows], { widths: [14, 60], gap: 1 });
      return rows.length > 0 ? block(desired.manifest.name, table) : [];
    }),
  );
  terminal.print(blocks.join('') || 'No changes detected.');
}

async function drift(terminal: Terminal, flags: DriftFlags): Promise<number> {
  const { withSession, findDrift, driftText, driftMarkdown } = await import('../pipeline.ts');
  const options = { guarded: true, concurrency: flags.concurrency };
  const document = await withSession(terminal, options, findDrift);
  terminal.show(document, { text: driftText, markdown: driftMarkdown });
  return flags.detailedExitcode && document.hasDrift ? 2 : 0;
}

export function register(program: Command): void {
  const state = withExample(program.command('state'), 'tazuna state drift -e production').description(
    'inspect the recorded state',
  );
  const add = (name: string, description: string): Command =>
    withExample(state.command(name), `tazuna state ${name} -e production`).description(description);
  withSelection(add('list', 'list the recorded objects')).action(inTerminal(list));
  withRenderFlags(add('diff', 'compare the render with the recorded state')).action(inTerminal(diff));
  withConcurrency(withOutput(withSelection(add('drift', 'compare the cluster with the last applied revision'))))
    .option('--detailed-exitcode', 'exit with 2 when there is drift')
    .action(inTerminal(drift));
}
