// The options of each manifest type.
import * as z from 'zod/mini';
import type { ManifestType } from '../../contract/manifest-type.ts';
import { blocksChosenBy, matching, noted, optional, required } from '../reader/field-notes.ts';
import { tfstateSource } from './tfstates.ts';

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
export const namespaceName = matching(NAMESPACE, 'a namespace name: up to 63 of a-z, 0-9 and inner "-"');

const defaultNamespace = optional(z.string(), 'The namespace of objects that name none.');

const kustomizeSchema = z.object({
  defaultNamespace,
  enableHelm: optional(z.boolean(), 'Render helmCharts. Default: false.'),
  enablePlugins: optional(z.boolean(), 'Run plugins and functions, which may be any program. Default: false.'),
  loadRestrictor: optional(z.enum(['rootOnly', 'none']), "none allows files outside the kustomization's folder."),
});

const varSchema = noted(
  z.object({
    from: noted(z.enum(['env', 'static', 'op', 'tfstate']), {
      description: 'Where the value comes from: env, static, op or tfstate.',
    }),
    env: optional(z.string(), 'The name of an environment variable.'),
    static: optional(z.string(), 'A string.'),
    staticSlice: optional(z.array(z.string()), 'A list of strings.'),
    staticMap: optional(z.record(z.string(), z.string()), 'A map of strings.'),
    op: optional(
      z.object({
        key: noted(z.enum(['id', 'label']), { description: 'Whether "field" is an id or a label.' }),
        vault: required('The 1Password vault.'),
        item: required('The item in the vault.'),
        field: required('The field of the item.'),
      }),
      'A field of a 1Password item.',
    ),
    tfstate: optional(
      z.object({ source: tfstateSource, address: required('Such as output.vpc_id or aws_vpc.main.id.') }),
      'A value in a Terraform state. It keeps its type.',
    ),
  }),
  {
    ignores: blocksChosenBy('from', {
      env: ['env'],
      static: ['static', 'staticSlice', 'staticMap'],
      op: ['op'],
      tfstate: ['tfstate'],
    }),
  },
);

const helmfileSchema = z.object({
  vars: optional(z.record(z.string(), varSchema), 'Inputs of the helmfile, as .StateValues.NAME and .Values.NAME.'),
  includeCRDs: optional(z.boolean(), "Also deploy each chart's crds/ directory. Default: false."),
  defaultNamespace,
  extraValueFiles: optional(z.array(z.string()), "Values for every release, relative to the helmfile's directory."),
  wait: optional(z.boolean(), 'True means the same as "wait: true" on the manifest.'),
  timeoutSeconds: optional(z.int(), 'The same as "timeout" on the manifest.'),
  kubeVersion: optional(z.string(), "The Kubernetes version that charts see. Default: the cluster's."),
  hooks: optional(z.boolean(), 'False drops Helm hooks. Default: true.'),
  environment: optional(z.string(), "helmfile's --environment. Default: the run's environment."),
  selectors: optional(z.array(required('Such as tier=web,name!=cache.')), 'Deploy only the releases that match one.'),
  syncHooks: optional(z.boolean(), 'Run presync and postsync commands at the apply. Default: false.'),
});

const helmSchema = z.object({
  chart: optional(z.string(), 'A remote chart, in place of "path": a name in "repo", or an oci:// address.'),
  repo: optional(z.string(), "The URL of the remote chart's repository."),
  version: optional(z.string(), "The remote chart's version. Default: the latest."),
  releaseName: optional(z.string(), "Default: the manifest's name."),
  namespace: optional(namespaceName, "The release's namespace, created if missing. Default: default."),
  values: optional(z.record(z.string(), z.unknown()), 'Values that override those of the files.'),
  valuesFiles: optional(z.array(required('A path.')), 'Values files. Later ones win.'),
  secretValuesFiles: optional(z.array(required('A path.')), 'Values files that `tazuna secret` encrypted.'),
});

const delegateSchema = noted(
  z.object({
    type: noted(z.enum(['helmfile', 'kustomize']), { description: 'helmfile or kustomize.' }),
    helmfile: optional(helmfileSchema, 'Options for a helmfile.'),
    kustomize: optional(kustomizeSchema, 'Options for a kustomization.'),
  }),
  {
    description: 'How to render the unpacked artifact.',
    ignores: blocksChosenBy('type', { helmfile: ['helmfile'], kustomize: ['kustomize'] }),
  },
);

const orasSchema = z.object({
  reference: required('registry/repository:tag or registry/repository@sha256:...'),
  target: optional(z.string(), 'A path inside the artifact. Default: its root.'),
  plainHTTP: optional(z.boolean(), 'Use HTTP. Default: false.'),
  insecureSkipVerify: optional(z.boolean(), "Do not check the registry's certificate. Default: false."),
  auth: optional(
    z.object({ username: optional(z.string(), 'The user.'), password: optional(z.string(), 'The password.') }),
    "Default: Docker's stored login, else anonymous.",
  ),
  delegate: delegateSchema,
});

/** The keys of a manifest that hold the options of one type. */
export const sourceOptions = {
  kustomize: optional(kustomizeSchema, 'Options of type: kustomize.'),
  helmfile: optional(helmfileSchema, 'Options of type: helmfile.'),
  helm: optional(helmSchema, 'Options of type: helm.'),
  oras: optional(orasSchema, 'Options of type: oras.'),
  genesisSecret: optional(z.object({}), 'type: genesissecret has no options.'),
  yaml: optional(z.object({ defaultNamespace }), 'Options of type: yaml.'),
};

const OPTION_KEYS: Record<ManifestType, (keyof typeof sourceOptions)[]> = {
  kustomize: ['kustomize'],
  helmfile: ['helmfile'],
  helm: ['helm'],
  oras: ['oras'],
  genesissecret: ['genesisSecret'],
  yaml: ['yaml'],
};

export const ignoresOtherTypes = blocksChosenBy('type', OPTION_KEYS);

export type VarInput = z.infer<typeof varSchema>;
export type HelmfileInput = z.infer<typeof helmfileSchema>;
export type OrasInput = z.infer<typeof orasSchema>;
