// What is deployed where, as text and as Markdown.
import { oneLine } from '../base/printable.ts';
import type { FleetStatusDocument } from '../contract/documents.ts';
import type { TargetStatus } from '../contract/fleet.ts';
import { describeRef } from '../objects/object.ts';
import { fitMarkdown, type MarkdownOptions, tableBlock, titledList } from './markdown/fit.ts';
import { nameCode, nameText, sentence } from './markdown/phrases.ts';
import { formatColumns } from './text/columns.ts';
import { joinParagraphs } from './text/style.ts';

type Targets = Pick<FleetStatusDocument, 'targets'>;

interface Column {
  title: string;
  values(target: TargetStatus): (string | false | undefined)[];
  /** For one value. Default: as text. */
  markdown?(value: string): string;
}

const HEALTH: Record<TargetStatus['health'], string> = {
  healthy: 'healthy',
  paused: 'paused',
  unhealthy: 'unhealthy',
  'not-deployed': 'not deployed',
  unknown: 'unknown',
};

function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

const COLUMNS: Column[] = [
  { title: 'Context', values: ({ context }) => [context], markdown: nameCode },
  { title: 'Commit', values: ({ commits }) => commits.map(shortCommit), markdown: nameCode },
  {
    title: 'Health',
    values: ({ health, held, unfinishedCommits, green }) => [
      HEALTH[health],
      held.length > 0 && 'held',
      unfinishedCommits.length > 0 && 'unfinished',
      green !== undefined && (green ? 'green' : 'not green'),
    ],
  },
  { title: 'Last deploy', values: ({ lastDeploy }) => [lastDeploy?.at.replace(/\.\d+Z$/, 'Z')] },
  { title: 'Actor', values: ({ lastDeploy }) => [lastDeploy?.actor] },
  {
    title: 'Pull request',
    values: ({ lastDeploy }) => lastDeploy?.pullRequests?.map((number) => `#${number}`) ?? [],
    // A number is safe as it is, and GitHub links it.
    markdown: String,
  },
  { title: 'Approvers', values: ({ lastDeploy }) => lastDeploy?.approvers ?? [] },
  { title: 'Images', values: ({ images }) => images, markdown: nameCode },
];

function valuesOf(column: Column, target: TargetStatus): string[] {
  return column.values(target).filter((value): value is string => Boolean(value));
}

/** The column of names, which have the file only if there are several, and the other columns that are not empty. */
function columnsOf(targets: TargetStatus[]): [Column, ...Column[]] {
  const severalFiles = new Set(targets.map(({ file }) => file)).size > 1;
  const name = ({ file, environment }: TargetStatus): string[] => [
    severalFiles && environment ? `${file} ${environment}` : (environment ?? file),
  ];
  const filled = COLUMNS.filter((column) => targets.some((target) => valuesOf(column, target).length > 0));
  return [{ title: 'Target', values: name }, ...filled];
}

function remarksOn({ error, held, unfinishedCommits, notReady }: TargetStatus): string[] {
  return [
    ...(error ? [[error.message, error.remedy].filter(Boolean).join(' ')] : []),
    ...held.map((name) => `Manifest ${name} is held after a rollback.`),
    ...unfinishedCommits.map((commit) => `The deploy of ${shortCommit(commit)} has failed or is still going.`),
    ...notReady.map(({ object, reason }) => `${describeRef(object)}: ${reason}`),
  ];
}

function remarksOf(targets: TargetStatus[], names: Column): string[] {
  return targets.flatMap((target) => remarksOn(target).map((remark) => `${valuesOf(names, target)}: ${remark}`));
}

export function fleetStatusText({ targets }: Targets): string {
  const columns = columnsOf(targets);
  const rows = targets.map((target) => columns.map((column) => valuesOf(column, target).join(', ')));
  const table = formatColumns([columns.map(({ title }) => title.toUpperCase()), ...rows]);
  return joinParagraphs([table, remarksOf(targets, columns[0]).map(oneLine)]);
}

export function fleetStatusMarkdown({ targets }: Targets, options: MarkdownOptions): string {
  const columns = columnsOf(targets);
  const healthy = targets.filter(({ health }) => health === 'healthy').length;
  const cells = (target: TargetStatus): string[] =>
    columns.map((column) =>
      valuesOf(column, target)
        .map(column.markdown ?? nameText)
        .join(', '),
    );
  const titles = columns.map(({ title }) => title);
  return fitMarkdown(
    `### What is deployed where\n**${healthy} of ${targets.length} healthy**`,
    [
      { block: tableBlock(titles, targets, cells), rank: 1, share: 0.8 },
      { block: titledList('Needs attention', remarksOf(targets, columns[0]), sentence), rank: 2 },
    ],
    options,
  );
}
