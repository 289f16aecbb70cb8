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

function because(reason: string, expired = false): string {
  const comeback = expired ? ' While the pull request is open, a push brings it back.' : '';
  return `because ${sentence(`${reason}.`)}${comeback}`;
}

/** Written before a removal. It stays true if that is interrupted. */
export function endMarkdown({ namespace, expired }: PreviewEntry, reason: string, options: MarkdownOptions): string {
  const rest = `This run, or else the next sweep, deletes namespace ${nameCode(namespace)}.`;
  return fitMarkdown(
    `### Tazuna preview: ended\nThe preview has ended, ${because(reason, expired)} ${rest}`,
    [],
    options,
  );
}

/** For a pull request that turned out to have no preview. */
export function absenceMarkdown(reason: string, options: MarkdownOptions): string {
  return fitMarkdown(`### Tazuna preview: removed\nThere is no preview, ${because(reason)}`, [], options);
}

export function removalMarkdown(entry: PreviewEntry, reason: string, options: MarkdownOptions): string {
  const { namespace, error, hookFailure, url, expired } = entry;
  if (error?.code === 'superseded') {
    const lines = ['### Tazuna preview: kept', sentence(error.message), url && `- **URL:** ${link(url)}`];
    return fitMarkdown(lines.filter(Boolean).join('\n'), [], options);
  }
  const [state, fate] = error
    ? ['not removed', `should be deleted, ${because(reason)}`]
    : ['removed', `was deleted, ${because(reason, expired)}`];
  const hooks = titledList('Its uninstall failed', hookFailure ? [hookFailure] : [], sentence);
  return fitMarkdown(
    `### Tazuna preview: ${state}\nNamespace ${nameCode(namespace)} ${fate}`,
    [...(error ? errorParts(error) : []), { block: hooks, rank: 4 }],
    options,
  );
}
