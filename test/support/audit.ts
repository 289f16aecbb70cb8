import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Api, Loose } from './api.ts';
import { eventually } from './eventually.ts';

const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** Every request of the users under test, and the writes of the administrator and the kubelet. */
export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted'],
  rules: [
    { level: 'None', users: ['system:apiserver', 'system:kube-controller-manager'] },
    { level: 'None', users: ['admin', 'kubelet'], verbs: ['get', 'list', 'watch'] },
    { level: 'Metadata', verbs: ['watch'], omitStages: ['ResponseComplete'] },
    { level: 'Metadata', omitStages: ['RequestReceived'] },
  ],
};

export interface AuditedRequest {
  user: string;
  /** As RBAC names it. A server-side apply is a `patch`. */
  verb: string;
  uri: string;
  /** The plural, with any subresource: `deployments`, `pods/log`. Empty for discovery. */
  resource: string;
  namespace?: string;
  name?: string;
  dryRun: boolean;
  /** Absent for a watch. */
  status?: number;
  /** When the server received it, with microseconds. These strings sort by time. */
  at: string;
}

function requestOf({ user, verb, requestURI, objectRef = {}, responseStatus, requestReceivedTimestamp }: Loose) {
  return {
    user: user.username,
    verb,
    uri: requestURI,
    resource: [objectRef.resource, objectRef.subresource].filter(Boolean).join('/'),
    namespace: objectRef.namespace,
    name: objectRef.name,
    dryRun: /[?&]dryRun=/.test(requestURI),
    status: responseStatus?.code,
    at: requestReceivedTimestamp,
  };
}

/** The requests of `user` that the server has answered so far, oldest first, read from byte `start` of the log. */
export async function auditedRequests(
  admin: Api,
  { file, start }: { file: string; start: number },
  user: string,
): Promise<AuditedRequest[]> {
  // The server logs a request just after it answers, so wait for a later one to appear.
  const marker = randomUUID();
  await admin.delete({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: marker });
  const log = await eventually('the audit log', async () => {
    const content = await text(createReadStream(file, { start }));
    return content.includes(marker) && content;
  });
  return log
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.includes(`"username":"${user}"`))
    .map((line) => requestOf(JSON.parse(line)))
    .sort((a, b) => a.at.localeCompare(b.at));
}

/** Whether the request tried to change something. Dry runs and access reviews store nothing. */
export function isWrite({ verb, dryRun, resource }: AuditedRequest): boolean {
  return WRITE_VERBS.includes(verb) && !dryRun && !resource.endsWith('reviews');
}
