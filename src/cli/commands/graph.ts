import type { Command } from 'commander';
import { withExample } from '../flags.ts';
import { buildRequestOf, type RenderFlags, withRenderFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

async function graph(terminal: Terminal, flags: RenderFlags & { upgrade?: boolean }): Promise<void> {
  const { fullOrder, orderMermaid } = await import('../pipeline.ts');
  const order = await fullOrder(terminal, buildRequestOf(flags), flags.upgrade ? 'upgrade' : 'install');
  terminal.printUnredacted(orderMermaid(terminal.redactor.document(order)));
}

export function register(program: Command): void {
  withRenderFlags(withExample(program.command('graph'), 'tazuna graph -e production > order.mmd'))
    .description('print the order of a first install as a Mermaid graph; needs no cluster')
    .option('--upgrade', 'show an upgrade of every object instead')
    .action(inTerminal(graph));
}
