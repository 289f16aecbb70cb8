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

test.each([
  ['deploy', '`tazuna apply`'],
  ['apply --dry-run=server', '`tazuna plan`'],
  ['plan --env staging', '-e'],
  ['apply plan.json', '--plan'],
  ['secret encrypt a.yaml', '`tazuna secret values'],
])('a habit from another tool, `%s`, gets a hint', (line, hint) => {
  let printed = '';
  const program = createProgram();
  for (const command of withDescendants(program)) {
    command.exitOverride().configureOutput({ writeErr: (text) => (printed += text) });
  }
  expect(() => program.parse(line.split(' '), { from: 'user' })).toThrow();
  expect(printed.split('\n')[1]).toMatch(new RegExp(`^  hint: .*${hint}`));
});
