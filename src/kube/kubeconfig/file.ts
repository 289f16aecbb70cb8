import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { messageOf, TazunaError } from '../../base/errors.ts';
import { decodeText } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';

const CHECK_WITH_KUBECTL = 'Check it with `kubectl config view`.';

/** YAML reads `2024` as a number and `yes` as a boolean. kubectl refuses either where it expects text. */
const optionalText = z.string('expected text (put a number or a word such as `yes` in quotes)').nullish();
const text = optionalText.transform((value) => value ?? '');
const flag = z.boolean().nullish();
const base64 = optionalText.refine(
  (data) => z.regexes.base64.test(data?.replace(/[\r\n]/g, '') ?? ''),
  'expected base64',
);

/** A list in which no two entries have the same name. */
function namedList<Entry extends z.ZodType<{ name: string }>>(
  entry: Entry,
): z.ZodOptional<z.ZodNullable<z.ZodArray<Entry>>> {
  return z
    .array(entry)
    .superRefine((list, context) => {
      const names = list.map(({ name }) => name);
      const repeated = names.find((name, index) => names.indexOf(name) !== index);
      if (repeated !== undefined) context.addIssue(`the name "${repeated}" is used twice`);
    })
    .nullish();
}

const extensions = namedList(z.object({ name: text, extension: z.unknown().optional() }));

const clusterSchema = z.looseObject({
  server: optionalText,
  'certificate-authority': optionalText,
  'certificate-authority-data': base64,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': optionalText,
  'proxy-url': optionalText,
  'disable-compression': flag,
  extensions,
});

const execSchema = z.looseObject({
  apiVersion: text,
  command: text,
  args: z.array(text).nullish(),
  env: z.array(z.object({ name: text, value: text })).nullish(),
  installHint: optionalText,
  provideClusterInfo: flag,
  interactiveMode: optionalText,
});

const userSchema = z.looseObject({
  token: optionalText,
  tokenFile: optionalText,
  username: optionalText,
  password: optionalText,
  'client-certificate': optionalText,
  'client-certificate-data': base64,
  'client-key': optionalText,
  'client-key-data': base64,
  as: optionalText,
  'as-uid': optionalText,
  'as-groups': z.array(text).nullish(),
  'as-user-extra': z.record(z.string(), z.array(text).nullable()).nullish(),
  exec: execSchema.nullish(),
  'auth-provider': z.object({ name: text, config: z.record(z.string(), text).nullish() }).nullish(),
  extensions,
});

const contextSchema = z.object({ cluster: optionalText, user: optionalText, namespace: optionalText, extensions });

const fileSchema = z.object({
  apiVersion: z.enum(['v1', ''], 'expected v1').nullish(),
  kind: z.enum(['Config', ''], 'expected Config').nullish(),
  preferences: z.object({ colors: flag, extensions }).nullish(),
  'current-context': optionalText,
  clusters: namedList(z.object({ name: text, cluster: clusterSchema.nullish() })),
  users: namedList(z.object({ name: text, user: userSchema.nullish() })),
  contexts: namedList(z.object({ name: text, context: contextSchema.nullish() })),
  extensions,
});

export type ClusterEntry = z.infer<typeof clusterSchema>;
export type UserEntry = z.infer<typeof userSchema>;
export type ExecEntry = z.infer<typeof execSchema>;
export type KubeconfigFile = z.infer<typeof fileSchema>;

/** Undefined when there is no such file. Paths in the result are absolute. */
export async function readKubeconfigFile(path: string): Promise<KubeconfigFile | undefined> {
  const bytes = await readFile(path).catch((thrown: NodeJS.ErrnoException) => {
    if (thrown.code === 'ENOENT') return undefined;
    throw new TazunaError('config', `Cannot read the kubeconfig ${path}: ${messageOf(thrown)}`);
  });
  if (!bytes) return undefined;
  const parsed = fileSchema.safeParse(parseYaml(decodeText(bytes, path), path), { jitless: true });
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) => `${issue.path.join('.') || 'the top level'}: ${issue.message}`);
    const message = `${path} is not a valid kubeconfig: ${faults.join('; ')}`;
    throw new TazunaError('config', message, { remedy: CHECK_WITH_KUBECTL });
  }
  makePathsAbsolute(parsed.data, dirname(resolve(path)));
  return parsed.data;
}

/** As in kubectl, only the first document counts. */
function parseYaml(source: string, path: string): unknown {
  try {
    return parseYamlDocuments(source, `The kubeconfig ${path}`)[0] ?? {};
  } catch (thrown) {
    if (!(thrown instanceof TazunaError)) throw thrown;
    throw new TazunaError('config', thrown.message, { remedy: thrown.remedy ?? CHECK_WITH_KUBECTL });
  }
}

function makePathsAbsolute(file: KubeconfigFile, folder: string): void {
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
