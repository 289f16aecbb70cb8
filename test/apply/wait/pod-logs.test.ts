import { expect, test } from 'vitest';
import { lineFilter } from '../../../src/apply/wait/pod-logs.ts';
import { parseAnnotations } from '../../../src/objects/annotations/parse.ts';

const LINES = ['INFO up', 'WARN slow', 'WARN disk'];

test.each([
  [{}, LINES],
  [{ 'skip-logs': 'true' }, []],
  [{ 'show-logs-only-for-number-of-replicas': '0' }, []],
  [{ 'skip-logs-for-containers': 'proxy, app' }, []],
  [{ 'show-logs-only-for-containers': 'proxy' }, []],
  [{ 'show-logs-only-for-containers': 'app', 'skip-logs-for-containers': 'app' }, []],
  [{ 'log-regex': '(?i)^warn' }, ['WARN slow', 'WARN disk']],
  [{ 'log-regex': 'WARN', 'log-regex-for-app': 'up|disk' }, ['WARN disk']],
  [{ 'log-regex-skip': 'up', 'log-regex-skip-for-app': 'disk' }, ['WARN slow']],
  [{ 'log-regex-for-proxy': 'nothing', 'log-regex-skip-for-proxy': '.' }, LINES],
])('%j shows %j of container app', (settings, shown) => {
  const annotations = Object.fromEntries(Object.entries(settings).map(([key, value]) => [`werf.io/${key}`, value]));
  const { logs } = parseAnnotations({ apiVersion: 'v1', kind: 'Pod' }, annotations).directives.tracking;
  const passes = lineFilter(logs, 'app');
  expect(LINES.filter((line) => passes?.(line))).toEqual(shown);
});
