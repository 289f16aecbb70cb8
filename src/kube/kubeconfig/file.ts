import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { load, YAMLException } from 'js-yaml';
import * as z from 'zod';
import { messageOf, TazunaError } from '../../model/errors.ts';
import { decodeText } from '../../model/system/text.ts';

const text = z.union([z.string(), z.number().transform(String)], 'expected text');
const optionalText = text.nullish();

const clusterSchema = z.looseObject({
  server: optionalText,
  'certificate-authority': optionalText,
  'certificate-authority-data': optionalText,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': optionalText,
  'proxy-url': optionalText,
  'disable-compression': z.boolean().nullish(),
  extensions: z.array(z.looseObject({ name: text, extension: z.unknown().optional() })).nullish(),
});

const execSchema = z.looseObject({
  apiVersion: text,
  command: text,
  args: z.array(text).nullish(),
  env: z.array(z.object({ name: text, value: optionalText })).nullish(),
  installHint: optionalText,
  provideClusterInfo: z.boolean().nullish(),
});

const userSchema = z.looseObject({
  token: optionalText,
  tokenFile: optionalText,
  username: optionalText,
  password: optionalText,
  'client-certificate': optionalText,
  'client-certificate-data': optionalText,
  'client-key': optionalText,
  'client-key-data': optionalText,
  as: optionalText,
  'as-uid': optionalText,
  'as-groups': z.array(text).nullish(),
  'as-user-extra': z.record(z.string(), z.array(text)).nullish(),
  exec: execSchema.nullish(),
  'auth-provider': z.object({ name: text, config: z.record(z.string(), text).nullish() }).nullish(),
});

const contextSchema = z.object({ cluster: optionalText, user: optionalText, namespace: optionalText });

const fileSchema = z.object({
  'current-context': optionalText,
  clusters: z.array(z.object({ name: text, cluster: clusterSchema.nullish() })).nullish(),
  users: z.array(z.object({ name: text, user: userSchema.nullish() })).nullish(),
  contexts: z.array(z.object({ name: text, context: contextSchema.nullish() })).nullish(),
});

export type ClusterEntry = z.infer<typeof clusterSchema>;
export type UserEntry = z.infer<typeof userSchema>;
export type ExecEntry = z.infer<typeof execSchema>;
export type KubeconfigFile = z.infer<typeof fileSchema>;

/** Undefined when there is no such file. Paths in the result are absolute. */
export async function readKubeconfigFile(path: string): Promise<KubeconfigFile | undefined> {
  let bytes: Buffer;
  try {
    bytes = await readFile(path);
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new TazunaError('config', `Cannot read the kubeconfig ${path}: ${messageOf(thrown)}`);
  }
  const parsed = fileSchema.safeParse(parseYaml(decodeText(bytes, path), path));
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) => `${issue.path.join('.') || 'the top level'}: ${issue.message}`);
    throw invalid(path, faults.join('; '));
  }
  anchorPaths(parsed.data, dirname(resolve(path)));
  return parsed.data;
}

function parseYaml(source: string, path: string): unknown {
  if (source.replace(/^\s*#.*$/gm, '').trim() === '') return {};
  try {
    return load(source) ?? {};
  } catch (thrown) {
    // The parser's own message quotes the text around the fault, which may be a credential.
    const line = thrown instanceof YAMLException ? thrown.mark?.line : undefined;
    throw invalid(path, `it is not YAML${line === undefined ? '' : ` at line ${line + 1}`}`);
  }
}

function invalid(path: string, fault: string): TazunaError {
  return new TazunaError('config', `${path} is not a valid kubeconfig: ${fault}`, {
    remedy: 'Check it with `kubectl config view`.',
  });
}

function anchorPaths(file: KubeconfigFile, folder: string): void {
  for (const { cluster } of file.clusters ?? []) {
    if (cluster?.['certificate-authority']) {
      cluster['certificate-authority'] = resolve(folder, cluster['certificate-authority']);
    }
  }
  for (const { user } of file.users ?? []) {
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const) {
      if (user?.[key]) user[key] = resolve(folder, user[key]);
    }
    // A bare command is looked up in PATH.
    if (user?.exec && /[\\/]/.test(user.exec.command)) user.exec.command = resolve(folder, user.exec.command);
  }
}
