// A small project as plain data, the files that it is written to, and what each of its objects should hold.
import { createHash } from 'node:crypto';
import type { Loose } from '../../support/api.ts';
import type { Files } from '../../support/github/repository.ts';
import { configMap, deployment, job, secret } from '../../support/objects.ts';

export const KEEP = 'helm.sh/resource-policy';
/** The label that tells which item an object was made from. Names can have a hash or a revision in them. */
export const ITEM_LABEL = 'model-item';
/** Every value of a Secret starts with this. */
export const CANARY = 'canary-7c1f0e9a5b3d42';
export const KEYS = ['ALPHA', 'BETA'] as const;
export const SOURCE_IMAGE = 'shop/app:source';
/** The kubelet stand-in cannot pull it. */
export const BAD_IMAGE = 'testbed/missing';

export type Values = Record<string, string | undefined>;

/** One object of the source. The start of its name gives its kind: see `BUILDERS`. */
export interface Item {
  name: string;
  manifest: string;
  /** Each value is used once in a history, so it can be looked for in a plan. */
  values: Values;
  /** The values before the last change, for a revert. */
  earlier?: Values;
  keep?: boolean;
  /** Its rollout fails. */
  broken?: boolean;
  /** The one environment in which it is broken. */
  brokenIn?: string;
  /** By environment, the values that differ there. */
  ownValues?: Record<string, Values>;
}

export interface Manifest {
  name: string;
  type: 'yaml' | 'kustomize' | 'helm';
  release: string;
}

export interface Environment {
  name: string;
  after: string[];
  soaks: boolean;
  frozen?: boolean;
}

export interface Project {
  environments?: Environment[];
  manifests: Manifest[];
  items: Item[];
}

export interface Place {
  id: string;
  namespace: string;
  stateNamespace: string;
}

const HOOK_EVENTS = {
  'hook-upgrade': 'pre-install,pre-upgrade',
  'hook-rollback': 'pre-rollback',
  'hook-uninstall': 'pre-delete',
};

export const kindOf = (name: string) => name.split('-')[0];
export const isHook = (name: string) => kindOf(name) === 'hook';
/** Whether the hook is stored by a deploy, and run by a later rollback or uninstall. */
export const runsLater = (name: string) => isHook(name) && name !== 'hook-upgrade';
export const isWorkload = (name: string) => kindOf(name) === 'app';
export const itemsOf = ({ items }: Project, manifest: string) => items.filter((item) => item.manifest === manifest);

const typeOf = ({ manifests }: Project, item: Item) => manifests.find(({ name }) => name === item.manifest)?.type;
const entriesOf = ({ values }: Item) => KEYS.flatMap((key) => (values[key] ? [[key, values[key]]] : []));
const documents = (objects: Loose[]) => objects.map((object) => `${JSON.stringify(object)}\n`).join('---\n');

function metaOf({ name, keep }: Item, annotations = {}) {
  const all = { ...annotations, ...(keep && { [KEEP]: 'keep' }) };
  return { labels: { [ITEM_LABEL]: name }, ...(Object.keys(all).length > 0 && { annotations: all }) };
}

const mapOf = (item: Item, annotations?: object) =>
  configMap(item.name, Object.fromEntries(entriesOf(item)), metaOf(item, annotations));

function containerOf(item: Item, image: string) {
  return { name: 'main', image, env: entriesOf(item).map(([name, value]) => ({ name, value })) };
}

/** A chart keeps its ConfigMaps in one template, whose checksum its workloads carry. */
function settingsOf(project: Project, manifest: string): string {
  return documents(itemsOf(project, manifest).flatMap((item) => (kindOf(item.name) === 'map' ? mapOf(item) : [])));
}

export function checksumOf(project: Project, item: Item): string | undefined {
  if (!isWorkload(item.name) || typeOf(project, item) !== 'helm') return undefined;
  return createHash('sha256').update(settingsOf(project, item.manifest)).digest('hex');
}

/** Only `app-web` has a pod, because pods cost the test cluster more than anything else. */
function workloadOf(item: Item, project: Project): Loose {
  const main: Loose = containerOf(item, SOURCE_IMAGE);
  if (itemsOf(project, item.manifest).some(({ name }) => name === 'generated')) {
    main.envFrom = [{ configMapRef: { name: 'generated' } }];
  }
  const object = deployment(item.name, {
    ...metaOf(item, { 'werf.io/failures-allowed-per-replica': '0' }),
    replicas: item.name === 'app-web' ? 1 : 0,
    podSpec: { containers: [main, ...(item.broken ? [{ name: 'sidecar', image: BAD_IMAGE }] : [])] },
  });
  if (typeOf(project, item) !== 'helm') return object;
  const checksum = '{{ include (print $.Template.BasePath `/settings.yaml`) . | sha256sum }}';
  object.spec.template.metadata.annotations = { checksum };
  return object;
}

