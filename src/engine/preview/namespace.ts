// A preview's namespace. This is the only code of a deploy that writes outside it, and it writes only the namespace.
import { enumerate } from '../../base/enumerate.ts';
import { TazunaError } from '../../base/errors.ts';
import type { Checkout } from '../../config/checkout.ts';
import type { Preview } from '../../config/preview.ts';
import type { Project } from '../../config/project.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ConfinedCluster } from '../../kube/confined-cluster.ts';
import { ignoring } from '../../kube/kube-error.ts';
import { pause } from '../../kube/waiting.ts';
import { type KubeObject, namespaceRef } from '../../objects/object.ts';
import { AS_TAZUNA } from '../../state/format.ts';
import {
  POD_SECURITY,
  PREVIEW_KEY,
  type PreviewRecord,
  previewRecordOf,
  recordAnnotation,
  SAFE_LEVELS,
} from '../../state/preview-record.ts';
import type { RunContext } from '../session/run-context.ts';
import { grantAccess } from './access.ts';
import { admissionOf, isOfRepository, listPreviews, type StoredPreview } from './inventory.ts';
import { awaitTermination } from './termination.ts';

interface ClaimRequest {
  commit?: string;
  /** The commit that the caller saw in the namespace's record, or none. */
  ifDeployed?: string[];
  timeoutMs?: number;
}

interface Owner {
  runContext: RunContext;
  project: Project;
  preview: Preview;
  checkout: Checkout;
}

interface Found {
  live: KubeObject;
  record: PreviewRecord;
}

const ADMISSION_TRIES = 40;
const ADMISSION_POLL_MS = 250;

function recordOf({ project, preview, checkout }: Owner): PreviewRecord {
  const { repository, repositoryId, path: file } = checkout.location;
  const { name, label, url, ttlMs } = preview;
  const { name: projectName = '', environment = '', guard } = project;
  return { name, project: projectName, environment, repository, repositoryId, file, guard, label, url, ttlMs };
}

function supersededBy(commit: string | undefined): TazunaError {
  const message = `another run has taken the preview meanwhile (now at ${commit ?? 'no commit'}); nothing was changed`;
  return new TazunaError('superseded', message, { remedy: 'Run this again if its commit is still the newest.' });
}

export class PreviewNamespace {
  /** The cluster as every other part of the run sees it. */
  readonly confined: Cluster;
  readonly #cluster: Cluster;
  readonly #owner: Owner;
  readonly #name: string;
  readonly #record: PreviewRecord;
  #isOpen = false;
  /** Set once this run has recorded its commit. */
  #claimed: { commit?: string } | undefined;

