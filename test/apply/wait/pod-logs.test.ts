import { expect, test } from 'vitest';
import { lineFilter, PodLogs } from '../../../src/apply/wait/pod-logs.ts';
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

const REMOVED = 'unable to retrieve container logs for containerd://6dc1';
const UNLINKED = 'failed to try resolving symlinks in path "/var/log/pods/shop_api_1/app/1.log": no such file';

test.each([
  ['the failed run', ['panic'], ['starting'], ['panic']],
  ['the newer run, if the failed one is gone', [REMOVED], ['panic again'], ['panic again']],
  ['nothing, if both are gone', [REMOVED], [UNLINKED], []],
  ["a line that only quotes the kubelet's error", ['panic', REMOVED], [], ['panic', REMOVED]],
])('the tail of a restarted container is %s', async (_, previous, current, shown) => {
  const state = { running: { startedAt: '2026-01-02T00:00:00Z' } };
  const containerStatuses = [{ name: 'app', restartCount: 1, state, lastState: { terminated: { exitCode: 1 } } }];
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'api' }, status: { containerStatuses } };
  const context = { cluster: { logs: (request) => (request.previous ? previous : current) }, log: { debug() {} } };
  const logs = new PodLogs(context, parseAnnotations(pod).directives.tracking.logs, {}, () => {});
  expect(await logs.tail(pod, 'app', new AbortController().signal)).toEqual(shown);
});
