// The benchmark's projects. Each lives in a folder and in namespaces of its own name.
import { configMap, crd, deployment, namespace, object, service } from '../support/objects.ts';
import type { Sandbox } from '../support/sandbox.ts';

const SETS = 12;

function setOf(index: number, value: string) {
  const name = `app-${index}`;
  return [
    configMap(name, { value }),
    object('v1', 'ServiceAccount', name),
    service(name),
    deployment(name, { replicas: 0 }),
  ];
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

function writeProject(sandbox: Sandbox, name: string, manifests: object[]): string[] {
  sandbox.write({
    [`${name}/tazuna.yaml`]: { metadata: { name }, spec: { stateNamespace: `${name}-state`, manifests } },
  });
  return ['-f', `${name}/tazuna.yaml`];
}

export interface Workload {
  /** The flags that point tazuna at it. */
  file: string[];
  folders: string[];
  objects: ReturnType<typeof configMap>[];
}

/** Manifests of a Namespace and 48 objects each, the last depending on the first. One ConfigMap of each holds `value`. */
export function writeKustomizations(sandbox: Sandbox, name: string, count: number, value: string): Workload {
  const parts = range(count).map((index) => {
    const place = `${name}-${index}`;
    const objects = range(SETS).flatMap((set) => setOf(set, set === 0 ? value : 'fixed'));
    const folder = `${name}/m${index}`;
    sandbox.write({
      [`${folder}/kustomization.yaml`]: { namespace: place, resources: ['objects.yaml'] },
      [`${folder}/objects.yaml`]: [namespace(place), ...objects],
    });
    const placed = objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace: place } }));
    const manifest = {
      name: `m${index}`,
      type: 'kustomize',
      path: `m${index}`,
      dependsOn: index === count - 1 ? ['m0'] : [],
    };
    return { folder, manifest, objects: [namespace(place), ...placed] };
  });
  const file = writeProject(
    sandbox,
    name,
    parts.map(({ manifest }) => manifest),
  );
  return { file, folders: parts.map(({ folder }) => folder), objects: parts.flatMap(({ objects }) => objects) };
}

/** A chart of 200 objects, one of which holds `value`. */
export function writeChart(sandbox: Sandbox, name: string, value: string): string[] {
  const templates = range(50).map((set) => [
    `${name}/chart/templates/set-${set}.yaml`,
    setOf(set, set === 0 ? 'v{{ .Values.value }}' : 'fixed'),
  ]);
  sandbox.write({
    [`${name}/chart/Chart.yaml`]: { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
    [`${name}/chart/values.yaml`]: { value },
    ...Object.fromEntries(templates),
  });
  return writeProject(sandbox, name, [{ name: 'chart', type: 'helm', path: 'chart', helm: { namespace: name } }]);
}

export function writeObjects(sandbox: Sandbox, name: string, objects: object[]): string[] {
  sandbox.write({
    [`${name}/app/kustomization.yaml`]: { resources: ['objects.yaml'] },
    [`${name}/app/objects.yaml`]: objects,
  });
  return writeProject(sandbox, name, [{ name: 'app', type: 'kustomize', path: 'app' }]);
}

/** About half a megabyte each. `describe` gives each field's description. */
export function largeCrds(group: string, count: number, describe: (field: number) => string) {
  return range(count).map((index) => {
    const definition = crd(group, `Large${index}`);
    const properties = Object.fromEntries(
      range(1000).map((field) => [`field${field}`, { type: 'string', description: describe(field) }]),
    );
    definition.spec.versions[0].schema = {
      openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } },
    };
    return definition;
  });
}
