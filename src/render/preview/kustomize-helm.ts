// kustomize has no flag for the namespace of its helmCharts, so it is given a Helm that sets the preview's.
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The objects get their usual namespace back, so that patches still find them. They are moved after the build. */
function scriptFor(namespace: string): string {
  return `#!/bin/sh
[ "$1" = template ] || exec helm "$@"
usual=default
for argument; do
  [ "$previous" = --namespace ] && usual=$argument
  previous=$argument
done
output=$(helm "$@" --namespace ${namespace}) || exit
printf '%s\\n' "$output" | awk -v usual="$usual" '
  /^[^ #]/ { inMetadata = /^metadata:/ }
  inMetadata && /^ +namespace: +.?${namespace}.? *$/ { sub(/${namespace}/, usual) }
  { print }'
`;
}

/** The flags of `kustomize build` that make its charts see `namespace`, which must be a valid name. */
export async function helmFlagsFor(namespace: string, scratch: string): Promise<string[]> {
  const path = join(await mkdtemp(join(scratch, 'helm-')), 'helm');
  await writeFile(path, scriptFor(namespace), { mode: 0o700 });
  return ['--helm-command', path];
}
