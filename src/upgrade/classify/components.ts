import { TazunaError } from '../../base/errors.ts';
import { suggestion } from '../../base/nearest.ts';
import type { KubeObject } from '../../objects/object.ts';
import { addNote, type MergeState } from '../merge-state.ts';
import { passes } from '../rules/evaluator.ts';

function listed(names: Iterable<string>): string {
  return [...names].sort().join(', ') || 'none';
}

/** Finds the components, and decides which of the new ones this run creates. */
export function classifyComponents(state: MergeState): void {
  const { policy, roles, source, live, records } = state;
  for (const name of new Set([...roles.values()].flatMap((role) => role.component ?? []))) {
    const members = [...roles].filter(([, role]) => role.component === name);
    const workloads = members.filter(([, role]) => role.row === 'components');
    const core = (workloads.length > 0 ? workloads : members).map(([id]) => id);
    const published: KubeObject | undefined = core.flatMap((id) => source.get(id) ?? [])[0];
    const selected = policy.select?.includes(name) ?? true;
    const installed = core.some((id) => live.has(id));
    const isCreated = (target: KubeObject): boolean =>
      core.some((id) => records.has(id)) || passes(state, { target }, { row: 'components', verb: 'add', item: '' });
    const available = installed || (selected && published !== undefined && isCreated(published));
    state.components.set(name, { selected, published: published !== undefined, installed, available });
  }
}

/** Refuses a policy that names a component which does not exist. */
export function checkComponentNames(state: MergeState): void {
  const { policy, components } = state;
  const valid = `The components are: ${listed(components.keys())}.`;
  const named = { select: policy.select ?? [], components: Object.keys(policy.components) };
  for (const [field, names] of Object.entries(named)) {
    const unknown = names.find((name) => !components.has(name));
    if (unknown === undefined) continue;
    throw new TazunaError('config', `upgradePolicy.${field} names the unknown component "${unknown}". ${valid}`, {
      remedy: `Use one of those names.${suggestion(unknown, components.keys())}`,
    });
  }
  for (const [name, { connectsTo }] of Object.entries(policy.components)) {
    // Only a warning: a vendor may publish a component without the one that it depends on.
    for (const far of connectsTo.filter((other) => !components.has(other))) {
      const message = `upgradePolicy.components.${name} connects to the unknown component "${far}". ${valid}`;
      addNote(state, 'warning', message);
    }
  }
}

export function noteUnselected(state: MergeState): void {
  const unselected = [...state.components].filter(([, { selected, published }]) => published && !selected);
  for (const [outcome, installed] of Object.entries({ upgraded: true, installed: false })) {
    const names = unselected.filter(([, component]) => component.installed === installed).map(([name]) => name);
    if (names.length > 0) addNote(state, 'info', `Not in upgradePolicy.select, so not ${outcome}: ${listed(names)}.`);
  }
}
