// The comment about a pull request's preview.
import type { ErrorReport } from '../../base/errors.ts';
import { heldManifests, type ResultDocument } from '../../contract/documents.ts';
import type { PreviewEntry } from '../../contract/previews.ts';
import { errorParts } from './error.ts';
import { fitMarkdown, type MarkdownOptions, titledList } from './fit.ts';
import { nameCode, noteMarkdown, sentence } from './phrases.ts';
import { resultParts } from './result.ts';

export interface PreviewOutcome {
  commit: string;
  /** Absent if the file could not be read. */
  namespace?: string;
  url?: string;
  /** Absent if the deploy failed before it had a plan. */
  result?: ResultDocument;
  error?: ErrorReport;
}

export type PreviewHealth = 'healthy' | 'not healthy' | 'failed' | 'cancelled' | 'not deployed';

export function previewHealthOf({ result, error }: PreviewOutcome): PreviewHealth {
  if (error?.code === 'cancelled') return 'cancelled';
  if (!result || result.outcome === 'refused') return 'not deployed';
  if (result.outcome !== 'succeeded') return 'failed';
  return result.unhealthy || result.paused || heldManifests(result).length > 0 ? 'not healthy' : 'healthy';
}

/** Parsing escapes the characters that could end the link. */
function link(url: string): string {
  const parsed = URL.parse(url);
  return parsed && /^https?:$/.test(parsed.protocol) ? `<${parsed.href}>` : nameCode(url);
}

export function previewMarkdown(outcome: PreviewOutcome, options: MarkdownOptions): string {
  const { commit, namespace, url, result, error } = outcome;
  const health = previewHealthOf(outcome);
  const facts = [
    url && health !== 'not deployed' && `- **URL:** ${link(url)}`,
    `- **Commit:** ${commit}`,
    `- **Health:** ${health}`,
    namespace && `- **Namespace:** ${nameCode(namespace)}`,
  ];
  const { notes = [], manifests = [] } = result?.plan ?? {};
  const warnings = [...notes, ...manifests.flatMap((manifest) => manifest.notes)].filter(
    ({ severity, denies }) => severity === 'warning' && !denies,
  );
  const parts = result ? resultParts(result) : error ? errorParts(error) : [];
  const notesPart = { block: titledList('Notes', warnings, noteMarkdown), rank: 4, share: 0.1 };
  return fitMarkdown(
    `### Tazuna preview: ${health}\n${facts.filter(Boolean).join('\n')}`,
    [...parts, notesPart],
    options,
  );
}

/** `reason` continues "because". */
export function pendingRemovalMarkdown({ namespace }: PreviewEntry, reason: string, options: MarkdownOptions): string {
  const line = `Namespace ${nameCode(namespace)} is being deleted, because ${sentence(`${reason}.`)}`;
  return fitMarkdown(`### Tazuna preview: being removed\n${line}`, [], options);
}

/** `reason` continues "because". Without `entry`, the pull request turned out to have no preview. */
export function removalMarkdown(entry: PreviewEntry | undefined, reason: string, options: MarkdownOptions): string {
  if (!entry)
    return fitMarkdown(
      `### Tazuna preview: removed\n${sentence(`There is no preview, because ${reason}.`)}`,
      [],
      options,
    );
  const { namespace, error, hookFailure, expired } = entry;
  const [state, verb] = error ? ['not removed', 'should be deleted'] : ['removed', 'was deleted'];
  const comeback = expired && !error ? ' While the pull request is open, a push brings it back.' : '';
  const hooks = titledList('Its uninstall failed', hookFailure ? [hookFailure] : [], sentence);
  return fitMarkdown(
    `### Tazuna preview: ${state}\nNamespace ${nameCode(namespace)} ${verb}, because ${sentence(`${reason}.`)}${comeback}`,
    [...(error ? errorParts(error) : []), { block: hooks, rank: 4 }],
    options,
  );
}
