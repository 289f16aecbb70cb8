import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.ts';

function withDescendants(command) {
  const visible = command
    .createHelp()
    .visibleCommands(command)
    .filter((child) => child.name() !== 'help');
  return [command, ...visible.flatMap(withDescendants)];
}

test.each(withDescendants(createProgram()).map((command) => [command.name(), command]))(
  'the help of %s has an example',
  (_, command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(/\nExample:\n +.*tazuna /);
  },
);
