// Builders of small valid objects. They name no namespace unless asked to.
import type { Loose } from './api.ts';
import { base64 } from './kubeconfig.ts';

export interface Meta {
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
}

/** What the stand-in kubelet does with a container; see docs/testing.md. */
export interface ContainerOptions {
  image?: string;
  /** The lines that it prints. */
  logs?: string[];
  /** How long it takes to become ready, or to finish. */
  delayMs?: number;
}

export interface WorkloadOptions extends Meta, ContainerOptions {
  replicas?: number;
  /** Laid over the object's spec, and over its pod spec. */
  spec?: object;
  podSpec?: object;
}

export function object(apiVersion: string, kind: string, name: string, meta: Meta = {}, body: object = {}): Loose {
  return { apiVersion, kind, metadata: { name, ...meta }, ...body };
}

export function namespace(name: string, meta?: Meta): Loose {
  return object('v1', 'Namespace', name, meta);
}

export function configMap(name: string, data: Record<string, string> = { key: 'value' }, meta?: Meta): Loose {
  return object('v1', 'ConfigMap', name, meta, { data });
}

/** Takes the values in plain text. */
export function secret(name: string, values: Record<string, string>, meta?: Meta): Loose {
  const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, base64(value)]));
  return object('v1', 'Secret', name, meta, { data });
}

export function service(name: string, meta?: Meta, spec?: object): Loose {
  return object('v1', 'Service', name, meta, { spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec } });
}

/** Class `standard` binds at once, and `on-demand` when a Pod uses the claim. */
export function claim(name: string, meta?: Meta, storageClassName = 'standard'): Loose {
  const spec = { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return object('v1', 'PersistentVolumeClaim', name, meta, { spec });
}

export function container(name: string, { image = 'app:1', logs, delayMs }: ContainerOptions = {}): Loose {
  const env = [
    ...(logs ? [{ name: 'TESTBED_LOGS', value: logs.join('\n') }] : []),
    ...(delayMs === undefined ? [] : [{ name: 'TESTBED_DELAY_MS', value: String(delayMs) }]),
  ];
  return { name, image, ...(env.length > 0 ? { env } : {}) };
}

function partsOf(name: string, { image, logs, delayMs, replicas, spec, podSpec, ...meta }: WorkloadOptions) {
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [container('main', { image, logs, delayMs })], ...podSpec },
  };
  return { meta, template, spec: { ...(replicas === undefined ? {} : { replicas }), ...spec } };
}

function replicated(kind: string, name: string, options: WorkloadOptions): Loose {
  const { meta, template, spec } = partsOf(name, options);
  return object('apps/v1', kind, name, meta, { spec: { selector: { matchLabels: { app: name } }, template, ...spec } });
}

export function deployment(name: string, options: WorkloadOptions = {}): Loose {
  return replicated('Deployment', name, options);
}

export function statefulSet(name: string, options: WorkloadOptions = {}): Loose {
  return replicated('StatefulSet', name, { ...options, spec: { serviceName: name, ...options.spec } });
}

export function daemonSet(name: string, options: WorkloadOptions = {}): Loose {
  return replicated('DaemonSet', name, options);
}

/** Tries once, because the Job controller pauses for ten seconds before a retry. */
export function job(name: string, options: WorkloadOptions = {}): Loose {
  const podSpec = { restartPolicy: 'Never', ...options.podSpec };
  const { meta, template, spec } = partsOf(name, { ...options, podSpec });
  return object('batch/v1', 'Job', name, meta, { spec: { backoffLimit: 0, template, ...spec } });
}

export function pod(name: string, options: WorkloadOptions = {}): Loose {
  const { meta, template } = partsOf(name, options);
  return object('v1', 'Pod', name, meta, { spec: template.spec });
}

/** Defines `group/v1` `kind`, with any content and a status subresource. Give each test its own group. */
export function crd(group: string, kind: string, scope: 'Namespaced' | 'Cluster' = 'Namespaced'): Loose {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }];
  const spec = { group, scope, names: { kind, plural }, versions };
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, {}, { spec });
}
