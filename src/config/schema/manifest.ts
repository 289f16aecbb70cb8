import * as z from 'zod/mini';
import { MANIFEST_TYPES } from '../../contract/manifest-type.ts';
import { fieldOf, noted, optional, required, textByName } from '../reader/field-notes.ts';
import type { YamlMap } from '../reader/yaml-tree.ts';
import { testSchema } from './cluster-test.ts';
import { ignoresOtherTypes, sourceOptions } from './sources.ts';
import { upgradePolicySchema } from './upgrade-policy.ts';

const ignoreRuleSchema = z.object({
  kind: required("The objects' kind, such as Deployment."),
  name: optional(z.string(), 'Default: any name.'),
  namespace: optional(z.string(), 'Default: any namespace.'),
  paths: noted(z.array(z.string()), { description: 'Such as spec.replicas or data["tls.key"].' }),
});

const shape = {
  name: optional(z.string(), 'Unique in the project: a-z, 0-9 and "-". State is recorded under it.'),
  description: optional(z.string(), 'Shown in logs.'),
  type: optional(
    noted(z.enum(MANIFEST_TYPES), {
      unsupported: { parallel: 'List its children as manifests. With dependsOn, independent ones run in parallel.' },
    }),
    'What renders the manifest. Required, except with "includes".',
  ),
  path: optional(z.string(), "The source, relative to the root file's directory."),
  tags: optional(z.array(z.string()), 'Labels for --tags.'),
  dependsOn: optional(z.array(z.string()), 'Manifests that must finish first.'),
  includes: optional(
    z.array(z.object({ path: optional(z.string(), "Required. Relative to the root file's directory.") })),
    'Files whose manifests replace this entry.',
  ),
  wait: optional(z.boolean(), 'True: be ready before dependents start. False: never wait. Default: wait at the end.'),
  timeout: optional(z.union([z.string(), z.int()]), 'Deadline for its waits: a duration such as 10m, or seconds.'),
  substitute: optional(textByName, 'Values for the placeholders of these names in the rendered objects.'),
  ignoreFields: optional(z.array(ignoreRuleSchema), 'Fields that keep their live value once the object exists.'),
  upgradePolicy: optional(upgradePolicySchema, "{} turns on the rules that keep an operator's changes.", {
    ifEmpty: 'Write "upgradePolicy: {}" to turn the rules on, or remove the key.',
  }),
  gitopsAnnotations: optional(z.boolean(), "Follow Flux's and Argo CD's annotations for skip, force, waves and hooks."),
  tests: optional(z.array(testSchema), 'Run straight after this manifest.'),
  ...sourceOptions,
};

function ignores(key: string, map: YamlMap): string | undefined {
  if (!Object.hasOwn(shape, key) || ['name', 'description', 'includes'].includes(key)) return undefined;
  const includes = fieldOf(map, 'includes');
  const including = includes?.kind === 'list' && includes.items.length > 0;
  return including ? 'included manifests inherit nothing from their entry' : ignoresOtherTypes(key, map);
}

export const manifestSchema = noted(z.object(shape), { ignores });

export type ManifestInput = z.infer<typeof manifestSchema>;
