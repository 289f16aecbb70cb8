import { expect, it } from 'vitest';
import { ConfinedCluster, readerWithin } from '../../src/kube/confined-cluster.ts';
import type { Loose } from '../support/api.ts';

/** Answers every request with its first argument. */
function echo(): Loose {
  const find = ({ kind }) => ({ namespaced: kind === 'Secret' });
  const cluster = {
    discovery: async () => ({ find, findAnyVersion: find }),
    withSignal: () => cluster,
    withWarnings: () => cluster,
  };
  for (const method of ['get', 'list', 'apply', 'create', 'replace', 'patch', 'delete'])
    cluster[method] = async (target) => target;
  return cluster;
}
const target = (kind: string, namespace?: string): Loose => ({
  apiVersion: 'v1',
  kind,
  namespace,
  name: 'a',
  metadata: { namespace, name: 'a' },
});

it.each(['apply', 'create', 'replace', 'patch', 'delete'])(
  'lets %s reach one namespace only, in its copies too',
  async (method) => {
    const cluster = new ConfinedCluster(echo(), { namespace: 'own', isOpen: () => true });
    for (const view of [cluster, cluster.withSignal(AbortSignal.abort()), cluster.withWarnings(() => {})]) {
      await expect(view[method](target('Secret', 'own'))).resolves.toBeDefined();
      for (const outside of [target('Secret', 'shop'), target('Secret'), target('Namespace'), target('Node', 'own')])
        await expect(view[method](outside)).rejects.toMatchObject({ code: 'preview' });
    }
  },
);

it('shows a chart no other namespace', async () => {
  const reader = readerWithin(echo(), 'own');
  expect([await reader.get(target('Secret', 'shop')), await reader.list(target('Secret', 'shop'))]).toEqual([
    undefined,
    [],
  ]);
  expect(await reader.list(target('Secret'))).toMatchObject({ namespace: 'own' });
  expect(await reader.list(target('Node'))).toMatchObject({ namespace: undefined });
});
