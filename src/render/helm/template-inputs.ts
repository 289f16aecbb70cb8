import { resolve } from 'node:path';
import type { InputFile } from '../../model/input-words.ts';
import { readInputFiles } from '../input-files.ts';
import { loadChart } from './chart.ts';

const VALUES_FILE = /(?:^|\/)values\.yaml$/;

/** What `helm template NAME CHART FLAGS...` read: the chart, the values files, `--set` flags and standard input. */
export async function templateInputs(args: string[], stdin: string, cwd = ''): Promise<InputFile[]> {
  const [, release = '', chartPath = '', ...flags] = args;
  const after = (flag: RegExp): string[] => flags.filter((_, index) => flag.test(flags[index - 1] ?? ''));
  // Helm has reported a chart that cannot be loaded, and a descriptor's path means another file in this process.
  const chart = chartPath.startsWith('/dev/fd/') ? undefined : await loadChart(resolve(cwd, chartPath)).catch(() => {});
  const chartFiles = [...(chart?.files ?? [])].map(([path, bytes]) => ({ path, text: bytes.toString() }));
  const setFiles = after(/^--set-file$/).map((setting) => resolve(cwd, setting.replace(/^[^=]*=/, '')));
  const values = [
    ...chartFiles.filter(({ path }) => VALUES_FILE.test(path)),
    ...readInputFiles([...after(/^(?:--values|-f)$/).map((path) => resolve(cwd, path)), ...setFiles]),
    { path: release, text: [stdin, ...after(/^--set/)].join('\n') },
  ];
  return [
    ...chartFiles.filter(({ path }) => !VALUES_FILE.test(path)),
    ...values.map((file): InputFile => ({ ...file, holds: 'values' })),
  ];
}
