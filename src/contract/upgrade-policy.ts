/** The rows of the upgrade rules, by the names that `upgradePolicy.rules` uses. */
export const UPGRADE_ROWS = [
  'components',
  'appPlugins',
  'configGroups',
  'k8sResources',
  'image',
  'command',
  'env',
  'connectionInfo',
  'ports',
  'storage',
  'configFiles',
  'probes',
  'monitoringGraphs',
  'monitoringPoints',
  'httpRules',
  'labels',
  'plugins',
  'componentDependencies',
  'storageDependencies',
  'k8sAttributes',
] as const;
export const UPGRADE_VERBS = ['add', 'update', 'delete'] as const;
export const GOVERNANCE_MODES = ['kubernetes-native', 'built-in-mesh'] as const;

export type UpgradeRow = (typeof UPGRADE_ROWS)[number];
export type UpgradeVerb = (typeof UPGRADE_VERBS)[number];

/** Lets held changes through. `object` is `Kind/name`; an omitted field matches any. */
export interface Acceptance {
  row: UpgradeRow;
  object?: string;
  item?: string;
}

export interface UpgradePolicy {
  governanceMode: (typeof GOVERNANCE_MODES)[number];
  fallbackStorageClass?: string;
  /** The components to upgrade; absent means all. */
  select?: string[];
  components: Record<string, { connectsTo: string[] }>;
  rules: Partial<Record<UpgradeRow, UpgradeVerb[]>>;
  accept: Acceptance[];
}
