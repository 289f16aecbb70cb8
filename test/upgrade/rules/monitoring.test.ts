import { describe, expect, test } from 'vitest';
import { configMap, object } from '../../support/objects.ts';
import { heldIn, offered, Site } from '../site.ts';

describe('monitoringGraphs', () => {
  const board = (text) => [configMap('board', { 'a.json': text }, { labels: { grafana_dashboard: '1' } })];
  const panels = (...list) => board(JSON.stringify({ title: 'Shop', panels: list }));
  const panel = (id, title, expr, rest = {}) => ({ id, title, targets: [{ refId: 'A', expr }], ...rest });
  const row = (...list) => ({ id: 9, type: 'row', title: 'More', collapsed: true, panels: list });
  const read = (site) => JSON.parse(site.get('ConfigMap/board').data['a.json']).panels;

  test('panels are added and queries updated, inside rows too', () => {
    const site = new Site(panels(panel(1, 'CPU', 'old'), panel(2, 'Gone', 'old'), row(panel(3, 'Disk', 'old'))));
    site.put(
      ...panels(
        panel(2, 'Gone', 'old'),
        panel(4, 'Mine', 'mine'),
        row(panel(3, 'Disk', 'old'), panel(1, 'CPU', 'old', { unit: '%' })),
      ),
    );
    const result = site.upgrade(
      panels(panel(1, 'CPU', 'new', { unit: 's' }), row(panel(3, 'Disk', 'new'), panel(4, 'Net', 'new'))),
    );
    expect(read(site)).toEqual([
      panel(2, 'Gone', 'old'),
      panel(4, 'Mine', 'mine'),
      row(panel(3, 'Disk', 'new'), panel(1, 'CPU', 'new', { unit: '%' }), panel(10, 'Net', 'new')),
    ]);
    expect(heldIn(result)).toEqual([
      'monitoringGraphs delete ConfigMap/board Gone',
      'monitoringGraphs update ConfigMap/board CPU',
    ]);
  });

  test('a new row arrives with its panels, once each', () => {
    const site = new Site(panels(panel(1, 'CPU', 'a')));
    site.upgrade(panels(row(panel(1, 'CPU', 'a'), panel(2, 'Net', 'a'))));
    expect(read(site)).toEqual([panel(1, 'CPU', 'a'), row(panel(2, 'Net', 'a'))]);
  });

  test('text that is no dashboard is a file', () => {
    const site = new Site(board('{ broken'));
    site.upgrade(board('{ still broken'));
    expect([...site.live.values()]).toEqual(board('{ still broken'));
  });

  test('the accept line survives a title with template braces', () => {
    const site = new Site(panels(panel(1, 'Load of {{ pod }}: "all"', 'a')));
    const result = site.upgrade(panels());
    expect(result.held[0].accept).not.toContain('{{');
    expect(site.upgrade(panels(), { accept: offered(result) }).held).toEqual([]);
  });
});

test.each([
  ['ServiceMonitor', 'endpoints'],
  ['PodMonitor', 'podMetricsEndpoints'],
])('monitoringPoints: endpoints of a %s are added and updated', (kind, list) => {
  const monitor = (...endpoints) =>
    object('monitoring.coreos.com/v1', kind, 'web', {}, { spec: { [list]: endpoints } });
  const site = new Site([monitor({ port: 'a', interval: '1m' }, { port: 'gone' })]);
  const next = [{ port: 'a', path: '/stats', interval: '5s' }, { port: 'b' }, { port: 'b', path: '/more' }];
  expect(heldIn(site.upgrade([monitor(...next)]))).toEqual([`monitoringPoints delete ${kind}/web gone`]);
  expect(site.get(`${kind}/web`)).toEqual(monitor(next[0], { port: 'gone' }, next[1], next[2]));
});
