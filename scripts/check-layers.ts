// Fails when a folder of src/ imports one that is not below it.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const PIPELINE = [
  ['model'],
  ['kube', 'config', 'secrets'],
  ['render', 'state', 'upgrade'],
  ['plan'],
  ['apply'],
  ['engine'],
  ['cli'],
];

function importableFrom(folder: string): string[] {
  if (folder === 'report') return ['model'];
  if (folder === 'action') return ['model', 'report'];
  const level = PIPELINE.findIndex((folders) => folders.includes(folder));
  const below = PIPELINE.slice(0, Math.max(level, 0)).flat();
  return folder === 'engine' || folder === 'cli' ? [...below, 'report'] : below;
}

const root = process.argv[2] ?? 'src';
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
const folderOf = (path: string): string => path.split(sep)[0] ?? '';
const violations = files.flatMap((file) => {
  const from = folderOf(file);
  const imports = readFileSync(join(root, file), 'utf8').matchAll(/\b(?:from|import)\s*\(?\s*['"](\.[^'"]*)['"]/g);
  return [...imports]
    .map(([, specifier = '']) => folderOf(relative(root, join(root, dirname(file), specifier))))
    .filter((to) => to !== from && !importableFrom(from).includes(to))
    .map((to) => `${join(root, file)}: ${from} may not import ${to}`);
});

console.log(violations.length > 0 ? violations.join('\n') : `Layers hold in ${files.length} files.`);
process.exitCode = violations.length > 0 ? 1 : 0;
