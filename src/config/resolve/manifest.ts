import { DURATION_FORM, parseTimeout } from '../../base/duration.ts';
import type { TazunaError } from '../../base/errors.ts';
import type { UpgradePolicy } from '../../contract/upgrade-policy.ts';
import { type FieldPath, parsePath } from '../../objects/field-path.ts';
import type { Manifest } from '../manifest.ts';
import type { Findings } from '../reader/findings.ts';
import type { ManifestInput } from '../schema/manifest.ts';
import type { UpgradePolicyInput } from '../schema/upgrade-policy.ts';
import { millisecondsOf, resolveTests } from './cluster-tests.ts';
import type { NamedEntry } from './names.ts';
import type { ResolveContext } from './paths.ts';
import { resolveSource } from './source.ts';

function waitingOf(entry: ManifestInput, findings: Findings): Pick<Manifest, 'wait' | 'timeoutMs'> {
  const helmfile = entry.helmfile ?? entry.oras?.delegate.helmfile;
  const inline = entry.wait ?? (entry.type === 'helm' || helmfile?.wait);
  const wait = entry.wait === false ? 'never' : inline ? 'inline' : 'deferred';
  if (!entry.timeout) return { wait, timeoutMs: millisecondsOf(helmfile?.timeoutSeconds) };
  const timeoutMs = parseTimeout(String(entry.timeout));
  if (!timeoutMs) {
    const remedy = `Write ${DURATION_FORM}, or a number of seconds, above zero.`;
    findings.error([entry, 'timeout'], `"timeout" cannot be "${entry.timeout}"`, remedy);
  }
  return { wait, timeoutMs };
}

function fieldPaths(texts: string[], findings: Findings): FieldPath[] {
  return texts.flatMap((text, index) => {
    const path = parsePath(text);
    if (path) return [path];
    const remedy = 'Write it as spec.replicas, data["tls.key"] or spec.template.spec.containers[name=api].image.';
    findings.error([texts, index], `"${text}" is not the path of a field`, remedy);
    return [];
  });
}

function upgradePolicyOf({ components = {}, ...input }: UpgradePolicyInput): UpgradePolicy {
  return {
    governanceMode: input.governanceMode ?? 'kubernetes-native',
    fallbackStorageClass: input.fallbackStorageClass || undefined,
    select: input.select,
    components: Object.fromEntries(
      Object.entries(components).map(([name, { connectsTo = [] }]) => [name, { connectsTo }]),
    ),
    rules: input.rules ?? {},
    accept: input.accept ?? [],
  };
}

export async function resolveManifests(
  entries: NamedEntry[],
  context: ResolveContext,
  unreadEntries?: ReadonlyMap<ManifestInput, TazunaError>,
): Promise<Manifest[]> {
  const { findings } = context;
  const manifests: Manifest[] = [];
  for (const { entry, name } of entries) {
    const source = resolveSource({ entry, name }, context);
    // Resolved even without a source, so that every problem of the entry is reported.
    const settings = {
      description: entry.description ?? '',
      tags: entry.tags ?? [],
      dependsOn: [...new Set(entry.dependsOn)],
      tests: await resolveTests(entry.tests, findings),
      ...waitingOf(entry, findings),
      ignoreFields: (entry.ignoreFields ?? []).map((rule) => ({ ...rule, paths: fieldPaths(rule.paths, findings) })),
      substitute: entry.substitute,
      upgradePolicy: entry.upgradePolicy && upgradePolicyOf(entry.upgradePolicy),
      gitopsAnnotations: entry.gitopsAnnotations,
      unread: unreadEntries?.get(entry),
    };
    if (source) manifests.push({ name, source, ...settings });
  }
  return manifests;
}
