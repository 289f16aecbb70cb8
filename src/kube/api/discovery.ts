import { dig, type JsonMap, mapsAt, stringAt, stringsAt } from '../../base/json.ts';
import { groupKindOf, groupOf, type TypeRef, versionOf } from '../../objects/object.ts';
import type { ApiResource, Discovery } from '../cluster.ts';
import type { Transport } from '../http/transport.ts';
import { failedWith, KubeError } from '../kube-error.ts';
import { unlessAborted } from '../waiting.ts';

interface NamedResource {
  resource: ApiResource;
  /** Plural, singular, kind and short names, in lower case. */
  names: string[];
}

/** One version of one group. `resources` is absent when the server could not list them. */
interface GroupVersion {
  apiVersion: string;
  resources?: NamedResource[];
}

type Fetch = (path: string, options?: { accept?: string; once?: boolean }) => Promise<JsonMap>;

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

/** Holds the latest discovery. Callers who ask for a fresh one at about the same time share it. */
export class DiscoveryCache {
  readonly #fetch: Fetch;
  #latest: Discovery | undefined;
  #loading: Promise<Discovery> | undefined;
  #queued: Promise<Discovery> | undefined;

  constructor(transport: Transport, closed: AbortSignal) {
    this.#fetch = async (path, options): Promise<JsonMap> => {
      const request = { method: 'GET', verb: 'read', subject: `the API list ${path}`, path, ...options } as const;
      return (await transport.send({ ...request, urgent: path === '/api' || path === '/apis' }, closed)).body;
    };
  }

  async get(refresh: boolean, signal: AbortSignal): Promise<Discovery> {
    if (!refresh) return this.#latest ?? unlessAborted(this.#loading ?? this.#load(), signal);
    if (!this.#loading) return unlessAborted(this.#load(), signal);
    // The running request may have started before the change that the caller waits for, so queue another.
    this.#queued ??= Promise.allSettled([this.#loading]).then(() => {
      this.#queued = undefined;
      return this.#load();
    });
    return unlessAborted(this.#queued, signal);
  }

  #load(): Promise<Discovery> {
    const loading = Promise.all(['/api', '/apis'].map((root) => readRoot(root, this.#fetch)))
      .then((roots) => {
        this.#latest = discoveryOf(roots.flat());
        return this.#latest;
      })
      .finally(() => {
        if (this.#loading === loading) this.#loading = undefined;
      });
    this.#loading = loading;
    return loading;
  }
}

/** Versions come in the order of the server's preference. */
async function readRoot(root: string, fetch: Fetch): Promise<GroupVersion[]> {
  const body = await fetch(root, { accept: AGGREGATED });
  if (body.kind === 'APIGroupDiscoveryList') return mapsAt(body, 'items').flatMap(aggregatedGroup);
  if (body.kind !== 'APIVersions' && body.kind !== 'APIGroupList') {
    throw new KubeError('unreachable', `Cannot read the API list ${root}: the answer is not from a Kubernetes API.`);
  }
  const grouped = mapsAt(body, 'groups').flatMap((group) => mapsAt(group, 'versions'));
  const apiVersions = [
    ...stringsAt(body, 'versions'),
    ...grouped.flatMap((version) => stringAt(version, 'groupVersion') ?? []),
  ];
  return Promise.all(apiVersions.map((apiVersion) => legacyGroupVersion(root, apiVersion, fetch)));
}

function aggregatedGroup(group: JsonMap): GroupVersion[] {
  const name = stringAt(group, 'metadata', 'name');
  return mapsAt(group, 'versions').map((version) => {
    const apiVersion = `${name ? `${name}/` : ''}${stringAt(version, 'version')}`;
    if (version.freshness === 'Stale') return { apiVersion };
    const resources = mapsAt(version, 'resources').flatMap((entry) =>
      namedResource(apiVersion, {
        ...entry,
        kind: dig(entry, 'responseKind', 'kind'),
        name: entry.resource,
        singularName: entry.singularResource,
        namespaced: entry.scope === 'Namespaced',
      }),
    );
    return { apiVersion, resources };
  });
}

async function legacyGroupVersion(root: string, apiVersion: string, fetch: Fetch): Promise<GroupVersion> {
  try {
    const body = await fetch(`${root}/${apiVersion}`, { once: root === '/apis' });
    if (body.kind !== 'APIResourceList') return { apiVersion };
    return { apiVersion, resources: mapsAt(body, 'resources').flatMap((entry) => namedResource(apiVersion, entry)) };
  } catch (thrown) {
    if (root === '/apis' && failedWith(thrown, 'unreachable', 'forbidden', 'rejected')) return { apiVersion };
    throw thrown;
  }
}

function namedResource(apiVersion: string, entry: JsonMap): NamedResource[] {
  const kind = stringAt(entry, 'kind');
  const plural = stringAt(entry, 'name');
  if (!kind || !plural || plural.includes('/')) return [];
  const verbs = stringsAt(entry, 'verbs');
  const resource = { apiVersion, kind, plural, namespaced: entry.namespaced === true, verbs };
  const singular = stringAt(entry, 'singularName') ?? plural;
  const names = [plural, kind.toLowerCase(), singular, ...stringsAt(entry, 'shortNames')];
  return [{ resource, names }];
}

function discoveryOf(groupVersions: GroupVersion[]): Discovery {
  const entries = groupVersions.flatMap(({ resources }) => resources ?? []);
  const resources = entries.map(({ resource }) => resource);
  const broken = groupVersions
    .filter((version) => !version.resources)
    .map(({ apiVersion }) => ({ apiVersion, kind: '' }));
  // Reversed, so that the first of several wins.
  const byType = new Map(resources.toReversed().map((each) => [`${each.apiVersion}/${each.kind}`, each]));
  const byKind = new Map(resources.toReversed().map((each) => [groupKindOf(each), each]));

  const absentUnlessBroken = (asked: (type: TypeRef) => boolean): undefined => {
    const apiVersion = broken.find(asked)?.apiVersion;
    if (!apiVersion) return undefined;
    throw new KubeError('unreachable', `The cluster registers the API ${apiVersion}, but it is not answering.`, {
      remedy: 'Repair the server behind it: `kubectl get apiservices` shows which one is unavailable.',
    });
  };
  const find = (type: TypeRef): ApiResource | undefined =>
    byType.get(`${type.apiVersion}/${type.kind}`) ??
    absentUnlessBroken(({ apiVersion }) => apiVersion === type.apiVersion);

  return {
    resources,
    find,
    findAnyVersion: (type) =>
      find(type) ?? byKind.get(groupKindOf(type)) ?? absentUnlessBroken((each) => groupOf(each) === groupOf(type)),
    resolve(name: string): ApiResource | undefined {
      const [first = '', ...rest] = name.toLowerCase().split('.');
      const qualifier = rest.join('.');
      const exactly = (type: TypeRef): boolean =>
        qualifier === groupOf(type) || qualifier === `${versionOf(type)}.${groupOf(type)}`;
      const candidates = entries.filter(({ names }) => names.includes(first)).map(({ resource }) => resource);
      return (
        candidates.find(exactly) ??
        absentUnlessBroken(exactly) ??
        candidates.find((candidate) => groupOf(candidate).startsWith(qualifier))
      );
    },
  };
}
