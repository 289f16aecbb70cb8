// helmfile prints all releases as one stream, builds dependencies in the checkout, and cannot be told what the cluster
// serves. So it is given a `helm` that hands the calls that matter back to this process and passes on the rest.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { withLoopbackServer } from '../helm/loopback.ts';

/** Dependencies are built when a chart is rendered, and `repo add` has just fetched each index. */
const SHIM = `#!/bin/sh
[ "$1" = --kube-context ] && shift 2
case "$1 $2 $4" in
  "dependency build "* | "repo update "*) exit 0 ;;
  "template "* | "pull "* | "repo add oci://"*) exec "$TAZUNA_NODE" "$0.cjs" "$@" ;;
esac
exec "$TAZUNA_HELM" "$@"
`;

const CLIENT = `require('node:http')
  .request(process.env.TAZUNA_RELAY + '/', { method: 'POST', agent: false }, async (response) => {
    const failed = response.statusCode !== 200;
    process[failed ? 'stderr' : 'stdout'].write(await require('node:stream/consumers').json(response));
    process.exitCode = failed ? 1 : 0;
  })
  .end(JSON.stringify({ args: process.argv.slice(2), cwd: process.cwd() }));
`;

export interface HelmCall {
  args: string[];
  cwd: string;
}

/** Writes the stand-in for `helm` into `folder`, under that name. */
export async function installShim(folder: string): Promise<void> {
  const path = join(folder, 'helm');
  await Promise.all([writeFile(path, SHIM, { mode: 0o700 }), writeFile(`${path}.cjs`, CLIENT)]);
}

/**
 * Runs `use` with the variables that the stand-in needs. `handle` returns a call's standard output, and its error
 * wins over helmfile's account of it.
 */
export async function withRelay<T>(
  helmPath: string,
  handle: (call: HelmCall) => Promise<string>,
  use: (env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> {
  const failures: unknown[] = [];
  return withLoopbackServer(
    ({ body }) =>
      handle(JSON.parse(body) as HelmCall).then(
        (stdout) => ({ status: 200, json: stdout }),
        (error: unknown) => {
          failures.push(error);
          return { status: 500, json: messageOf(error) };
        },
      ),
    (url) =>
      use({ TAZUNA_RELAY: url, TAZUNA_NODE: process.execPath, TAZUNA_HELM: helmPath }).catch((error: unknown) => {
        throw failures[0] ?? error;
      }),
  );
}
