import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pathWithTools } from '../tools.ts';

const FOLDER = fileURLToPath(new URL('.', import.meta.url));

/** Fields by vault and item. In place of an item's fields, a string is printed as it is. */
export type Vaults = Record<string, Record<string, { id: string; label: string; value?: string }[] | string>>;

/** Keeps the vaults in `folder`. `env` puts the stand-in before `path`, signed in. */
export function standInForOp(folder: string, vaults: Vaults, path = pathWithTools()) {
  const file = join(folder, 'op-vaults.json');
  writeFileSync(file, JSON.stringify(vaults));
  writeFileSync(`${file}.calls`, '');
  return {
    env: { PATH: `${FOLDER}${delimiter}${path}`, OP_STAND_IN_VAULTS: file, OP_SERVICE_ACCOUNT_TOKEN: 'ops_stand-in' },
    vaults: (): Vaults => JSON.parse(readFileSync(file, 'utf8')),
    calls: () => readFileSync(`${file}.calls`, 'utf8').split('\n').filter(Boolean),
  };
}
