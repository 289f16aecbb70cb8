// Takes one scenario through its faults and reruns, and gathers the evidence.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Loose } from '../../support/api.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import type { Random } from '../differential/random.ts';
import { deleteWorkloads } from '../model/cluster.ts';
import type { Evidence, Run } from './checks.ts';
import { chooseFaults, DELAY_MS, inject, type PlannedFault } from './faults.ts';
import type { Job, Scenario } from './job.ts';
import { addressOf, addressOfObject, type Subject, subjectOf } from './requests.ts';
import { portable, type Snapshot, takeSnapshot } from './snapshot.ts';
import { map } from './sources.ts';

/** What a scenario does without faults. */
export interface Undisturbed {
  before: Snapshot;
  after: Snapshot;
  /** The requests of each job. */
  subjects: Subject[][];
  planned: Loose[];
}

/** Writes that were on their way when a run ended still reach the server. */
const IN_FLIGHT_MS = DELAY_MS + 1000;
const LONGEST_RUN_MS = 4 * 60_000;
/** What a green run may leave to the next one: the lock's release, and the deletion of a chunk. */
const TIDYING = /^PATCH .*\/tazuna-lock$|^DELETE .*\/tazuna\.chunk\./;

export class Case {
  readonly runs: Run[] = [];
  readonly #subjects: Subject[][] = [];
  readonly #namespaces: string[];
  #job!: Job;
  #proxy!: Awaited<ReturnType<Sandbox['faultProxy']>>;
  #planned: Loose[] = [];
  #temporaryFolder: string | undefined;

  constructor(
    readonly sandbox: Sandbox,
    readonly scenario: Scenario,
  ) {
    this.#namespaces = [sandbox.namespace, ...(scenario.namespaces ?? ['state']).map((end) => sandbox.unique(end))];
  }

  async undisturbed(): Promise<Evidence & { undisturbed: Undisturbed }> {
    const before = await this.#arrange(true);
    await this.#run([]);
    if (await this.#moveOn()) await this.#run([]);
    const after = await this.#snapshot();
    const undisturbed = { before, after, subjects: this.#subjects, planned: this.#planned };
    return { ...(await this.#evidence(before, after)), undisturbed };
  }

  /** Up to three runs meet a fault that stops them. The one after that meets only faults that pass. */
  async disturbed(random: Random, undisturbed: Undisturbed): Promise<Evidence> {
    const http2 = random.chance(0.85);
    const before = await this.#arrange(http2);
    this.#planned = undisturbed.planned;
    const stopped = random.pick(this.#job.successor ? [1, 2] : [0, 1, 1, 2, 2, 3]);
    let [subjects = []] = undisturbed.subjects;
    for (let index = 0, isRerun = false; index <= stopped; index++) {
      const { green } = await this.#run(chooseFaults(random, { subjects, http2, isRerun, stops: index < stopped }));
      isRerun = !(await this.#moveOn());
      if (green && isRerun) break;
      subjects = undisturbed.subjects.at(-1) ?? [];
      await this.#betweenRuns(random, isRerun && index < stopped);
    }
    return { ...(await this.#evidence(before, await this.#snapshot())), undisturbed };
  }

  async dispose(): Promise<void> {
    await Promise.all([this.#job?.stop?.(), deleteWorkloads(this.sandbox.api, this.sandbox.namespace)]);
    await this.sandbox.dispose();
  }

  async #arrange(http2: boolean): Promise<Snapshot> {
    const { sandbox } = this;
    await sandbox.api.apply(sandbox.placed(map('foreign', 'theirs')));
    this.#proxy = await sandbox.faultProxy({ http2 });
    this.#job = await this.scenario.arrange(sandbox);
    return this.#snapshot();
  }

  async #moveOn(): Promise<boolean> {
    const successor = await this.#job.successor?.();
    this.#job = successor ?? this.#job;
    return successor !== undefined;
  }

  async #betweenRuns(random: Random, maySmuggle: boolean): Promise<void> {
    // With another temporary folder, the next run is as on another machine, and must wait for the lock to expire.
    if (random.chance(0.15)) this.#temporaryFolder = mkdtempSync(join(this.sandbox.home, 'tmp-'));
    if (random.chance(0.25) && maySmuggle && this.#job.smuggle) await this.#run([], true);
  }

  async #run(faults: PlannedFault[], smuggles = false): Promise<Run> {
    const [proxy, job] = [this.#proxy, this.#job];
    const early: string[] = [];
    for (const rule of job.watchOrder?.(early) ?? []) proxy.add(rule);
    const killer = new AbortController();
    const { fired, withheld } = inject(proxy, faults, killer);
    const env = {
      KUBECONFIG: proxy.kubeconfig,
      ...(this.#temporaryFolder && { TMPDIR: this.#temporaryFolder }),
      ...(faults.some(({ name }) => /hung|dead/.test(name)) && { TAZUNA_REQUEST_TIMEOUT: '5s' }),
    };
    const deadline = setTimeout(() => killer.abort(), LONGEST_RUN_MS).unref();
    const { signal } = killer;
    const { planned, output, ...ending } = await (smuggles && job.smuggle ? job.smuggle : job.run)({ env, signal });
    clearTimeout(deadline);
    proxy.clear();
    if (!ending.green && !smuggles) await sleep(IN_FLIGHT_MS);
    const requests = proxy.requests.splice(0).map((request) => ({ request, subject: subjectOf(request) }));
    const writes = requests
      .filter(({ subject }) => subject !== 'read' && subject !== 'watch')
      .map(({ request, subject }) => {
        const { method, body } = request;
        return { method, body, subject, address: addressOf(request), arrived: !withheld.has(request) };
      });
    this.#subjects.push(requests.map(({ subject }) => subject));
    if (planned && this.#planned.length === 0) this.#planned = this.#portable(planned);
    const reviewed = job.reviewed ?? this.#planned;
    const { reviewOutput } = job;
    const run = this.#portable({ ...ending, output, reviewOutput, faults: fired, writes, reviewed, early, smuggles });
    this.runs.push(run);
    return run;
  }

  async #evidence(before: Snapshot, after: Snapshot): Promise<Omit<Evidence, 'undisturbed'>> {
    const { green, faults, reviewed, output } = this.runs.at(-1) as Run;
    if (!green) throw new Error('It did not converge: the last run failed, though every fault passed.');
    const wasHindered =
      faults.some(({ stops, name, request }) => name === 'outage' || (stops && TIDYING.test(request))) ||
      output.includes('Could not release the lock');
    if (wasHindered) await this.#run([]);
    const tidied = wasHindered ? await this.#snapshot() : after;
    const changes = this.#job.mayDropHooks ? [] : reviewed.flatMap((manifest) => manifest.changes);
    return {
      ...{ runs: this.runs, before, after, tidied, pending: await this.#job.pending() },
      ...this.#portable({ namespaces: this.#namespaces, wanted: this.#job.wanted }),
      mustWrite: changes.filter(({ action }) => action !== 'delete').map(addressOfObject),
    };
  }

  async #snapshot(): Promise<Snapshot> {
    return this.#portable(await takeSnapshot(this.sandbox, this.#namespaces));
  }

  #portable<T>(value: T): T {
    return portable(value, this.sandbox, this.#job.commit);
  }
}
