// The benchmark's projects. Each lives in a folder and in namespaces of its own name.
import { configMap, container, crd, deployment, namespace, object, service } from '../support/objects.ts';
import type { Sandbox } from '../support/sandbox.ts';

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** Four objects for each application. The first one's ConfigMap holds `value`. */
function applications(prefix: string, count: number, value: string, place: string) {
  const at = { namespace: place };
  return range(count).flatMap((index) => {
    const name = `${prefix}-${index}`;
    const containers = [{ ...container('main'), envFrom: [{ configMapRef: { name } }] }];
    return [
      configMap(name, { text: 'x'.repeat(200), value: index === 0 ? value : 'fixed' }, at),
      object('v1', 'ServiceAccount', name, at),
      service(name, at),
      deployment(name, { ...at, replicas: 0, podSpec: { containers } }),
    ];
  });
}

function writeProject(sandbox: Sandbox, name: string, manifests: object[]): string[] {
  sandbox.write({
    [`${name}/tazuna.yaml`]: { metadata: { name }, spec: { stateNamespace: `${name}-state`, manifests } },
  });
  return ['-f', `${name}/tazuna.yaml`];
}

function writeKustomization(sandbox: Sandbox, folder: string, objects: object[]): void {
  sandbox.write({
    [`${folder}/kustomization.yaml`]: { resources: ['objects.yaml'] },
    [`${folder}/objects.yaml`]: objects,
  });
}

export interface Project {
  /** The flags that point tazuna at it. */
  file: string[];
  /** One for each manifest, in order. */
  folders: string[];
}

export interface Workload {
  objects: number;
  /** A new `value` changes one ConfigMap in each. */
  manifests: number;
  /** Whether each manifest needs the one before. */
  isChain: boolean;
  write(sandbox: Sandbox, name: string, value: string): Project;
}

/** Five manifests in one namespace. The third is a chart. */
export const TYPICAL: Workload = {
  objects: 61,
  manifests: 5,
  isChain: true,
  write(sandbox, name, value) {
    const parts = ['base', 'data', 'chart', 'api', 'web'];
    const manifests = parts.map((part, index) => {
      const objects = [...(index === 0 ? [namespace(name)] : []), ...applications(part, 3, value, name)];
      const entry = { name: part, path: part, dependsOn: parts.slice(0, index).slice(-1) };
      if (part !== 'chart') {
        writeKustomization(sandbox, `${name}/${part}`, objects);
        return { ...entry, type: 'kustomize' };
      }
      sandbox.write({
        [`${name}/chart/Chart.yaml`]: { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
        [`${name}/chart/templates/objects.yaml`]: objects,
      });
      return { ...entry, type: 'helm', helm: { namespace: name } };
    });
    return { file: writeProject(sandbox, name, manifests), folders: parts.map((part) => `${name}/${part}`) };
  },
};

/** Kustomizations of a Namespace and 48 objects each. Only the last depends on another. */
export function independent(count: number): Workload {
  const write: Workload['write'] = (sandbox, name, value) => {
    const manifests = range(count).map((index) => {
      const [place, path] = [`${name}-${index}`, `m${index}`];
      writeKustomization(sandbox, `${name}/${path}`, [namespace(place), ...applications('app', 12, value, place)]);
      return { name: path, type: 'kustomize', path, dependsOn: index === count - 1 ? ['m0'] : [] };
    });
    return { file: writeProject(sandbox, name, manifests), folders: manifests.map(({ path }) => `${name}/${path}`) };
  };
  return { objects: count * 49, manifests: count, isChain: false, write };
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
