// Writes the JSON Schema and the generated sections of the docs. With --check, only fails if one is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parse } from 'yaml';
import { jsonSchema } from '../src/config/schema/json-schema.ts';
import { rulesMarkdown } from '../src/upgrade/rules/rules.ts';

/** From a file's present text to what it should be. */
type Generator = (text: string, path: string) => string;

type ActionFields = Record<string, { description: string; default?: string }>;

/** Fills each section between `<!-- generated:NAME -->` and `<!-- /generated:NAME -->`. */
function sections(contents: Record<string, string>): Generator {
  return (text, path) =>
    Object.entries(contents).reduce((page, [name, content]) => {
      const [open, close] = [`<!-- generated:${name} -->`, `<!-- /generated:${name} -->`];
      const [start, end] = [page.indexOf(open), page.indexOf(close)];
      if (start < 0 || end < start) throw new Error(`${path} needs the lines ${open} and ${close}.`);
      return `${page.slice(0, start)}${open}\n${content}\n${page.slice(end)}`;
    }, text);
}

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.trim().replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
}

function actionTables(): Record<string, string> {
  const { inputs, outputs } = parse(readFileSync('action.yml', 'utf8')) as Record<'inputs' | 'outputs', ActionFields>;
  const code = (text: string | undefined): string => (text ? `\`${text}\`` : '');
  return {
    inputs: table(
      ['Input', 'Default', 'Meaning'],
      Object.entries(inputs).map(([name, input]) => [code(name), code(input.default), input.description]),
    ),
    outputs: table(
      ['Output', 'Meaning'],
      Object.entries(outputs).map(([name, { description }]) => [code(name), description]),
    ),
  };
}

const GENERATORS: Record<string, Generator> = {
  'schema/tazuna.schema.json': () => `${JSON.stringify(jsonSchema(), undefined, 2)}\n`,
  'docs/action.md': sections(actionTables()),
  'docs/upgrade-policy.md': sections({ rules: rulesMarkdown() }),
};

for (const [path, generate] of Object.entries(GENERATORS)) {
  const present = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const wanted = generate(present, path);
  if (wanted === present) continue;
  if (process.argv.includes('--check')) {
    console.error(`${path} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, wanted);
    console.log(`Wrote ${path}.`);
  }
}
