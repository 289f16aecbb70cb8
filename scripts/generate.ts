// Writes the JSON Schema and the generated sections of the docs. With --check, only fails if one is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { jsonSchema } from '../src/config/schema/json-schema.ts';

/** From a file's present text to what it should be. */
type Generator = (text: string) => string;

const GENERATORS: Record<string, Generator> = {
  'schema/tazuna.schema.json': () => `${JSON.stringify(jsonSchema(), undefined, 2)}\n`,
};

const checkOnly = process.argv.includes('--check');
for (const [path, generate] of Object.entries(GENERATORS)) {
  const present = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const wanted = generate(present);
  if (wanted === present) continue;
  if (checkOnly) {
    console.error(`${path} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, wanted);
    console.log(`Wrote ${path}.`);
  }
}
