// The first project of a history, and the changes that people make to it.
import type { Random } from '../differential/random.ts';
import { ENVIRONMENT_NAMES, environmentOf } from './fleet.ts';
import {
  type Environment,
  type Item,
  isWorkload,
  itemsOf,
  KEYS,
  kindOf,
  type Manifest,
  type Project,
} from './project.ts';

/** A change that can be merged onto a later commit. It does nothing if what it changes is gone by then. */
export interface Edit {
  text: string;
  apply(project: Project): void;
  /** It changes how other objects are rendered, so no pull request that overlaps with it is independent. */
  restructures?: boolean;
}

export interface Choices {
  random: Random;
  /** A word that the history has not used yet. */
  fresh(prefix: string): string;
  /** Whether this history has much more of a kind of step or edit than usual. Rare kinds then meet each other. */
  favours(kind: string): boolean;
  /** In a fleet, the target that the step is about. */
  target?: string;
}

const TYPES = ['yaml', 'kustomize', 'helm'] as const;
const DATA = ['map-a', 'map-b', 'map-c', 'secret-a', 'secret-b'];
const OTHERS = ['app-worker', 'job-migrate', 'hook-upgrade', 'hook-rollback', 'hook-uninstall'];

const isData = ({ name }: Item) => DATA.includes(name);
const has = (project: Project, name: string) => project.items.some((item) => item.name === name);
const manifestNamed = (project: Project, name: string) => project.manifests.find((each) => each.name === name);

function newItem({ fresh }: Choices, name: string, manifest: string): Item {
  return { name, manifest, values: { ALPHA: fresh('val'), BETA: fresh('val') } };
}

/** Mostly a chain or a fan-out, and sometimes a target that follows two or none. */
function newEnvironment({ random }: Choices, index: number): Environment {
  const [first, second] = ENVIRONMENT_NAMES;
  const orders = [
    [[]],
    [[first], [first], [first], [first], []],
    [[first], [first], [second], [second], [first, second], []],
  ];
  return {
    name: ENVIRONMENT_NAMES[index],
    after: random.pick(orders[index]),
    soaks: random.chance(index ? 0.35 : 0.85),
  };
}

export function firstEnvironments(choices: Choices): Environment[] {
  return Array.from({ length: choices.random.pick([2, 3]) }, (_, index) => newEnvironment(choices, index));
}

export function firstProject(choices: Choices): Project {
  const { random } = choices;
  const manifests: Manifest[] = [
    { name: 'base', type: 'yaml', release: 'base' },
    { name: 'shop', type: random.pick(['kustomize', 'helm']), release: 'shop' },
  ];
  const usually = (name: string, other: string) => (random.chance(0.75) ? name : other);
  const placed = [
    ['map-a', 'shop'],
    ['map-b', 'base'],
    ['secret-a', usually('base', 'shop')],
    ['app-web', usually('shop', 'base')],
    ...(manifests[1].type === 'kustomize' ? [['generated', 'shop']] : []),
    ...random.some(OTHERS, 0.35).map((name) => [name, usually('shop', 'base')]),
  ];
  return { manifests, items: placed.map(([name, manifest]) => newItem(choices, name, manifest)) };
}

export function edited(project: Project, edits: Edit[]): Project {
  const copy = structuredClone(project);
  for (const edit of edits) edit.apply(copy);
  return copy;
}

function itemEdit(item: Item | undefined, text: string, change: (item: Item, project: Project) => unknown) {
  if (!item) return undefined;
  const apply = (project: Project) => {
    const current = project.items.find(({ name }) => name === item.name);
    if (current) change(current, project);
  };
  return { text: `${item.name}: ${text}`, apply };
}

function manifestEdit({ name }: Manifest, text: string, change: (manifest: Manifest, project: Project) => unknown) {
  const apply = (project: Project) => {
    const current = manifestNamed(project, name);
    if (current) change(current, project);
  };
  return { text: `manifest ${name}: ${text}`, apply, restructures: true };
}

/** Returns nothing if the project has nothing to make this kind of edit to. */
type EditMaker = (choices: Choices, project: Project) => Edit | undefined;

const set: EditMaker = ({ random, fresh }, { items }) => {
  const key = random.pick(KEYS);
  const value = key === 'BETA' && random.chance(0.2) ? undefined : fresh('val');
  return itemEdit(random.pick(items), value ? `set ${key} to ${value}` : `remove ${key}`, (item) =>
    Object.assign(item, { earlier: item.values, values: { ...item.values, [key]: value } }),
  );
};

const revert: EditMaker = ({ random }, { items }) =>
  itemEdit(random.pick(items.filter(({ earlier }) => earlier)), 'revert the last change', (item) =>
    Object.assign(item, { values: item.earlier ?? item.values, earlier: undefined }),
  );

const add: EditMaker = (choices, project) => {
  const name = choices.random.pick([...DATA, ...OTHERS].filter((each) => !has(project, each)));
  if (!name) return undefined;
  const item = newItem(choices, name, choices.random.pick(project.manifests).name);
  const apply = (current: Project) => {
    if (!has(current, name) && manifestNamed(current, item.manifest)) current.items.push(structuredClone(item));
  };
  return { text: `${name}: add to ${item.manifest}`, apply };
};

/** `app-web` always stays, because `images` must match something. */
const drop: EditMaker = ({ random }, { items }) =>
  itemEdit(random.pick(items.filter(({ name }) => !['app-web', 'generated'].includes(name))), 'drop', (item, project) =>
    project.items.splice(project.items.indexOf(item), 1),
  );

