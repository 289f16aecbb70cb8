// The access that a change of a role or a binding adds.

import { enumerate } from '../../../base/enumerate.ts';
import { groupBy } from '../../../base/group-by.ts';
import { type JsonMap, mapsAt, stringAt, stringsAt } from '../../../base/json.ts';
import { groupOf } from '../../../objects/object.ts';
import { added, type Finder } from './highlight-finder.ts';

interface Permission {
  group: string;
  resource: string;
  verb: string;
  /** Empty for every object of the resource. */
  names: string[];
}

/** Stands for the API group of a rule's `nonResourceURLs`. */
const URL_GROUP = '/';

function permissionsOf(role: JsonMap | undefined): Permission[] {
  return mapsAt(role, 'rules').flatMap((rule) => {
    const targets = [
      ...stringsAt(rule, 'apiGroups').flatMap((group) =>
        stringsAt(rule, 'resources').map((resource) => ({ group, resource })),
      ),
      ...stringsAt(rule, 'nonResourceURLs').map((resource) => ({ group: URL_GROUP, resource })),
    ];
    const names = stringsAt(rule, 'resourceNames');
    return targets.flatMap((target) => stringsAt(rule, 'verbs').map((verb) => ({ ...target, verb, names })));
  });
}

function describeResource({ group, resource, names }: Permission): string {
  if (group === URL_GROUP) return resource === '*' ? 'every URL' : resource;
  const ofGroup = group === '*' ? '' : ` of ${group || 'the core group'}`;
  const words = resource === '*' ? `every resource${ofGroup}` : resource + (group === '*' ? ' of every group' : '');
  return names.length > 0 ? `named ${words}` : words;
}

function describeVerbs(permissions: Permission[]): string {
  const verbs = new Set(permissions.map(({ verb }) => verb));
  return verbs.has('*') ? 'every verb' : [...verbs].sort().join(', ');
}

/** Wildcards, then Secrets, then the rest. */
function urgencyOf({ group, resource, verb }: Permission): number {
  return ([group, resource, verb].includes('*') ? 2 : 0) + (resource === 'secrets' ? 1 : 0);
}

/** One phrase for each set of verbs, so that no verb seems to apply to a resource that lacks it. */
function describePermissions(permissions: Permission[]): string[] {
  const urgentFirst = permissions.toSorted((a, b) => urgencyOf(b) - urgencyOf(a));
  const byResource = groupBy(urgentFirst, describeResource);
  const byVerbs = groupBy(byResource, ([, granted]) => describeVerbs(granted));
  return [...byVerbs].map(([verbs, entries]) => {
    const resources = entries.map(([resource]) => resource);
    return `${verbs} on ${enumerate(resources, 3)}`;
  });
}

const widenedRules: Finder = (before, after) => {
  const granted = new Set(
    permissionsOf(before).flatMap(({ group, resource, verb, names }) =>
      (names.length > 0 ? names : ['']).map((name) => `${group} ${resource} ${verb} ${name}`),
    ),
  );
  const gained = permissionsOf(after).filter(({ group, resource, verb, names }) => {
    const covering = [group, '*'].flatMap((g) => [resource, '*'].flatMap((r) => [`${g} ${r} ${verb}`, `${g} ${r} *`]));
    const allows = (name: string): boolean => covering.some((rule) => granted.has(`${rule} ${name}`));
    return !allows('') && !(names.length > 0 && names.every(allows));
  });
  return describePermissions(gained).map((text) => `${before ? 'now allows' : 'allows'} ${text}`);
};

const newBindings: Finder = (before, after) => {
  const roleOf = (binding: JsonMap | undefined): string =>
    `${stringAt(binding, 'roleRef', 'kind')} ${stringAt(binding, 'roleRef', 'name')}`;
  const subjectsOf = (binding: JsonMap | undefined): string[] =>
    mapsAt(binding, 'subjects').map(
      ({ kind, namespace, name }) => `${kind} ${namespace ? `${namespace}/` : ''}${name}`,
    );
  const subjects = added(roleOf(before) === roleOf(after) ? subjectsOf(before) : [], subjectsOf(after));
  return subjects.length > 0 ? [`grants ${roleOf(after)} to ${enumerate(subjects, 3)}`] : [];
};

export const rbac: Finder = (before, after) =>
  groupOf(after) === 'rbac.authorization.k8s.io' ? [...widenedRules(before, after), ...newBindings(before, after)] : [];
