// Generates one version of a chart. Versions draw from the same few names, so objects come, change and go.
import type { Loose } from '../../support/api.ts';
import { configMap, crd, deployment, type Meta, object, service } from '../../support/objects.ts';
import type { Action } from './history.ts';
import { generateHooks, HOOK_PREFIX, hookAnnotations } from './hooks.ts';
import type { Random } from './random.ts';

/** Stands for a side's namespace in the API group of its CRDs, so that the two sides share no CRD. */
export const SIDE = 'side-namespace';
const GROUP = `${SIDE}.example.com`;
const KEEP_SPELLINGS = ['keep', 'keep', 'keep', 'Keep', ' keep ', 'delete', ''];
const RELEASE_VALUES = {
  revision: '{{ .Release.Revision }}',
  isInstall: '{{ .Release.IsInstall }}',
  isUpgrade: '{{ .Release.IsUpgrade }}',
};

export interface Chart {
  templates: Loose[];
  /** The content of `crds/`. */
  crds: Loose[];
}

/** What all versions of a chart have in common. */
interface ChartTraits {
  helm: 3 | 4;
  /** The hook events that the history causes. */
  events: string[];
  hasJobs: boolean;
  /** Whether templates read `.Release`. The engine then renders several times, so most charts do not. */
  readsRelease: boolean;
  crdPlaces: ('folder' | 'template' | 'hook')[];
  /** The events of a hook that has the kind and name of an ordinary object. */
  replacingEvents: string[];
}

export interface ChartOptions extends ChartTraits {
  version: number;
  action: Action;
}

export function chartTraits(random: Random, helm: 3 | 4, actions: Action[]): ChartTraits {
  const words = new Set(actions.map((action) => (action === 'uninstall' ? 'delete' : action)));
  return {
    helm,
    events: [...words].flatMap((word) => [`pre-${word}`, `post-${word}`]),
    hasJobs: random.chance(0.1),
    readsRelease: random.chance(0.3),
    crdPlaces: random.chance(0.3) ? random.some(['folder', 'template', 'hook'], 0.6) : [],
    replacingEvents: random.chance(0.2) ? random.some(['post-install', 'post-upgrade', 'post-rollback'], 0.7) : [],
  };
}

/** Gives each key one of the values, or leaves it out. */
function fields(random: Random, keys: string[], values: unknown[]): Loose {
  return Object.fromEntries(random.some(keys, 0.7).map((key) => [key, random.pick(values)]));
}

/** Helm 3 stores a null on install and deletes its key on upgrade, so only Helm 4 gets nulls in maps. */
function orNull({ helm }: ChartOptions, values: unknown[]): unknown[] {
  return helm === 4 ? [...values, null] : values;
}

function metadata(random: Random, options: ChartOptions): Meta {
  const annotations = {
    ...fields(random, ['note'], orNull(options, ['x', 'y'])),
    // Helm 3 cannot roll back to an object that it has kept.
    ...(options.helm === 4 && random.chance(0.3) && { 'helm.sh/resource-policy': random.pick(KEEP_SPELLINGS) }),
  };
  return { annotations, ...fields(random, ['labels'], orNull(options, [{ tier: 'a' }, { tier: 'b', team: 'c' }])) };
}

function workload(random: Random, options: ChartOptions): Loose {
  const env = random
    .some(['A', 'B', 'C'], 0.6)
    .map((name) => ({ name, value: random.pick(orNull(options, ['1', ''])) }));
  const container = {
    name: 'main',
    image: random.pick(['app:1', 'app:2']),
    env,
    ...fields(random, ['resources'], orNull(options, [{}, { limits: { cpu: 1 } }, { limits: { memory: '1Gi' } }])),
    ...fields(random, ['args'], orNull(options, [[], ['--verbose']])),
  };
  const podSpec = {
    containers: [container],
    ...fields(random, ['nodeSelector'], orNull(options, [{}, { disk: 'ssd' }])),
  };
  const spec = fields(random, ['revisionHistoryLimit', 'minReadySeconds'], orNull(options, [0, 3]));
  return deployment('web', { ...metadata(random, options), replicas: 0, podSpec, spec });
}

/** Only Helm 3 installs this. Its patches garble such lists when they change, so they never do. */
function repeatedListKeys(version: number): Loose {
  const env = ['A=first', 'B=only', 'A=last'].map((pair) => ({ name: pair[0], value: pair.slice(2) }));
  const ports = [{ containerPort: 79 }, { containerPort: 80 }, { containerPort: 80 }];
  const containers = [{ name: 'main', image: `app:${version}`, env, ports }];
  return deployment('repeats', { replicas: 0, podSpec: { containers } });
}

