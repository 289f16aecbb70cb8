import { relative, resolve } from 'node:path';
import { suggestion } from '../../base/nearest.ts';
import { DEFAULT_PROVIDER, INVALID_URI, inspectGenesisSecretFile } from '../genesis-secret-file.ts';
import type { Manifest, Provider } from '../manifest.ts';
import { Findings } from '../reader/findings.ts';
import { PROVIDER_TYPES, type ProviderInput } from '../schema/file.ts';
import { type ResolveContext, statOf } from './paths.ts';

type Resolver<T> = (input: ProviderInput, context: ResolveContext) => Extract<Provider, { type: T }>;

const RESOLVERS: { [T in Provider['type']]: Resolver<T> } = {
  onepassword: ({ name }) => ({ name, type: 'onepassword' }),
  // The file need not exist yet: a job often writes it just before the deploy.
  envfile: (input, { directory, findings }) => {
    const { name, envfile } = input;
    if (!envfile) findings.error([input, 'envfile'], `provider "${name}" has no "envfile"`, 'Add it, with "path".');
    return { name, type: 'envfile', path: resolve(directory, envfile?.path ?? '') };
  },
  sops: (input, { directory, findings }) => {
    const { name, sops } = input;
    if (!sops) findings.error([input, 'sops'], `provider "${name}" has no "sops"`, 'Add it, with "path".');
    return { name, type: 'sops', path: resolve(directory, sops?.path ?? '') };
  },
  tfstate: (input, { findings }) => {
    const { name, tfstate } = input;
    if (!tfstate) findings.error([input, 'tfstate'], `provider "${name}" has no "tfstate"`, 'Add it, with "source".');
    return { name, type: 'tfstate', source: tfstate?.source ?? '' };
  },
};

export function resolveProviders(inputs: ProviderInput[], context: ResolveContext): Provider[] {
  const { findings } = context;
  const taken = new Set([DEFAULT_PROVIDER]);
  return inputs.map((input) => {
    const { name, type } = input;
    if (taken.has(name)) {
      const owner = name === DEFAULT_PROVIDER ? 'the built-in provider' : 'an earlier provider';
      findings.error([input, 'name'], `the name "${name}" belongs to ${owner}`, 'Choose another name.');
    }
    taken.add(name);
    for (const other of PROVIDER_TYPES.filter((key) => key !== type && input[key])) {
      findings.warn([input, other], `"${other}" is ignored with "type: ${type}"`, 'Remove it.');
    }
    return RESOLVERS[type](input, context);
  });
}

/**
 * Checks each GenesisSecret file. As in Go Tazuna, only a bad `uri` is an error here. Other faults are warnings, so
 * that they stop only the runs that render that file.
 */
export async function checkGenesisSecrets(
  manifests: Manifest[],
  providers: Provider[],
  findings: Findings,
): Promise<void> {
  const names = [DEFAULT_PROVIDER, ...providers.map(({ name }) => name)];
  const onePassword = providers.filter(({ type }) => type === 'onepassword').map(({ name }) => name);
  const paths = manifests.flatMap(({ source }) => (source.type === 'genesissecret' ? [source.path] : []));
  for (const path of new Set(paths)) {
    if (!statOf(path)?.isFile()) continue;
    const own = new Findings();
    const file = await inspectGenesisSecretFile(path, onePassword, own);
    for (const { message, remedy, file: name = path, line, column } of own.problems) {
      findings.add(message === INVALID_URI ? 'error' : 'warning', { file: name, line, column }, message, remedy);
    }
    if (file && !names.includes(file.provider)) {
      const remedy = `Add it to spec.providers.${suggestion(file.provider, names)}`;
      findings.warn({ file: relative('.', path) }, `the provider "${file.provider}" is not declared`, remedy);
    }
  }
}