const keep: EditMaker = ({ random }, { items }) => {
  const item = random.pick(items.filter(isData));
  const value = !item?.keep;
  return itemEdit(item, value ? 'keep' : 'stop keeping', (current) => Object.assign(current, { keep: value }));
};

const move: EditMaker = ({ random }, { items, manifests }) => {
  const item = random.pick(items.filter((each) => isData(each) || isWorkload(each.name)));
  const to = random.pick(manifests.filter(({ name }) => name !== item.manifest))?.name;
  const edit = itemEdit(item, `move to ${to}`, (current, project) => {
    if (manifestNamed(project, to)) current.manifest = to;
  });
  return to && edit ? { ...edit, restructures: true } : undefined;
};

const breakRollout: EditMaker = ({ random }, { items }) => {
  const item = random.pick(items.filter(({ name }) => name === 'app-web' || kindOf(name) === 'job'));
  return itemEdit(item, 'break', (current) => Object.assign(current, { broken: true }));
};

const repair: EditMaker = (_, { items }) =>
  itemEdit(
    items.find(({ broken }) => broken),
    'repair',
    (item) => Object.assign(item, { broken: undefined, brokenIn: undefined }),
  );

const rename: EditMaker = ({ random, fresh }, { manifests }) => {
  const name = fresh('m');
  const restructures = random.chance(0.3);
  const text = `rename to ${name}${restructures ? ', with its release' : ''}`;
  const edit = manifestEdit(random.pick(manifests), text, (manifest, project) => {
    for (const item of itemsOf(project, manifest.name)) item.manifest = name;
    Object.assign(manifest, { name }, restructures && { release: name });
  });
  return { ...edit, restructures };
};

const retype: EditMaker = ({ random }, { manifests }) => {
  const manifest = random.pick(manifests);
  const type = random.pick(TYPES.filter((each) => each !== manifest.type));
  return manifestEdit(manifest, `change to ${type}`, (current) => Object.assign(current, { type }));
};

const split: EditMaker = ({ random, fresh }, { items, manifests }) => {
  const [name, type, index] = [fresh('m'), random.pick(TYPES), random.pick([0, 1, 2])];
  const edit = itemEdit(
    random.pick(items.filter(isData)),
    `move to the new ${type} manifest ${name}`,
    (item, project) => {
      project.manifests.splice(index, 0, { name, type, release: name });
      item.manifest = name;
    },
  );
  return edit && manifests.length < 3 ? { ...edit, restructures: true } : undefined;
};

const dropManifest: EditMaker = ({ random }, project) => {
  const mayGo = (from: Project, { name }: Manifest) => !itemsOf(from, name).some((item) => item.name === 'app-web');
  const manifest = random.pick(project.manifests.filter((each) => mayGo(project, each)));
  if (!manifest) return undefined;
  return manifestEdit(manifest, 'drop', (current, from) => {
    if (!mayGo(from, current)) return;
    from.manifests = from.manifests.filter((each) => each !== current);
    from.items = from.items.filter((item) => item.manifest !== current.name);
  });
};

const EDITS: [EditMaker, number][] = [
  [set, 12],
  [revert, 2],
  [add, 4],
  [drop, 3],
  [keep, 1],
  [move, 2],
  [breakRollout, 3],
  [repair, 20],
  [rename, 3],
  [retype, 1],
  [split, 1],
  [dropManifest, 1],
];

const setInOne: EditMaker = ({ random, fresh, target = '' }, { items }) => {
  const value = fresh('val');
  return itemEdit(random.pick(items), `set ALPHA to ${value} in ${target}`, (item) =>
    Object.assign(item, { ownValues: { ...item.ownValues, [target]: { ALPHA: value } } }),
  );
};

const breakInOne: EditMaker = ({ random, target }, { items }) => {
  const item = random.pick(items.filter(({ name }) => name === 'app-web' || kindOf(name) === 'job'));
  return itemEdit(item, `break in ${target}`, (current) => Object.assign(current, { broken: true, brokenIn: target }));
};

function freezeEdit(name: string | undefined, frozen: boolean): Edit | undefined {
  const apply = (project: Project) => Object.assign(environmentOf(project, name) ?? {}, { frozen });
  return name ? { text: `${name}: ${frozen ? 'freeze' : 'end the freeze'}`, apply } : undefined;
}

const freeze: EditMaker = ({ target }) => freezeEdit(target, true);
const thaw: EditMaker = (_, { environments }) => freezeEdit(environments?.find(({ frozen }) => frozen)?.name, false);

const addTarget: EditMaker = (choices, { environments = [] }) => {
  if (environments.length === ENVIRONMENT_NAMES.length) return undefined;
  const added = newEnvironment(choices, environments.length);
  const apply = (project: Project) => environmentOf(project, added.name) ?? project.environments?.push({ ...added });
  return { text: `add the target ${added.name}`, apply };
};

const FLEET_EDITS: [EditMaker, number][] = [
  [setInOne, 8],
  [breakInOne, 2],
  [freeze, 2],
  [thaw, 20],
  [addTarget, 5],
];

export function pickWeighted<T>(random: Random, choices: [T, number][]): T {
  return random.pick(choices.flatMap(([choice, weight]) => Array<T>(weight).fill(choice)));
}

export function randomEdits(choices: Choices, project: Project, count: number): Edit[] {
  const weights = [...EDITS, ...(project.environments ? FLEET_EDITS : [])].map(
    ([make, weight]): [EditMaker, number] => [make, choices.favours(make.name) ? weight + 12 : weight],
  );
  const edits: Edit[] = [];
  while (edits.length < count) {
    const edit = pickWeighted(choices.random, weights)(choices, edited(project, edits));
    if (edit) edits.push(edit);
  }
  return edits;
}
