// Reads a fleet's comments as a person does.
import { ENVIRONMENT_NAMES } from './fleet.ts';

const ANY_NAME = new RegExp(ENVIRONMENT_NAMES.join('|'));

/** Whether a list of targets, such as `staging, europe` or `both targets`, leaves this one out. */
const leavesOut = (targets: string, name: string) => ANY_NAME.test(targets) && !targets.includes(name);

/** The lines of a fleet's plan comment that it does not give as only other targets'. */
export function partFor(comment: string, name: string): string {
  let [inSection, inLines] = [true, true];
  const concernsIt = (line: string) => {
    const [, section] = /<summary>.*; ([^;]*)\)<\/summary>/.exec(line) ?? [];
    const [, lines] = /^# in (.*):$/.exec(line) ?? [];
    const [, own = ''] = / — ([^—]*)$/.exec(line) ?? /^\| ([^|]*) \|/.exec(line) ?? [];
    if (section) inSection = !leavesOut(section, name);
    if (lines) inLines = !leavesOut(lines, name);
    if (line === '</details>') [inSection, inLines] = [true, true];
    return inSection && inLines && !leavesOut(own, name);
  };
  return comment.split('\n').filter(concernsIt).join('\n');
}

export interface RolloutReport {
  /** `succeeded`, `stopped` or `is running`. */
  verdict: string;
  /** By target. One without changes has no row. */
  rows: Record<string, string>;
}

export function rolloutReportIn(text: string): RolloutReport | undefined {
  const [, verdict] = /^### Tazuna rollout (.*)/m.exec(text) ?? [];
  const rows = [...text.matchAll(/^\| `?(\w+)`? \| \**([a-z]+)\** \|/gm)].filter(([, name]) => ANY_NAME.test(name));
  return verdict ? { verdict, rows: Object.fromEntries(rows.map(([, name, outcome]) => [name, outcome])) } : undefined;
}
