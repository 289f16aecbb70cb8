import { resolve } from 'node:path';
import { DEFAULT_PROVIDER } from '../genesis-secret-file.ts';
import type { Provider } from '../manifest.ts';
import type { ProviderInput } from '../schema/file.ts';
import type { Resolving } from './resolving.ts';

/** An env file need not exist yet: a job often writes it just before the deploy. */
export function resolveProviders(inputs: ProviderInput[], { directory, findings }: Resolving): Provider[] {
  const taken = new Set<string>();
  return inputs.map((input) => {
    const { name, type, envfile } = input;
    if (name === DEFAULT_PROVIDER || taken.has(name)) {
      const owner = name === DEFAULT_PROVIDER ? 'the built-in provider' : 'an earlier provider';
      findings.error([input, 'name'], `the name "${name}" belongs to ${owner}`, 'Choose another name.');
    }
    taken.add(name);
    const other = type === 'envfile' ? 'onepassword' : 'envfile';
    if (input[other]) findings.warn([input, other], `"${other}" is ignored with "type: ${type}"`, 'Remove it.');
    if (type === 'onepassword') return { name, type };
    if (!envfile) findings.error([input, 'envfile'], `provider "${name}" has no "envfile"`, 'Add it, with "path".');
    return { name, type, path: resolve(directory, envfile?.path ?? '') };
  });
}
