import { resolve } from 'node:path';
import type { ToolOptions } from '../../base/system/process.ts';
import { readInputFiles } from '../tool/input-files.ts';
import type { InputFile } from '../tool/input-words.ts';
import { loadChart } from './chart.ts';

const DOCUMENTATION = /\.md$|(?:^|\/)LICENSE$/;
const VALUES_FILE = /(?:^|\/)values\.yaml$/;

/** What `helm template NAME CHART FLAGS...` read: the chart, the values files, `--set` flags and standard input. */
export async function templateInputs(
  args: string[],
  { input = '', cwd = '', descriptors }: ToolOptions,
): Promise<InputFile[]> {
  const [, release = '', chartPath = '', ...flags] = args;
  const after = (flag: RegExp): string[] => flags.filter((_, index) => flag.test(flags[index - 1] ?? ''));
  // An archive that Helm got as a descriptor has another number in this process.
  const location = descriptors?.length ? `/dev/fd/${descriptors[0]}` : resolve(cwd, chartPath);
  // Helm's own message explains a chart that cannot be loaded.
  const chart = await loadChart(location).catch(() => undefined);
  const chartFiles = [...(chart?.files ?? [])]
    .filter(([path]) => !DOCUMENTATION.test(path))
    .map(([path, bytes]) => ({ path, text: bytes.toString() }));
  const setFiles = after(/^--set-file$/).map((setting) => resolve(cwd, setting.replace(/^[^=]*=/, '')));
  const values = [
    ...chartFiles.filter(({ path }) => VALUES_FILE.test(path)),
    ...readInputFiles([...after(/^(?:--values|-f)$/).map((path) => resolve(cwd, path)), ...setFiles]),
    { path: release, text: [String(input), ...after(/^--set/)].join('\n') },
  ];
  return [
    ...chartFiles.filter(({ path }) => !VALUES_FILE.test(path)),
    ...values.map((file): InputFile => ({ ...file, holds: 'values' })),
  ];
}
