// What the server alone needs: the same requests, with nothing computed between them.
import { connect } from 'node:http2';
import pLimit from 'p-limit';
import type { Loose } from '../support/api.ts';
import type { Sandbox } from '../support/sandbox.ts';

/** Server-side applies, 16 at a time over one HTTP/2 connection, namespaces first. Returns seconds. */
export async function applyRaw(sandbox: Sandbox, objects: Loose[], query = ''): Promise<number> {
  const requests = await Promise.all(
    objects.map(async (each) => ({ kind: each.kind, path: await sandbox.api.path(each), body: JSON.stringify(each) })),
  );
  const started = performance.now();
  const session = connect(sandbox.testbed.url, { ca: sandbox.testbed.ca });
  const send = ({ path, body }: Loose) =>
    new Promise((resolve, reject) => {
      const headers = { authorization: `Bearer ${sandbox.token}`, 'content-type': 'application/apply-patch+yaml' };
      const stream = session.request({
        ':method': 'PATCH',
        ':path': `${path}?fieldManager=floor&force=true${query}`,
        ...headers,
      });
      stream.on(
        'response',
        ({ ':status': status = 0 }) => status < 300 || reject(new Error(`${path}: HTTP ${status}`)),
      );
      stream.on('error', reject).on('end', resolve).resume().end(body);
    });
  const limit = pLimit(16);
  for (const first of [true, false])
    await limit.map(
      requests.filter(({ kind }) => (kind === 'Namespace') === first),
      send,
    );
  session.close();
  return (performance.now() - started) / 1000;
}
