// Names each change in the model's own words, such as `map-a ALPHA=val104`, so that three lists can be compared:
// what a plan showed, what a commit needs, and what a job did.
import type { Loose } from '../../support/api.ts';
import { type Cluster, changesBetween, type LiveObject } from './cluster.ts';
import { type Observation, plannedChanges, type Request } from './observation.ts';
import { type Item, isHook, itemsOf, KEYS, kindOf, runsLater, type Values } from './project.ts';

/** A plan that sets an image covers any tag that the merge is given. */
export const SETS_IMAGE = 'the image is set';

export const valueFact = (item: string, key: string, value?: string) => `${item} ${key}=${value ?? '(none)'}`;
export const deleteFact = (item: string) => `${item} is deleted`;
export const liveOf = ({ objects }: Cluster, item: string) => objects.filter((object) => object.item === item);

export function valueFacts({ name, values }: Pick<Item, 'name' | 'values'>): string[] {
  return Object.entries(values).flatMap(([key, value]) => (value ? valueFact(name, key, value) : []));
}

/** The keys whose value no live object of the item has. A generated ConfigMap may have several live objects. */
function differingKeys(values: Values, live: LiveObject[], keys: readonly string[]): string[] {
  if (live.length === 0) return keys.filter((key) => values[key]);
  return keys.filter((key) => !live.some((object) => object.values[key] === values[key]));
}

/** The hooks and Jobs that are missing because a job stopped between deleting and creating them. */
export function stoppedRecreates({ request, before, after, green }: Observation): LiveObject[] {
  if (green || request.command === 'destroy') return [];
  const isWanted = (item: string) => request.project.items.some(({ name }) => name === item);
  return before.objects.filter(
    ({ item }) => /^(hook|job)-/.test(item) && isWanted(item) && liveOf(after, item).length === 0,
  );
}

export function factsDone({ before, after }: Observation): string[] {
  return changesBetween(before, after).flatMap(({ action, object: { item, values } }) => {
    if (action === 'delete') return liveOf(after, item).length > 0 ? [] : deleteFact(item);
    return differingKeys(values, liveOf(before, item), Object.keys(values)).map((key) =>
      valueFact(item, key, values[key]),
    );
  });
}

/** What a reviewer must agree to before `cluster` may become the request's commit. A new object is one whole fact. */
export function factsNeeded(cluster: Cluster, { project, image }: Request): string[] {
  const written = project.items.flatMap((item) => {
    const live = liveOf(cluster, item.name);
    const flags = `${item.name} keep=${Boolean(item.keep)} broken=${Boolean(item.broken)}`;
    if (live.length !== 1 || runsLater(item.name)) return `${flags} ${valueFacts(item)}`;
    const keys = differingKeys(item.values, live, KEYS);
    const flagsDiffer =
      Boolean(item.keep) !== Boolean(live[0].keep) || Boolean(item.broken) !== Boolean(live[0].unhealthy);
    return [...keys.map((key) => valueFact(item.name, key, item.values[key])), ...(flagsDiffer ? [flags] : [])];
  });
  const dropped = cluster.objects.filter(
    ({ item }) => !isHook(item) && !project.items.some(({ name }) => name === item),
  );
  // Emptying a manifest is destructive, so a labelled plan must have shown it.
  const emptied = project.manifests.filter(({ name }) => itemsOf(project, name).length === 0);
  return [
    ...written,
    ...dropped.map(({ item }) => deleteFact(item)),
    ...emptied.map(({ name }) => `${name} is empty`),
    ...(image ? [SETS_IMAGE] : []),
  ];
}

/** The item that an object's name comes from, without a hash or a revision at its end. */
const itemNamed = (name: string) => name.replace(/^(generated|job-[a-z]+)-.*/, '$1');

function factsOfChange({ action, name, diff }: Loose, { request }: Observation, text: string): string[] {
  const item = itemNamed(name);
  if (action === 'delete') return text.includes(item) ? [deleteFact(item)] : [];
  const values = request.project.items.find((each) => each.name === item)?.values ?? {};
  const lines = (sign: string) => diff.split('\n').filter((line: string) => line.startsWith(sign));
  const [added, removed] = [lines('+').join('\n'), lines('-').join('\n')];
  const shows = (key: string, value?: string) => {
    if (!value) return removed.includes(key) && !added.includes(key);
    return kindOf(item) === 'secret'
      ? added.includes(key) && text.includes(item)
      : added.includes(value) && text.includes(value);
  };
  const image = /image: "?((?:shop\/app|testbed\/missing):\w+)/.exec(added)?.[1];
  return [
    ...KEYS.filter((key) => shows(key, values[key])).map((key) => valueFact(item, key, values[key])),
    ...(image && text.includes(image) ? [image === request.image ? SETS_IMAGE : valueFact(item, 'image', image)] : []),
  ];
}

/** The facts of a job's plan that `text`, which is its comment or its log, lets a person see. */
export function factsShown(observation: Observation, text: string): string[] {
  const stored = observation.request.project.items.filter(({ name }) => runsLater(name));
  return [
    ...plannedChanges(observation.plan).flatMap((change) => factsOfChange(change, observation, text)),
    ...stored.flatMap(valueFacts).filter((fact) => text.includes(fact.split('=')[1])),
  ];
}
