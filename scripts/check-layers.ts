// Fails when a folder of src/ imports one that it may not, or when files import each other in a cycle.
// Imports of types and dynamic imports count too.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const SHARED = ['base', 'objects', 'contract'];
const ENGINE = ['config', 'kube', 'secrets', 'state', 'upgrade', 'render', 'desired', 'plan', 'apply', 'engine'];
const ACTION = ['workflow', 'github', 'tools', 'engine', 'gates', 'publish', 'commands'].map(
  (name) => `action/${name}`,
);

/** In each list, a layer may import those before it. `action` stands for the entry points beside its folders. */
const ORDERS = [
  [...SHARED, 'report', ...ACTION, 'action'],
  [...SHARED, 'tfstate', ...ENGINE, 'cli'],
  ['report', 'cli'],
];

function layerOf(file: string): string {
  const [folder = '', ...rest] = file.split(sep);
  return folder === 'action' && rest.length > 1 ? `action/${rest[0]}` : folder;
}

function mayImport(from: string, to: string): boolean {
  return ORDERS.some((order) => order.includes(to) && order.indexOf(to) <= order.indexOf(from));
}

/** One cycle for each import that closes one. */
function cyclesIn(imports: ReadonlyMap<string, string[]>): string[][] {
  const visited = new Set<string>();
  const visit = (file: string, path: string[]): string[][] => {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file]];
    if (visited.has(file)) return [];
    visited.add(file);
    return (imports.get(file) ?? []).flatMap((next) => visit(next, [...path, file]));
  };
  return [...imports.keys()].flatMap((file) => visit(file, []));
}

const root = process.argv[2] ?? 'src';
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
const imports = new Map(
  files.sort().map((file) => {
    const found = readFileSync(join(root, file), 'utf8').matchAll(/\b(?:from|import)\s*\(?\s*['"](\.[^'"]*\.ts)['"]/g);
    return [file, [...new Set([...found].map(([, specifier = '']) => join(dirname(file), specifier)))]];
  }),
);
const violations = [
  ...[...imports].flatMap(([file, targets]) =>
    targets
      .filter((target) => !mayImport(layerOf(file), layerOf(target)))
      .map((target) => `${join(root, file)}: ${layerOf(file)} may not import ${target}`),
  ),
  ...cyclesIn(imports).map((cycle) => `Import cycle: ${cycle.join(' -> ')}`),
];

console.log(violations.length > 0 ? violations.join('\n') : `Layers hold in ${files.length} files.`);
process.exitCode = violations.length > 0 ? 1 : 0;
