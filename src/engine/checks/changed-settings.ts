// Warns when the settings of the checks differ from the last deploy's, since a pull request can switch its own check off.
import { groupBy } from '../../base/group-by.ts';
import { hashJson, jsonEqual } from '../../base/json.ts';
import type { Project } from '../../config/project.ts';
import type { Note, PlanDocument } from '../../contract/documents.ts';
import { finding } from '../../contract/findings.ts';
import type { CheckSettings, ProjectRecord } from '../../state/records.ts';
import type { StateStore } from '../../state/store.ts';
import type { PlanCheck } from './check.ts';

const REMEDY = 'Make sure that this is intended: the new setting already judges this plan.';

function hashesByName(entries: { name: string; hash: string }[]): Record<string, string> {
  const groups = [...groupBy(entries, ({ name }) => name)];
  return Object.fromEntries(groups.map(([name, same]) => [name, hashJson(same.map(({ hash }) => hash).sort())]));
}

/** Leaves out what has its default, so that a project without checks has empty settings. */
export function checkSettingsOf({ policies, freezes, preflight }: Project): CheckSettings {
  return {
    ...(policies.length > 0 && { policies: hashesByName(policies) }),
    ...(freezes.length > 0 && { freezes: hashesByName(freezes) }),
    ...(preflight !== 'warn' && { preflight }),
  };
}

/**
 * What to record after a run has succeeded. Settings are kept per manifest, so that a filtered run leaves the warning
 * for the manifests that it did not select. A rollback or destroy gives no `settings`, since it deploys no new ones.
 */
export function checksAfterSuccess(
  { project, records }: Pick<StateStore, 'project' | 'records'>,
  plan: PlanDocument,
  settings: CheckSettings | undefined,
): Pick<ProjectRecord, 'checks'> {
  const deployed = new Set(settings ? plan.manifests.map(({ name }) => name) : []);
  const recorded = project.checks ?? [{ settings: {}, manifests: [...records.keys()] }];
  const others = recorded.filter((group) => !jsonEqual(group.settings, settings));
  const alike = recorded.filter((group) => !others.includes(group)).flatMap(({ manifests }) => manifests);
  const checks = [
    ...others.map((group) => ({ ...group, manifests: group.manifests.filter((name) => !deployed.has(name)) })),
    ...(settings ? [{ settings, manifests: [...new Set([...alike, ...deployed])].sort() }] : []),
  ]
    .map((group) => ({ ...group, manifests: group.manifests.filter((name) => records.has(name)) }))
    .filter(({ manifests }) => manifests.length > 0);
  return checks.some((group) => Object.keys(group.settings).length > 0) ? { checks } : {};
}

function differences(
  topic: 'policy' | 'freeze',
  before: Record<string, string> = {},
  now: Record<string, string> = {},
): Note[] {
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(now))];
  return [...new Set([...old.keys(), ...current.keys()])]
    .filter((name) => old.get(name) !== current.get(name))
    .map((name) => {
      const change = old.has(name) ? (current.has(name) ? 'changed' : 'removed') : 'added';
      return finding(topic, { cause: `The ${topic} "${name}" was ${change} since the last deploy.`, remedy: REMEDY });
    });
}

function compare(before: CheckSettings, now: CheckSettings): Note[] {
  const [was, is] = [before.preflight ?? 'warn', now.preflight ?? 'warn'];
  const cause = `spec.preflight was changed from ${was} to ${is} since the last deploy.`;
  return [
    ...differences('policy', before.policies, now.policies),
    ...differences('freeze', before.freezes, now.freezes),
    ...(was === is ? [] : [finding('preflight', { cause, remedy: REMEDY })]),
  ];
}

export const changedSettings: PlanCheck = ({ document }, { project, store }, { command }) => {
  if (command === 'rollback' || store.records.size === 0) return { notes: [] };
  const recorded = store.project.checks ?? [];
  // A new or renamed manifest is compared with the latest deploy. State without a record was deployed without checks.
  const settingsOf = (name: string): CheckSettings =>
    (recorded.find(({ manifests }) => manifests.includes(name)) ?? recorded.at(-1))?.settings ?? {};
  const earlier = new Map(document.manifests.map(({ name }) => settingsOf(name)).map((one) => [hashJson(one), one]));
  const notes = [...earlier.values()].flatMap((before) => compare(before, checkSettingsOf(project)));
  return { notes };
};
