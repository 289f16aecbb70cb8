import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { isMap, type JsonMap } from '../../base/json.ts';
import { decodeText } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { withTextScalars } from '../../objects/chart-metadata.ts';

const SKIPPED_FOLDERS = new Set(['.git', 'node_modules']);
const PACKED_SUBCHART = /^((?:charts\/[^/]+\/)*charts\/[^/._][^/]*)\.tgz$/;
const TEMPLATE_PATH = /^(charts\/[^/]+\/)*templates\//;

/** By path within the chart. A packed subchart appears as a folder. */
export type ChartFiles = Map<string, Buffer>;

export interface Chart {
  /** A folder or an archive. */
  path: string;
  isArchive: boolean;
  files: ChartFiles;
  /** Chart.yaml. */
  metadata: JsonMap;
}

export function isTemplatePath(path: string): boolean {
  return TEMPLATE_PATH.test(path);
}

/** Follows links, as Helm does. */
function* filesUnder(folder: string, prefix: string, ancestors: string[]): Generator<[string, Buffer]> {
  const real = realpathSync(folder);
  if (ancestors.includes(real)) return;
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile()) yield [prefix + name, readFileSync(path)];
    if (stats?.isDirectory() && !SKIPPED_FOLDERS.has(name)) {
      yield* filesUnder(path, `${prefix}${name}/`, [...ancestors, real]);
    }
  }
}

async function unpack(archive: Buffer, name: string): Promise<ChartFiles> {
  const { unpackChart } = await import('./chart-archive.ts');
  return unpackChart(archive, name);
}

async function unpackSubcharts(files: ChartFiles): Promise<void> {
  // The loop also visits the files that it adds, so nested archives are unpacked too.
  for (const [path, content] of files) {
    const folder = PACKED_SUBCHART.exec(path)?.[1];
    if (!folder) continue;
    files.delete(path);
    for (const [inner, bytes] of await unpack(content, path)) files.set(`${folder}/${inner}`, bytes);
  }
}

/** The map in one of a chart's YAML files; empty when there is no such file. */
export function readChartYaml(files: ChartFiles, path: string): JsonMap {
  const bytes = files.get(path);
  return (bytes && parseYamlDocuments(decodeText(bytes, path), path).find(isMap)) ?? {};
}

export async function loadChart(path: string): Promise<Chart> {
  const stats = statSync(path, { throwIfNoEntry: false });
  const isArchive = stats?.isFile() ?? false;
  if (!isArchive && !statSync(join(path, 'Chart.yaml'), { throwIfNoEntry: false })) {
    throw new TazunaError('render', `${path} ${stats ? 'has no Chart.yaml' : 'does not exist'}`, {
      remedy: "Give the path of a chart's folder or archive.",
    });
  }
  const files = isArchive ? await unpack(readFileSync(path), path) : new Map(filesUnder(path, '', []));
  await unpackSubcharts(files);
  return { path, isArchive, files, metadata: withTextScalars(readChartYaml(files, 'Chart.yaml')) };
}
