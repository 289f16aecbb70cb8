import * as z from 'zod/mini';
import type { Provider } from '../manifest.ts';
import { ignoresHeader, matching, noted, optional, required, textByName } from '../reader/field-notes.ts';
import { freezes, kindName, policies } from './checks.ts';
import { testSchema } from './cluster-test.ts';
import { manifestSchema } from './manifest.ts';
import { preview } from './preview.ts';
import { namespaceName } from './sources.ts';
import { tfstateSource, tfstates } from './tfstates.ts';

const uid = matching(/^[^\s,]+$/, 'one UID, or a list of them');

const guardShape = {
  context_matches: optional(z.array(z.string()), "Go regular expressions for the kube context's whole name."),
  context_match_mode: optional(z.enum(['or', 'and']), 'Whether one pattern must match, or all. Default: or.'),
  cluster_uid: optional(z.union([uid, z.array(uid)]), 'The UID of the kube-system namespace, or a list of them.', {
    ifEmpty: "Set it to the output of `kubectl get namespace kube-system -o jsonpath='{.metadata.uid}'`, or remove it.",
  }),
};
const guardSchema = z.object(guardShape);

const healthCheckSchema = z.object({
  apiVersion: matching(/^([a-z0-9.-]+\/[a-z0-9]+|v1)$/, 'a group and a version, such as example.com/v1'),
  kind: optional(z.string(), 'Default: every kind of the group.'),
  current: required('A CEL expression that is true when the object is healthy.'),
  inProgress: optional(z.string(), 'A CEL expression that is true while the wait must go on. It is tried first.'),
  failed: optional(z.string(), 'A CEL expression that is true when the object has failed for good.'),
});

/** The options of each provider type, under a key that is the type's name. */
const providerOptions = {
  onepassword: optional(z.object({}), 'type: onepassword has no options.'),
  envfile: optional(
    z.object({ path: required('A file of KEY=VALUE lines: absolute, or relative to the root file.') }),
    'Options of type: envfile.',
  ),
  sops: optional(
    z.object({ path: required('A file that SOPS encrypted: absolute, or relative to the root file.') }),
    'Options of type: sops.',
  ),
  tfstate: optional(z.object({ source: tfstateSource }), 'Options of type: tfstate.'),
} satisfies Record<Provider['type'], z.ZodMiniType>;

export const PROVIDER_TYPES = Object.keys(providerOptions) as Provider['type'][];

const providerSchema = z.object({
  name: required('The name that GenesisSecret files use.'),
  type: noted(z.enum(PROVIDER_TYPES), {
    description: `${PROVIDER_TYPES.join(' or ')}.`,
  }),
  ...providerOptions,
});

const manifests = optional(z.array(manifestSchema), 'What to deploy.');

const vars = optional(textByName, 'Text that templates read as .Vars.NAME. An environment overrides spec.');

/** Beside one of these an unknown key is an error, since a misspelt `after` or `soak` would deploy too early. */
const ROLLOUT_KEYS = ['context', 'after', 'soak'];

const environmentSchema = z.object({
  context: optional(required('A name.'), 'The kube context to use, unless one is given.', {
    ifEmpty: 'Name a context of the kubeconfig, or remove it.',
  }),
  after: optional(z.array(required('A name.')), 'The environments that must be green before this one deploys.'),
  soak: optional(z.union([z.string(), z.int()]), 'How long a deploy must stay healthy to be green, such as 10m.'),
  ...guardShape,
  vars,
  freezes,
  preview,
});

const specShape = {
  minimumSupportedTazunaVersion: optional(z.string(), 'Older versions of tazuna refuse the file.'),
  ...guardShape,
  vars,
  environments: optional(
    z.record(required('A name.'), noted(environmentSchema, { strict: ROLLOUT_KEYS })),
    'The names that -e takes, each with its own guard.',
  ),
  stateNamespace: optional(namespaceName, 'Where state is recorded. Default: tazuna.'),
  protectedKinds: optional(z.array(kindName), 'More kinds whose deletion is destructive, each as Kind or Kind.group.'),
  healthChecks: optional(z.array(healthCheckSchema), "When objects of a kind are healthy, as Flux's healthCheckExprs."),
  preflight: optional(z.enum(['warn', 'deny', 'off']), 'What a plan does when pods could not start. Default: warn.'),
  policies,
  freezes,
  providers: optional(z.array(providerSchema), 'Where GenesisSecret files get their values, besides default-op.'),
  tfstates,
  manifests,
  tests: optional(z.array(testSchema), 'Run once every manifest is applied.'),
};

const projectName = matching(/^.{1,253}$/, 'one line of up to 253 characters');

export const rootFileSchema = z.object({
  apiVersion: optional(z.literal('tazuna.pepabo.com/v1'), 'The version of this format.'),
  kind: optional(z.literal('Tazuna'), 'Always Tazuna.'),
  metadata: optional(
    z.object({
      name: optional(projectName, 'With a name, removing a manifest from the file is planned like any change.'),
      movedFrom: optional(
        z.union([z.string(), z.array(z.string())]),
        'Where this file was when it last applied, such as acme/shop:k8s/tazuna.yaml, or a list of such places.',
      ),
    }),
    "The project's identity, recorded in state.",
  ),
  spec: optional(z.object(specShape), 'The project.'),
});

function ignoredWhenIncluded(key: string): string | undefined {
  const name = Object.keys(specShape).find((candidate) => candidate.toLowerCase() === key.toLowerCase());
  if (name === 'minimumSupportedTazunaVersion') return '';
  return name && name !== 'manifests' ? 'an included file gives only its manifests' : undefined;
}

export const includedFileSchema = noted(
  z.object({ spec: z.optional(noted(z.object({ manifests }), { ignores: ignoredWhenIncluded })) }),
  { ignores: ignoresHeader },
);

export type EnvironmentInput = z.infer<typeof environmentSchema>;
export type GuardInput = z.infer<typeof guardSchema>;
export type HealthCheckInput = z.infer<typeof healthCheckSchema>;
export type ProviderInput = z.infer<typeof providerSchema>;
export type SpecInput = NonNullable<z.infer<typeof rootFileSchema>['spec']>;
