import type { ChangeDocument, PlanDocument } from '../../src/contract/documents.ts';
import type { Plan } from '../../src/engine/planning.ts';

/** A change whose fingerprint is its name in capitals. */
export function change(name: string, action: string, facts: string[], destructive?: string) {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name };
  return { ...ref, action, facts, fingerprint: name.toUpperCase(), destructive } as ChangeDocument;
}

/** A plan of one manifest, `app`, with the digest `digest`. */
export function planOf(changes: ChangeDocument[], more: Partial<PlanDocument> = {}) {
  const document = {
    target: { id: 'target', context: 'prod' },
    digest: 'digest',
    hasChanges: true,
    deployedCommits: [],
    unfinishedCommits: [],
    manifests: [{ name: 'app', status: 'deploy', fingerprint: 'APP', changes }],
    notes: [],
    ...more,
  };
  return { document, explain: (fact: string) => `sets ${fact}` } as Plan;
}
