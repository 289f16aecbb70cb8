// The pull request comment of a fleet. It has the parts of one target's comment, and says each thing once.
import { groupBy } from '../../../base/group-by.ts';
import { oneLine } from '../../../base/printable.ts';
import { heldManifests, type PlanDocument } from '../../../contract/documents.ts';
import { isHoldWarning } from '../../holds.ts';
import { hasNews } from '../../news.ts';
import { countsText, plural } from '../../wording.ts';
import { errorParts } from '../error.ts';
import { type Block, fitMarkdown, framed, inOrder, type Part, stack, titledList, whole } from '../fit.ts';
import { details, htmlText } from '../markup.ts';
import { nameCode, sentence } from '../phrases.ts';
import { type PlanContent, planContent } from '../plan-content.ts';
import { alertBlock, type PlanMarkdownOptions, planParts } from '../plan-parts.ts';
import { type Differences, differencesOf } from './differences.ts';
import { type FleetChange, fleetChanges, fleetDiffEntries } from './diffs.ts';
import { linesWithTargets, type Named, namesAmong, targetNames } from './names.ts';
import { NAMESPACE, withNamespacePlaceholders } from './namespaces.ts';
import { fleetTables } from './table.ts';
import type { PlannedTarget, ViewedTarget } from './target.ts';

const MOST_IN_SUMMARY = 4;

function isWorthARow({ plan }: ViewedTarget): boolean {
  return !plan || hasNews(plan) || heldManifests(plan).length > 0;
}

/** A held manifest stops a rollout, so its warning joins those about rollbacks at the top. */
function withHoldsOnTop(plan: PlanDocument): PlanDocument {
  const holds = plan.manifests.flatMap(({ name, notes }) =>
    notes.filter(isHoldWarning).map((note) => ({ ...note, message: `${name}: ${note.message}` })),
  );
  const manifests = plan.manifests.map((one) => ({ ...one, notes: one.notes.filter((note) => !isHoldWarning(note)) }));
  return { ...plan, manifests, notes: [...plan.notes, ...holds] };
}

function planned(target: ViewedTarget): PlannedTarget[] {
  return target.plan ? [{ ...target, plan: target.plan, content: planContent(withHoldsOnTop(target.plan)) }] : [];
}

/** Of a project without changes, only this warning is shown: its plan may be empty for the wrong reason. */
function baseWarnings({ plan }: ViewedTarget): string[] {
  return (plan?.notes ?? []).filter(({ topic }) => topic === 'undeployed-base').map(({ message }) => sentence(message));
}

function headOf(all: ViewedTarget[], shown: ViewedTarget[], quietProjects: number): string {
  const count = (test: (target: ViewedTarget) => unknown): number => shown.filter(test).length;
  const changing = count(({ plan }) => plan?.hasChanges);
  const isWhole = shown.every(({ plan }) => plan);
  const lead = changing > 0 ? `**Changes in ${plural(changing, 'target')}**` : isWhole && '**No changes**';
  const others = countsText([
    [count(({ error }) => error), 'failed to plan'],
    [count(({ plan, error }) => !plan && !error), 'not compared'],
    [lead && changing === 0 ? 0 : count(({ plan }) => plan && !plan.hasChanges), 'without changes'],
  ]);
  const quiet = quietProjects > 0 && shown.length > 0 && `${plural(quietProjects, 'more project')} without changes`;
  return `### Tazuna plan for ${plural(all.length, 'target')}\n${[lead, others, quiet].filter(Boolean).join(', ')}`;
}

/** The first line of each distinct error in a box, and the whole of it folded. */
function failureBlocks(targets: ViewedTarget[], names: (some: Named[]) => string): { box: Block; errors: Block } {
  const failed = targets.flatMap(({ error, ...target }) => (error ? { ...target, error } : []));
  const lines = linesWithTargets(failed, ({ error }) => [sentence(error.message.trim().split('\n', 1)[0] ?? '')]);
  const errors = [...groupBy(failed, ({ error }) => JSON.stringify(error)).values()].map((same) => {
    const where = targetNames(
      same.map(({ name }) => name),
      targets.map(({ name }) => name),
      oneLine,
      MOST_IN_SUMMARY,
    );
    return framed(stack(errorParts(same[0].error)), (body) => details(`The error in ${htmlText(where)}`, body));
  });
  const items = lines.map(({ line, targets }) => `**The plan failed** in ${names(targets)}: ${line}`);
  return { box: alertBlock('CAUTION', items), errors: inOrder(...errors) };
}

function differencesByName(targets: PlannedTarget[], changes: FleetChange[]): Map<string, Differences> {
  const byProject = groupBy(changes, ([{ target }]) => target.project);
  const projects = [...groupBy(targets, ({ project }) => project)];
  return new Map(projects.flatMap(([project, own]) => differencesOf(own, byProject.get(project) ?? [])));
}

export function fleetPlanMarkdown(all: ViewedTarget[], options: PlanMarkdownOptions): string {
  const projects = [...groupBy(all, ({ project }) => project).values()];
  const quiet = projects.filter((targets) => !targets.some(isWorthARow));
  const shown = withNamespacePlaceholders(projects.filter((targets) => !quiet.includes(targets)).flat());
  const plans = shown.flatMap(planned);
  const names = namesAmong(all);
  const merged = <T extends Named>(targets: T[], linesOf: (target: T) => string[]): string[] =>
    linesWithTargets(targets, linesOf).map(({ line, targets }) => `${line} — ${names(targets)}`);
  const ofAll = (part: Exclude<keyof PlanContent, 'diffs' | 'mostWarnings' | 'warnings'>): string[] =>
    merged(plans, ({ content }) => content[part]);

  const changes = fleetChanges(plans);
  const differences = differencesByName(plans, changes);
  const warnings = new Map(plans.map(({ name, content }) => [name, content.warnings]));
  const content: PlanContent = {
    undone: ofAll('undone'),
    denials: ofAll('denials'),
    verdicts: ofAll('verdicts'),
    losses: ofAll('losses'),
    warnings: merged(all, (target) => warnings.get(target.name) ?? baseWarnings(target)),
    mostWarnings: Math.max(1, ...plans.map((target) => target.content.mostWarnings)),
    deleted: ofAll('deleted'),
    recreated: ofAll('recreated'),
    held: ofAll('held'),
    diffs: fleetDiffEntries(changes, all),
    notes: ofAll('notes'),
    sources: ofAll('sources'),
  };
  const { overview, full } = fleetTables(shown, differences);
  const highlights = merged(plans, ({ name }) => differences.get(name)?.commonHighlights ?? []);
  const legend = shown.some(({ namespace }) => namespace)
    ? `${nameCode(NAMESPACE)} stands for a target's own namespace, which its row names.`
    : '';
  const { box, errors } = failureBlocks(all, names);
  const tables: Part[] = [
    { block: overview, rank: 3, share: 0.1 },
    { block: titledList('Highlights', highlights, String), rank: 6, share: 0.05 },
    { block: whole(legend), rank: 1, share: 1 },
    { block: full, rank: 6, share: 0.15 },
    { block: errors, rank: 6, share: 0.1 },
  ];
  const changing = plans.filter(({ plan }) => plan.hasChanges);
  const digest = ({ name, plan }: PlannedTarget): string => `${nameCode(name)}: ${nameCode(plan.digest)}`;
  return fitMarkdown(
    headOf(all, shown, quiet.length),
    [
      { block: box, rank: 1, share: 0.15 },
      ...planParts(content, tables, options),
      { block: titledList("Each target's digest", changing, digest, true), rank: 10 },
    ],
    options,
  );
}
