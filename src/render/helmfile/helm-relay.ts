// helmfile is given a shell script as its `helm`, which relays `template` and `pull` to this process. With the real
// one, helmfile would print all releases as one stream, build dependencies in the checkout, and not know the cluster's
// APIs.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { withLoopbackServer } from '../helm/loopback.ts';

/**
 * Skips `dependency build`, which rendering does, and `repo update`, since `repo add` has just fetched each index.
 * For a helmfile with SOPS files it relays `secrets` too, and gives the real Helm the user's own plugins back.
 */
const SHIM = `#!/bin/sh
[ "$1" = --kube-context ] && shift 2
if [ -n "$TAZUNA_SOPS" ]; then
  [ "$1" = secrets ] && exec "$TAZUNA_NODE" "$0.cjs" "$@"
  HELM_PLUGINS=$TAZUNA_HELM_PLUGINS
  [ -n "$HELM_PLUGINS" ] || unset HELM_PLUGINS
fi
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

export async function installShim(folder: string): Promise<void> {
  const path = join(folder, 'helm');
  await Promise.all([writeFile(path, SHIM, { mode: 0o700 }), writeFile(`${path}.cjs`, CLIENT)]);
}

/**
 * Runs `use` with the variables that the script needs. `handle` returns a relayed call's standard output. If it throws,
 * its error is reported instead of helmfile's.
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
