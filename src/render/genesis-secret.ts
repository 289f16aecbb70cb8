import { relative } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import { DEFAULT_PROVIDER, readGenesisSecretFile, type SecretOutput } from '../config/genesis-secret-file.ts';
import type { Provider } from '../config/manifest.ts';
import type { KubeObject } from '../objects/object.ts';
import type { Rendered } from '../objects/rendered.ts';
import { providerType } from '../secrets/providers/provider-types.ts';
import { blameEncryptedFiles, encryptedAmong } from './ciphertext.ts';
import type { RenderContext } from './render-context.ts';
import { readInputFiles } from './tool/input-files.ts';

function findProvider(name: string, declared: Provider[], fileName: string): Provider {
  const provider = declared.find((candidate) => candidate.name === name);
  if (provider) return provider;
  if (name === DEFAULT_PROVIDER) return { name, type: 'onepassword' };
  const known = [DEFAULT_PROVIDER, ...declared.map((candidate) => candidate.name)];
  throw new TazunaError('config', `${fileName}: there is no provider "${name}".`, {
    remedy: `Declare it in spec.providers, or use one of: ${known.join(', ')}.`,
  });
}

function secretFor(
  output: Extract<SecretOutput, { kind: 'kubernetesSecret' }>,
  values: [string, string][],
): KubeObject {
  const { name, namespace, labels, annotations, type } = output;
  const data = Object.fromEntries(values.map(([key, value]) => [key, Buffer.from(value).toString('base64')]));
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      name,
      ...(namespace ? { namespace } : {}),
      ...(Object.keys(labels).length > 0 ? { labels } : {}),
      ...(Object.keys(annotations).length > 0 ? { annotations } : {}),
    },
    type,
    ...(values.length > 0 ? { data } : {}),
  };
}

/** Reads the listed keys from the file's provider, and gives all of them to each output. */
export async function renderGenesisSecret(path: string, context: RenderContext): Promise<Rendered> {
  const { provider: name, secrets, outputs } = await readGenesisSecretFile(path);
  const requestedBy = relative(context.directory, path);
  const config = findProvider(name, context.providers, requestedBy);
  const files = readInputFiles(providerType(config).plainFiles(config));
  const fail = (error: unknown): never => {
    throw blameEncryptedFiles(error, files);
  };
  const provider = await providerType(config).open(config, context).catch(fail);
  const merged = new Map<string, string>();
  for (const source of secrets) {
    for (const { key, mapTo } of source.items) {
      merged.set(mapTo, await provider.read({ ...source, requestedBy, match: 'last' }, key).catch(fail));
    }
  }
  const values = [...merged].sort(([a], [b]) => (a < b ? -1 : 1));
  const prints = outputs.some((output) => output.kind === 'stdout');
  return {
    objects: outputs
      .filter((output) => output.kind === 'kubernetesSecret')
      .map((output) => ({ object: secretFor(output, values) })),
    createNamespaces: [],
    ...(prints ? { stdout: values.map(([key, value]) => `${key}=${value}\n`).join('') } : {}),
    warnings: provider.warnings,
    encryptedFiles: encryptedAmong(files),
  };
}