function builtInObjects(random: Random, options: ChartOptions): Loose[] {
  const meta = () => metadata(random, options);
  const data = (values: string[]) => fields(random, ['a', 'b', 'c'], orNull(options, values));
  const ports = [80, ...random.some([81, 82], 0.5)].map((port) => ({ name: `port-${port}`, port }));
  const rules = random.pick(orNull(options, [[], [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }]]));
  const candidates = [
    ...['one', 'two', 'three', 'four'].map((name) => configMap(name, data(['x', 'y', '']), meta())),
    object('v1', 'Secret', 'one', meta(), { data: data(['eA==', 'eQ==', '']) }),
    object(
      'v1',
      'ServiceAccount',
      'one',
      meta(),
      fields(random, ['automountServiceAccountToken'], orNull(options, [false])),
    ),
    object('rbac.authorization.k8s.io/v1', 'Role', 'one', meta(), { rules }),
    service('web', meta(), { clusterIP: 'None', ports }),
    workload(random, options),
  ];
  return random.some(candidates, 0.7);
}

/** Only Helm 4 installs these. It writes the copies at once on install, so only an upgrade has copies that differ. */
function repeatedObjects(random: Random, { action }: ChartOptions): Loose[] {
  const first = configMap('twice', { copy: 'first', first: 'yes' });
  if (random.chance(0.6)) return [];
  return [first, action === 'upgrade' && random.chance(0.5) ? configMap('twice', { copy: 'second' }) : first];
}

function definition(kind: string, singular: string, version: number, annotations: object = {}): Loose {
  const { spec, ...rest } = crd(GROUP, kind);
  const properties = {
    plain: { type: 'string' },
    nullable: { type: 'string', nullable: true },
    defaulted: { type: 'string', nullable: true, default: 'default' },
    free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  spec.versions[0].schema.openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
  spec.names = { kind, singular, plural: `${singular}s` };
  return {
    ...rest,
    metadata: { name: `${singular}s.${GROUP}`, labels: { version: `v${version}` }, annotations },
    spec,
  };
}

function customResource(random: Random, options: ChartOptions, kind: string): Loose[] {
  const spec = {
    ...fields(random, ['plain'], ['x', 'y']),
    ...fields(random, ['nullable', 'defaulted'], orNull(options, ['x'])),
    free: { always: 1, ...fields(random, ['a', 'b'], orNull(options, ['x', [1, null]])) },
  };
  return random.some([object(`${GROUP}/v1`, kind, 'custom', {}, { spec })], 0.8);
}

function customKinds(random: Random, options: ChartOptions): Chart {
  const { crdPlaces, action, version, helm } = options;
  // Helm refuses a custom resource unless its CRD is in `crds/` or an earlier revision made it.
  const crdsExist = action === 'upgrade';
  const chart: Chart = { templates: [], crds: [] };
  const add = (kind: string, singular: string, annotations?: object) =>
    chart.templates.push(
      definition(kind, singular, version, annotations),
      ...(crdsExist ? customResource(random, options, kind) : []),
    );
  if (crdPlaces.includes('folder')) {
    chart.crds.push(definition('Widget', 'widget', version));
    chart.templates.push(...customResource(random, options, 'Widget'));
  }
  if (crdPlaces.includes('template')) add('Gadget', 'gadget');
  // Helm 3 fails when a hook's CRD exists.
  if (crdPlaces.includes('hook') && (helm === 4 || version === 1)) {
    const events = ['pre-install', ...(helm === 4 ? random.some(['pre-upgrade', 'pre-rollback'], 0.8) : [])];
    add('Gizmo', `${HOOK_PREFIX}gizmo`, hookAnnotations(random, events, false));
  }
  return chart;
}

function replacedByHook({ replacingEvents, version }: ChartOptions): Loose[] {
  if (replacingEvents.length === 0) return [];
  const annotations = { 'helm.sh/hook': replacingEvents.join() };
  return [
    configMap('replaced', { by: `object ${version}` }),
    configMap('replaced', { by: `hook ${version}` }, { annotations }),
  ];
}

export function generateChart(random: Random, options: ChartOptions): Chart {
  const { templates, crds } = customKinds(random, options);
  // Every step changes this object, so its write always shows where the ordinary objects go among the hooks.
  const release = configMap('release', { version: `${options.version}`, ...(options.readsRelease && RELEASE_VALUES) });
  templates.push(
    release,
    ...builtInObjects(random, options),
    ...(options.helm === 3 ? [repeatedListKeys(options.version)] : repeatedObjects(random, options)),
    ...replacedByHook(options),
    ...generateHooks(random, options),
  );
  return { templates: random.shuffle(templates), crds };
}