function jobOf(item: Item, project: Project): Loose {
  const name = typeOf(project, item) === 'helm' ? `${item.name}-{{ .Release.Revision }}` : item.name;
  const container = containerOf(item, item.broken ? 'testbed/crash' : 'shop/migrate:1');
  const object = job(item.name, { ...metaOf(item), podSpec: { containers: [container] } });
  return { ...object, metadata: { ...object.metadata, name } };
}

const BUILDERS: Record<string, (item: Item, project: Project) => Loose> = {
  map: (item) => mapOf(item),
  generated: (item) => mapOf(item),
  hook: (item) => mapOf(item, { 'helm.sh/hook': HOOK_EVENTS[item.name] }),
  secret: (item) =>
    secret(item.name, Object.fromEntries(entriesOf(item).map(([key, value]) => [key, CANARY + value])), metaOf(item)),
  app: workloadOf,
  job: jobOf,
};

export function objectOf(item: Item, project: Project = { manifests: [], items: [] }): Loose {
  return BUILDERS[kindOf(item.name)](item, project);
}

function sourceFiles(project: Project, { name, type }: Manifest, namespace: string): Files {
  const items = itemsOf(project, name);
  const textWithout = (kind?: string) =>
    documents(items.filter((item) => kindOf(item.name) !== kind).map((item) => objectOf(item, project)));
  if (type === 'yaml') return { [`${name}/objects.yaml`]: textWithout() };
  if (type === 'helm') {
    return {
      [`${name}/Chart.yaml`]: JSON.stringify({ apiVersion: 'v2', name: 'chart', version: '1.0.0' }),
      [`${name}/templates/settings.yaml`]: settingsOf(project, name),
      [`${name}/templates/objects.yaml`]: textWithout('map'),
    };
  }
  const configMapGenerator = items
    .filter((item) => item.name === 'generated')
    .map((item) => ({
      name: item.name,
      literals: entriesOf(item).map((pair) => pair.join('=')),
      options: metaOf(item),
    }));
  return {
    [`${name}/kustomization.yaml`]: JSON.stringify({ namespace, resources: ['objects.yaml'], configMapGenerator }),
    [`${name}/objects.yaml`]: textWithout('generated'),
  };
}

/** `folder` is empty, or ends with a slash. */
export function sourcesOf(project: Project, namespace: string, folder = ''): Files {
  const files = project.manifests.flatMap((manifest) => Object.entries(sourceFiles(project, manifest, namespace)));
  return Object.fromEntries(files.map(([path, text]) => [folder + path, text]));
}

export function tazunaFile(project: Project, place: Place, folder = '', environments?: object): Files {
  const { id, namespace, stateNamespace } = place;
  const manifests = project.manifests.map(({ name, type, release }) => {
    const options = { yaml: { defaultNamespace: namespace }, helm: { namespace, releaseName: release } }[type];
    return { name, type, path: folder + name, [type]: options };
  });
  const head = { apiVersion: 'tazuna.pepabo.com/v1', kind: 'Tazuna', metadata: { name: id } };
  return { 'tazuna.yaml': JSON.stringify({ ...head, spec: { stateNamespace, environments, manifests } }, null, 2) };
}

function describeItem(item: Item): string {
  const { name, keep, broken, brokenIn, ownValues = {} } = item;
  const own = Object.entries(ownValues).map(([target, { ALPHA }]) => `${ALPHA} in ${target}`);
  const flags = [keep && 'keep', broken && (brokenIn ? `broken in ${brokenIn}` : 'broken')];
  return `${name}(${[...entriesOf(item).map(([, value]) => value), ...own, ...flags.filter(Boolean)]})`;
}

export function describeProject(project: Project): string[] {
  const environments = project.environments?.map(({ name, after, soaks, frozen }) => {
    const traits = [...after.map((earlier) => `after ${earlier}`), soaks && 'soaks', frozen && 'frozen'];
    return `${name}(${traits.filter(Boolean)})`;
  });
  const manifests = project.manifests.map(({ name, type, release }) => {
    const items = itemsOf(project, name).map(describeItem);
    return `${name} [${type === 'helm' ? `release ${release}` : type}]: ${items.join(' ')}`;
  });
  return environments ? [environments.join(' '), ...manifests] : manifests;
}
