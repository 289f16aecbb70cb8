import { DURATION_FORM, parseUnlimitedDuration } from '../../base/duration.ts';
import type { ProjectFiles } from '../files.ts';
import type { Source } from '../manifest.ts';
import { type Preview, previewNamespace, SAMPLE_PREVIEW } from '../preview.ts';
import type { Project } from '../project.ts';
import type { Findings } from '../reader/findings.ts';
import type { EnvironmentInput } from '../schema/file.ts';
import type { PreviewInput } from '../schema/preview.ts';
import { namespaceName } from '../schema/sources.ts';
import { slugOf } from './names.ts';

/** Leaves room in a namespace's 63 characters for `-pr-` and nine digits. */
const LONGEST_SAFE_NAME = 50;

function checkLimits(input: PreviewInput, findings: Findings): void {
  const { ttl, max } = input;
  if (ttl !== undefined && !parseUnlimitedDuration(ttl))
    findings.error([input, 'ttl'], `"${ttl}" is not a time to live`, `Write ${DURATION_FORM}. Three days are 72h.`);
  if (max !== undefined && max < 1) findings.error([input, 'max'], 'max must be 1 or more', 'Raise it, or remove it.');
}

function checkNamespace(project: string | undefined, name: string, input: PreviewInput, findings: Findings): void {
  if (project === undefined) {
    findings.error([input], 'previews need metadata.name', 'Add it. It names their namespaces, as in shop-pr-12.');
    return;
  }
  const namespace = previewNamespace(project, name);
  if (namespaceName.safeParse(namespace).success) return;
  const example = slugOf(slugOf(project).slice(0, LONGEST_SAFE_NAME)) || 'shop';
  const remedy = `Set metadata.name to at most ${LONGEST_SAFE_NAME} of a-z, 0-9 and inner "-", such as "${example}".`;
  findings.error([input], `a preview's namespace would be "${namespace}", which is not a valid name`, remedy);
}

function checkUrl(input: PreviewInput, findings: Findings): void {
  const { url } = input;
  if (url === undefined || (/^https?:\/\/\S+$/i.test(url) && URL.canParse(url))) return;
  findings.error([input, 'url'], `"${url}" is not a web address`, 'Write one that starts with https:// or http://.');
}

/** A preview is no stage of a rollout: it deploys before the merge, and is never green for anything else. */
function checkOrder(environments: Record<string, EnvironmentInput>, findings: Findings): void {
  for (const environment of Object.values(environments)) {
    const { after = [], preview } = environment;
    for (const key of ['after', 'soak'] as const) {
      if (preview && environment[key] !== undefined)
        findings.error([environment, key], `an environment of previews cannot have "${key}"`, 'Remove it.');
    }
    for (const [index, name] of after.entries()) {
      if (environments[name]?.preview)
        findings.error(
          [after, index],
          `after names "${name}", which is an environment of previews`,
          'Remove the name.',
        );
    }
  }
}

/** Checks the `preview` block of every environment. Returns the preview `name` if the selected one has such a block. */
export function resolvePreview(
  { name: project, spec }: Pick<ProjectFiles, 'name' | 'spec'>,
  { environment, preview: name = SAMPLE_PREVIEW }: { environment?: string; preview?: string },
  findings: Findings,
): Preview | undefined {
  const { environments = {} } = spec;
  checkOrder(environments, findings);
  for (const { preview: input } of Object.values(environments)) {
    if (!input) continue;
    checkLimits(input, findings);
    checkNamespace(project, name, input, findings);
  }
  const input = environment ? environments[environment]?.preview : undefined;
  if (!input) return undefined;
  checkUrl(input, findings);
  const { label, url, ttl, max } = input;
  const ttlMs = ttl === undefined ? undefined : parseUnlimitedDuration(ttl);
  return { name, namespace: previewNamespace(project ?? '', name), label, url, ttlMs, max };
}

/**
 * The project as a preview deploys it. Its state, tests and Helm releases move into the preview's namespace. Nothing in a preview is
 * worth keeping, so no policy judges its deletions.
 */
export function asPreview(project: Project, preview: Preview): Project {
  const { namespace } = preview;
  const moved = (tests: Project['tests']): Project['tests'] =>
    tests.map((test) => (test.namespace ? { ...test, namespace } : test));
  const placed = (source: Source): Source =>
    source.type === 'helm'
      ? { ...source, options: { ...source.options, namespace, declaredNamespace: source.options.namespace } }
      : source;
  return {
    ...project,
    preview,
    stateNamespace: namespace,
    tests: moved(project.tests),
    manifests: project.manifests.map((manifest) => ({
      ...manifest,
      source: placed(manifest.source),
      tests: moved(manifest.tests),
    })),
    policies: project.policies.map((policy) => ({
      ...policy,
      actions: policy.actions.filter((action) => action !== 'delete'),
    })),
  };
}
