import { relative } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import { readTextFile } from '../base/system/text.ts';
import {
  DEFAULT_PROVIDER,
  readGenesisSecretFile,
  type SecretOutput,
  type SecretSource,
} from '../config/genesis-secret-file.ts';
import type { KubeObject } from '../objects/object.ts';
import type { Rendered } from '../objects/rendered.ts';
import { parseEnvFile } from '../secrets/providers/env-file.ts';
import { readOnePasswordField } from '../secrets/providers/one-password.ts';
import { blameEncryptedFiles, encryptedAmong } from './ciphertext.ts';
import { readInputFiles } from './input-files.ts';
import type { RenderContext } from './render-context.ts';

type ReadValue = (source: SecretSource, key: string) => Promise<string>;

function onePasswordReader(fileName: string, context: RenderContext): ReadValue {
  return async ({ item, preferLabel }, field) => {
    if (item) return readOnePasswordField({ ...item, field, key: preferLabel ? 'label' : 'id' }, context, 'last');
    throw new TazunaError('config', `${fileName}: a secret from 1Password has no valid "uri".`, {
      remedy: 'Write op://HOST/VAULT/ITEM.',
    });
  };
}

async function envFileReader(path: string, context: RenderContext, warnings: string[]): Promise<ReadValue> {
  const fileName = relative(context.directory, path);
  const entries = parseEnvFile(await readTextFile(path), fileName);
  return async (_source, key) => {
    const entry = entries.get(key);
    if (!entry) {
      // The file's keys are not listed: a wrapped line of base64 reads as a key.
      throw new TazunaError('secret', `${fileName} has no line for ${key}.`, {
        remedy: `Add ${key}=..., or remove the key from "items".`,
      });
    }
    if (entry.looksCommented) {
      const advice = 'Move a comment to its own line, or quote the value.';
      warnings.push(`${fileName}, line ${entry.line}: "#" and what follows are part of the value of ${key}. ${advice}`);
    }
    context.secrets.add(entry.value);
    return entry.value;
  };
}

async function readerFor(
  name: string,
  fileName: string,
  context: RenderContext,
  warnings: string[],
): Promise<ReadValue> {
  const provider = context.providers.find((candidate) => candidate.name === name);
  if (provider?.type === 'envfile') return envFileReader(provider.path, context, warnings);
  if (provider || name === DEFAULT_PROVIDER) return onePasswordReader(fileName, context);
  const known = [DEFAULT_PROVIDER, ...context.providers.map((candidate) => candidate.name)];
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
  const { provider, secrets, outputs } = await readGenesisSecretFile(path);
  const warnings: string[] = [];
  const envFiles = readInputFiles(
    context.providers.flatMap((each) => (each.name === provider && each.type === 'envfile' ? each.path : [])),
  );
  const merged = new Map<string, string>();
  try {
    const read = await readerFor(provider, relative(context.directory, path), context, warnings);
    for (const source of secrets) {
      for (const { key, mapTo } of source.items) merged.set(mapTo, await read(source, key));
    }
  } catch (error) {
    throw blameEncryptedFiles(error, envFiles);
  }
  const values = [...merged].sort(([a], [b]) => (a < b ? -1 : 1));
  const prints = outputs.some((output) => output.kind === 'stdout');
  return {
    objects: outputs
      .filter((output) => output.kind === 'kubernetesSecret')
      .map((output) => ({ object: secretFor(output, values) })),
    createNamespaces: [],
    ...(prints ? { stdout: values.map(([key, value]) => `${key}=${value}\n`).join('') } : {}),
    warnings,
    encryptedFiles: encryptedAmong(envFiles),
  };
}
