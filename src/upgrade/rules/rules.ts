import {
  type Acceptance,
  UPGRADE_ROWS,
  type UpgradePolicy,
  type UpgradeRow,
  type UpgradeVerb,
} from '../../contract/upgrade-policy.ts';

interface Rule {
  /** In the plural, as it reads inside a sentence. */
  subject: string;
  verbs: UpgradeVerb[];
  /** Markdown for the docs. */
  covers: string;
}

const RULES: Record<UpgradeRow, Rule> = {
  components: {
    subject: 'components',
    verbs: ['add', 'update'],
    covers: 'A whole component. An update changes its parts as `image` and the rules below it allow',
  },
  appPlugins: {
    subject: 'application plugins',
    verbs: ['add'],
    covers: 'Objects marked `attribute: plugin`. One is created if it is missing, and otherwise left alone',
  },
  configGroups: {
    subject: 'config groups',
    verbs: ['add'],
    covers: 'ConfigMaps and Secrets read as variables, their keys, and `envFrom` entries',
  },
  k8sResources: {
    subject: 'other Kubernetes resources',
    verbs: ['add'],
    covers: 'Every object that no other rule covers, such as CRDs and RBAC. Any change inside one is an update',
  },
  image: {
    subject: 'images',
    verbs: ['update'],
    covers: "The main container's image, and that of other containers that ran the same one",
  },
  command: { subject: 'start commands', verbs: ['update'], covers: '`command` and `args`, as one value' },
  env: { subject: 'environment variables', verbs: ['add'], covers: "The main container's `env`, by name" },
  connectionInfo: {
    subject: 'connection variables',
    verbs: ['add'],
    covers: 'Keys of objects marked `attribute: connection-info`. `<ALIAS>_HOST` and `<ALIAS>_PORT` are regenerated',
  },
  ports: {
    subject: 'ports',
    verbs: ['add', 'update'],
    covers: 'Container and Service ports, by number. Protocol and name are updated; none is renumbered or closed',
  },
  storage: {
    subject: 'volumes',
    verbs: ['add'],
    covers: 'Claims, volumes and their mounts. A storage class that the cluster lacks is replaced',
  },
  configFiles: {
    subject: 'config files',
    verbs: ['add', 'update'],
    covers: 'Keys of mounted ConfigMaps and Secrets. Content is updated; name, path and mode stay',
  },
  probes: {
    subject: 'probes',
    verbs: ['add', 'update', 'delete'],
    covers: "The main container's liveness, readiness and startup probes, each as one value",
  },
  monitoringGraphs: {
    subject: 'dashboard panels',
    verbs: ['add', 'update'],
    covers: 'Panels in ConfigMaps labelled `grafana_dashboard`, by title. Only queries are updated',
  },
  monitoringPoints: {
    subject: 'monitoring endpoints',
    verbs: ['add', 'update'],
    covers: 'ServiceMonitors and PodMonitors, and their endpoints by port',
  },
  httpRules: {
    subject: 'HTTP rules',
    verbs: ['add'],
    covers: 'Ingresses and HTTPRoutes: their hosts, paths, TLS entries and annotations',
  },
  labels: {
    subject: 'labels',
    verbs: ['add'],
    covers:
      "Labels, `nodeSelector` and a Service's selector. `app.kubernetes.io/version` and `helm.sh/chart` follow the source",
  },
  plugins: { subject: 'sidecars and init containers', verbs: ['add'], covers: 'Every container but the main one' },
  componentDependencies: {
    subject: 'component dependencies',
    verbs: ['add', 'delete'],
    covers:
      '`connects-to` entries. One is added once the other component exists, and deleted when both are upgraded together',
  },
  storageDependencies: {
    subject: 'storage dependencies',
    verbs: ['add', 'delete'],
    covers: "Mounts of another component's claim or config files. Added and deleted like `connects-to` entries",
  },
  k8sAttributes: {
    subject: 'Kubernetes attributes',
    verbs: ['add', 'update'],
    covers: 'Every other field of a workload or Service, such as resources and annotations. `replicas` stays',
  },
};

const PARTICIPLES: Record<UpgradeVerb, string> = { add: 'added', update: 'updated', delete: 'deleted' };

export function permits(policy: UpgradePolicy, row: UpgradeRow, verb: UpgradeVerb): boolean {
  return (policy.rules[row] ?? RULES[row].verbs).includes(verb);
}

/** Why `row` holds a change, as a sentence. */
export function ruleSentence(policy: UpgradePolicy, row: UpgradeRow, verb: UpgradeVerb): string {
  const authority = policy.rules[row] ? `Under rules.${row}` : 'In an upgrade';
  return `${authority}, ${RULES[row].subject} are not ${PARTICIPLES[verb]}.`;
}

const PLAIN_SCALAR = /^(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z_][\w./-]*$/i;

/** Braces are escaped because tazuna.yaml is a Go template before it is YAML. */
function scalar(text: string): string {
  return PLAIN_SCALAR.test(text) ? text : JSON.stringify(text).replaceAll('{', '\\u007b');
}

export function acceptLine({ row, object, item }: Acceptance): string {
  const fields = Object.entries({ row, object, item }).flatMap(([key, value]) =>
    value ? [`${key}: ${scalar(value)}`] : [],
  );
  return `accept: [{ ${fields.join(', ')} }]`;
}

/** The rules as a Markdown table. */
export function rulesMarkdown(): string {
  const rows = UPGRADE_ROWS.map((row) => {
    const { verbs, covers } = RULES[row];
    const cells = (['add', 'update', 'delete'] as const).map((verb) => (verbs.includes(verb) ? 'yes' : 'no'));
    return `| \`${row}\` | ${cells.join(' | ')} | ${covers} |`;
  });
  return ['| Rule | Add | Update | Delete | Covers |', '|---|---|---|---|---|', ...rows].join('\n');
}
