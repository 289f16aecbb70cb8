// Nelm's annotations that make an object wait for others.
import type { Dependency, ExternalDependency } from './directives.ts';
import type { AnnotationReader } from './reader.ts';
import * as value from './values.ts';

function readById(reader: AnnotationReader, verb: string, states: Dependency['state'][]): Map<string, Dependency> {
  const prefix = `werf.io/${verb}-dependency-`;
  const read = reader.readAll(`${prefix}*`, value.dependency(states));
  return new Map([...read].map(([id, dependency]) => [id, { annotation: prefix + id, ...dependency }]));
}

export function readDeployDependencies(reader: AnnotationReader): Dependency[] {
  const dependencies = readById(reader, 'deploy', ['present', 'ready']);
  for (const [id, selector] of reader.readAll('*.dependency.werf.io', value.coordinates)) {
    if (dependencies.has(id)) continue;
    dependencies.set(id, { annotation: `${id}.dependency.werf.io`, state: 'present', selector });
  }
  return [...dependencies.values()];
}

export function readDeleteDependencies(reader: AnnotationReader): Dependency[] {
  return [...readById(reader, 'delete', ['absent']).values()];
}

export function readExternalDependencies(reader: AnnotationReader): ExternalDependency[] {
  const domain = '.external-dependency.werf.io';
  // Nelm's documentation names the namespace with /name, and its code with /namespace.
  const namespaces = new Map([
    ...reader.readAll(`*${domain}/name`, value.word),
    ...reader.readAll(`*${domain}/namespace`, value.word),
  ]);
  const dependencies = new Map<string, ExternalDependency>();
  for (const [id, target] of reader.readAll(`*${domain}/resource`, value.typeAndName)) {
    dependencies.set(id, { annotation: `${id}${domain}/resource`, ...target, namespace: namespaces.get(id) });
  }
  for (const [id, { kind, version, group, namespace, name }] of reader.readAll(`*${domain}`, value.coordinates)) {
    const type = group ? `${kind}.${version}.${group}` : kind;
    dependencies.set(id, { annotation: id + domain, type, namespace, name });
  }
  return [...dependencies.values()];
}
