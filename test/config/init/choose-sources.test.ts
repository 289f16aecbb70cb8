import { expect, it } from 'vitest';
import { chooseSources } from '../../../src/config/init/choose-sources.ts';
import { configMap, crd, deployment, namespace, object } from '../../support/objects.ts';

const source = (path, objects, { type = 'kustomize', ...more } = {}) => ({
  source: { type, path },
  objects,
  missingKinds: [],
  ...more,
});
const [web, settings] = [deployment('web'), configMap('settings')];
const flux = object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'apps');
const lacking = { missingKinds: ['Gateway.istio.io'] };

it.each([
  ['a kustomization over a chart', [source('a', [web], { type: 'helm' }), source('b', [web])], ['b']],
  [
    'tagged images over untagged',
    [source('a', [deployment('web', { image: 'host:5000/web' })]), source('b', [web])],
    ['b'],
  ],
  ['environments over the rest', [source('a', [web]), source('dev', [web]), source('prod', [web])], ['dev', 'prod']],
  ['the alternative that plans', [source('a', [web], lacking), source('b', [web])], ['b']],
  ['both that agree on an object', [source('a', [settings]), source('b', [settings, web])], ['a', 'b']],
  ['one of two that disagree', [source('a', [settings]), source('b', [configMap('settings', {})])], ['a']],
  ['no unused base', [source('bases/a', [settings]), source('b', [web])], ['b']],
  ['a base that is all there is', [source('base', [web])], ['base']],
  [
    "nothing of Flux's own",
    [source('apps', [web]), source('clusters/x/a', [flux]), source('clusters/x/b', [])],
    ['apps'],
  ],
  [
    'what renders and has its CRDs',
    [source('a', [], { failure: 'no' }), source('b', [], lacking), source('c', [web])],
    ['c'],
  ],
  [
    'namespaces and CRDs first',
    [
      source('a', [object('example.com/v1', 'Widget', 'w')]),
      source('b', [crd('example.com', 'Widget'), configMap('c', {}, { namespace: 'shop' })]),
      source('c', [namespace('shop')]),
    ],
    ['c', 'b', 'a'],
  ],
])('keeps %s', (_, sources, paths) => {
  const { chosen, leftOut, warnings } = chooseSources(sources);
  expect(chosen.map(({ path }) => path)).toEqual(paths);
  expect([leftOut.length, warnings]).toEqual([sources.length - paths.length, []]);
});

it.each([[[source('a', [], lacking)]], [[source('prod', [], lacking), source('dev', [web])]]])(
  'keeps a needed source whose CRDs are missing, and says so %#',
  (sources) => {
    expect(chooseSources(sources)).toMatchObject({
      leftOut: [],
      warnings: [expect.stringContaining('Gateway.istio.io')],
    });
  },
);