  private constructor(cluster: Cluster, owner: Owner) {
    this.#cluster = cluster;
    this.#owner = owner;
    this.#name = owner.preview.namespace;
    this.#record = recordOf(owner);
    this.confined = new ConfinedCluster(cluster, { namespace: this.#name, isOpen: (): boolean => this.#isOpen });
  }

  /** Writes nothing. Throws if the namespace exists and is not this preview's. */
  static async open(cluster: Cluster, owner: Owner): Promise<PreviewNamespace> {
    const namespace = new PreviewNamespace(cluster, owner);
    const found = await namespace.#read();
    namespace.#isOpen = found?.record.deployedAt !== undefined && !found.live.metadata.deletionTimestamp;
    return namespace;
  }

  /** Creates the namespace if need be, and records that this run deploys to it. */
  async claim({ commit, ifDeployed, timeoutMs }: ClaimRequest): Promise<void> {
    const { runContext } = this.#owner;
    for (;;) {
      const found = await this.#read();
      if (found?.live.metadata.deletionTimestamp)
        await awaitTermination(this.#cluster, this.#name, runContext, timeoutMs);
      else if (ifDeployed && found?.record.commit !== ifDeployed[0]) throw supersededBy(found?.record.commit);
      else if (!found) await this.#create();
      else {
        if (found.record.deployedAt === undefined) await this.#admit(found.live);
        await grantAccess(this.#cluster, this.#record.project, this.#name, runContext.signal);
        if (await this.#stamp(found, commit)) break;
      }
    }
    this.#isOpen = true;
    this.#claimed = { commit };
  }

  /** An error if a run for another commit has claimed the preview since this one did. Ask under the lock. */
  async supersession(): Promise<TazunaError | undefined> {
    if (!this.#claimed) return undefined;
    const commit = (await this.#read())?.record.commit;
    return commit === this.#claimed.commit ? undefined : supersededBy(commit);
  }

  async #read(): Promise<Found | undefined> {
    const live = await this.#cluster.get(namespaceRef(this.#name));
    if (!live) return undefined;
    const record = previewRecordOf(live);
    const { project, environment } = this.#record;
    const isSameProject = record?.project === project && record.environment === environment;
    if (isSameProject && isOfRepository(record, this.#owner.checkout)) return { live, record };
    const maker = record
      ? `it is a preview of environment ${record.environment} in ${record.repository ?? 'a checkout without a remote'}`
      : 'no preview made it';
    throw new TazunaError('preview', `Namespace ${this.#name} is left alone, because ${maker}.`, {
      remedy: 'Give this project another metadata.name, or have that namespace deleted.',
    });
  }

  async #create(): Promise<void> {
    const { max } = this.#owner.preview;
    const others = max === undefined ? [] : await this.#siblings();
    if (max !== undefined && others.filter(({ namespace }) => namespace !== this.#name).length >= max)
      throw this.#full(others);
    const labels = { [PREVIEW_KEY]: this.#record.name, [POD_SECURITY]: 'baseline' };
    const metadata = { name: this.#name, labels, annotations: recordAnnotation(this.#record) };
    await this.#cluster
      .create({ apiVersion: 'v1', kind: 'Namespace', metadata }, AS_TAZUNA)
      .catch(ignoring('conflict'));
  }

  /** Counts again, now that the namespace is visible to the runs that race with this one. */
  async #admit({ metadata: { uid } }: KubeObject): Promise<void> {
    const { preview, runContext } = this.#owner;
    if (preview.max === undefined) return;
    for (let tries = 1; ; tries++) {
      const all = await this.#siblings();
      const decision = admissionOf(this.#name, all, preview.max);
      if (decision === 'stay') return;
      if (decision === 'leave' || tries === ADMISSION_TRIES) {
        await this.#cluster.delete(namespaceRef(this.#name), { uid });
        throw this.#full(all);
      }
      await pause(ADMISSION_POLL_MS, runContext.signal);
    }
  }

  /** False if the namespace has changed since it was read. */
  async #stamp({ live, record }: Found, commit: string | undefined): Promise<boolean> {
    const { resourceVersion, labels = {} } = live.metadata;
    // Only a workflow knows the repository's ID. A deploy from a clone, perhaps a fork's, must not hide it from the sweep.
    const { repository, repositoryId } = this.#record.repositoryId ? this.#record : record;
    const deployedAt = new Date().toISOString();
    const annotations = recordAnnotation({ ...this.#record, repository, repositoryId, commit, deployedAt });
    const restored = SAFE_LEVELS.includes(labels[POD_SECURITY] ?? '') ? {} : { labels: { [POD_SECURITY]: 'baseline' } };
    const patch = { metadata: { resourceVersion, annotations, ...restored } };
    const stamping = this.#cluster.patch(namespaceRef(this.#name), 'merge', patch, AS_TAZUNA);
    return (await stamping.catch(ignoring('conflict', 'not-found'))) !== undefined;
  }

  async #siblings(): Promise<StoredPreview[]> {
    const { project, environment } = this.#record;
    const all = await listPreviews(this.#cluster, this.#owner.checkout, environment);
    return all.filter(({ record, isTerminating }) => record.project === project && !isTerminating);
  }

  #full(all: StoredPreview[]): TazunaError {
    const names = all.filter(({ namespace }) => namespace !== this.#name).map(({ record }) => record.name);
    const message = `There is no room for another preview: max is ${this.#owner.preview.max}, and these exist: ${enumerate(names, 20)}. None was removed.`;
    const remedy = 'Close one of those pull requests or raise preview.max, and run the command again.';
    return new TazunaError('preview-limit', message, { remedy });
  }
}
