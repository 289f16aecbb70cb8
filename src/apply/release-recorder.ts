// Keeps the status of each release of a helmfile during a run, and writes Helm's records of them.
import { releaseRecordsOf } from '../desired/release-history.ts';
import { isExported } from '../desired/releases.ts';
import { failedWith } from '../kube/kube-error.ts';
import { inRelease, releaseKey } from '../objects/helmfile-release.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import type { ReleasePlan } from '../plan/release-plan.ts';
import { deleteHelmRelease } from '../state/helm-release.ts';
import type { ReleaseRecord, RevisionContent } from '../state/records.ts';
import { type ExportContext, exportForHelm } from './exports.ts';

export class ReleaseRecorder {
  readonly #plan: ManifestPlan;
  readonly #records: Map<string, ReleaseRecord>;
  /** The releases that have begun and not succeeded. */
  readonly #unfinished = new Set<ReleasePlan>();

  constructor(plan: ManifestPlan) {
    this.#plan = plan;
    this.#records = new Map(releaseRecordsOf(plan.desired.history).map((record) => [releaseKey(record), record]));
  }

  /** Undefined for a manifest without releases, and empty if its revisions name releases that never began. */
  records(): ReleaseRecord[] | undefined {
    const { releases, desired } = this.#plan;
    return releases?.length || desired.history.record?.releases ? [...this.#records.values()] : undefined;
  }

  #update({ key, name, namespace, deployType }: ReleasePlan, fields: Partial<ReleaseRecord>): void {
    const before = this.#records.get(key) ?? {
      name,
      namespace,
      status: 'deployed',
      installed: deployType !== 'install',
    };
    this.#records.set(key, { ...before, ...fields });
  }

  /** Returns the revision's number in Helm's history, or else the last one. It is 0 if none could be written. */
  async #export(
    context: ExportContext,
    { key, name, namespace, metadata, reads, deployType }: ReleasePlan,
    content: RevisionContent,
    status: 'succeeded' | 'failed',
  ): Promise<number> {
    // The values are left out, because nothing says which of them are secret.
    const chart = { name, namespace, metadata, values: {} };
    const release = { chart, objects: inRelease(content.objects, key), renderedAs: reads?.revision };
    const number = await exportForHelm(context, release, { type: deployType, status }, 'forbidden');
    return number ?? this.#records.get(key)?.helmRevision ?? 0;
  }

  begin(release: ReleasePlan): void {
    this.#unfinished.add(release);
    this.#update(release, { status: 'unfinished' });
  }

  /** `revision` is the manifest's, whose content is `content`. */
  async succeed(
    context: ExportContext,
    release: ReleasePlan,
    content: RevisionContent,
    revision?: number,
  ): Promise<void> {
    const helmRevision = await this.#export(context, release, content, 'succeeded');
    this.#unfinished.delete(release);
    this.#update(release, { status: 'deployed', installed: true, helmRevision, revision });
  }

  /** From now on, a rerun skips the release's pre-delete hooks. */
  uninstalling(release: ReleasePlan): void {
    this.#update(release, { status: 'uninstalling' });
  }

  async remove({ cluster, log }: ExportContext, release: ReleasePlan): Promise<void> {
    try {
      if (!release.dropped?.isTaken) await deleteHelmRelease(cluster, release);
    } catch (error) {
      if (!failedWith(error, 'forbidden')) throw error;
      log.warn(`Helm's record of release ${release.name} was not deleted. ${error.message}`);
    }
    this.#records.delete(release.key);
  }

  /** Call when the manifest's revision ends. A release that did not deploy gets a record only if Helm's is outdated. */
  async end(context: ExportContext, content: RevisionContent, status: 'succeeded' | 'failed'): Promise<void> {
    const { releases = [], desired } = this.#plan;
    const outdated = releases.filter((release) => release.status === 'unchanged' && !isExported(desired, release.key));
    const exports = (status === 'failed' ? [...this.#unfinished] : outdated).map(async (release) =>
      this.#update(release, { helmRevision: await this.#export(context, release, content, status) }),
    );
    await Promise.all(exports);
  }
}
