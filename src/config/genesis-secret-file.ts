import { relative } from 'node:path';
import * as z from 'zod/mini';
import { ignoresHeader, noted, optional, required } from './reader/field-notes.ts';
import { Findings, invalidFileError } from './reader/findings.ts';
import { readSource } from './reader/read-source.ts';
import { SchemaReader } from './reader/schema-reader.ts';
import { parseYamlTree } from './reader/yaml-tree.ts';

/** The built-in 1Password provider. */
export const DEFAULT_PROVIDER = 'default-op';

export const INVALID_URI = '"uri" is not the address of a 1Password item';

export interface SecretSource {
  /** From `uri`. Always present under the default provider; under another, only when `uri` is a valid one. */
  item?: { vault: string; item: string };
  preferLabel: boolean;
  /** The source's keys, each with its key in the output. */
  items: { key: string; mapTo: string }[];
}

export type SecretOutput =
  | { kind: 'stdout' }
  | {
      kind: 'kubernetesSecret';
      name: string;
      namespace?: string;
      type: string;
      labels: Record<string, string>;
      annotations: Record<string, string>;
    };

interface GenesisSecretFile {
  provider: string;
  secrets: SecretSource[];
  outputs: SecretOutput[];
}

const textMap = z.optional(z.record(z.string(), z.string()));
const secretSchema = z.object({
  uri: z.optional(z.string()),
  preferLabel: z.optional(z.boolean()),
  items: z.optional(z.record(z.string(), z.object({ mapTo: required('The key in the output.') }))),
});
const outputSchema = z.object({
  kubernetesSecret: z.optional(
    z.object({
      name: required("The Secret's name."),
      namespace: z.optional(z.string()),
      type: z.optional(z.string()),
      labels: textMap,
      annotations: textMap,
      context: z.optional(z.string()),
    }),
  ),
  stdout: optional(z.object({}), 'Print KEY=VALUE lines.'),
});
const fileSchema = noted(
  z.object({
    spec: noted(
      z.object({
        provider: z.optional(z.string()),
        secrets: z.optional(z.array(secretSchema)),
        outputs: z.optional(z.array(outputSchema)),
      }),
      { description: 'It holds "secrets" and "outputs".' },
    ),
  }),
  { ignores: ignoresHeader },
);

function parseItemUri(uri: string): SecretSource['item'] {
  const [, vault, item] = /^op:\/\/[^/?#]+\/([^/?#]+)\/([^/?#]+)\/?$/.exec(uri) ?? [];
  try {
    return vault && item ? { vault: decodeURIComponent(vault), item: decodeURIComponent(item) } : undefined;
  } catch {
    return undefined;
  }
}

function resolveSecret(secret: z.infer<typeof secretSchema>, needsUri: boolean, findings: Findings): SecretSource {
  const item = parseItemUri(secret.uri ?? '');
  if (!item && needsUri) {
    const remedy = 'Write op://HOST/VAULT/ITEM, such as op://example.1password.com/prod/db. Fields go under "items".';
    findings.error([secret, 'uri'], INVALID_URI, remedy);
  }
  const items = Object.entries(secret.items ?? {}).map(([key, { mapTo }]) => ({ key, mapTo }));
  return { ...(item ? { item } : {}), preferLabel: secret.preferLabel ?? false, items };
}

function resolveOutput(output: z.infer<typeof outputSchema>, findings: Findings): SecretOutput {
  if (Boolean(output.kubernetesSecret) === Boolean(output.stdout)) {
    const remedy = 'Give it either "kubernetesSecret" or "stdout: {}".';
    findings.error([output, 'kubernetesSecret'], 'an output must be of exactly one kind', remedy);
  }
  if (!output.kubernetesSecret) return { kind: 'stdout' };
  const { name, namespace, type, labels = {}, annotations = {} } = output.kubernetesSecret;
  const place = namespace ? { namespace } : {};
  return { kind: 'kubernetesSecret', name, ...place, type: type || 'Opaque', labels, annotations };
}

/** Returns what is valid in the file. `onePassword` names the declared providers that also require a `uri`. */
export async function inspectGenesisSecretFile(
  path: string,
  onePassword: string[],
  findings: Findings,
): Promise<GenesisSecretFile | undefined> {
  const source = await readSource(path, findings);
  const tree = source && parseYamlTree(source, findings);
  const spec = tree && new SchemaReader(findings, { guarded: false }).read(fileSchema, tree)?.spec;
  if (!spec) return undefined;
  const provider = spec.provider || DEFAULT_PROVIDER;
  const needsUri = provider === DEFAULT_PROVIDER || onePassword.includes(provider);
  if (!spec.outputs?.length && !findings.hasErrors) {
    findings.error([spec, 'outputs'], 'the file has no outputs', 'Add a "kubernetesSecret" under "outputs".');
  }
  return {
    provider,
    secrets: (spec.secrets ?? []).map((secret) => resolveSecret(secret, needsUri, findings)),
    outputs: (spec.outputs ?? []).map((output) => resolveOutput(output, findings)),
  };
}

/** Throws with every problem of an invalid file. A valid one has at least one output. */
export async function readGenesisSecretFile(path: string): Promise<GenesisSecretFile> {
  const findings = new Findings();
  const file = await inspectGenesisSecretFile(path, [], findings);
  if (!file || findings.hasErrors) throw invalidFileError(relative('.', path), findings.problems);
  return file;
}
