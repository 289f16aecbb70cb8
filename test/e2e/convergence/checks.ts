// Judges a case by what was seen of it. Nothing here comes from src/.
import { isDeepStrictEqual } from 'node:util';
import { omitBy } from 'es-toolkit';
import { isMatch } from 'es-toolkit/compat';
import type { Loose } from '../../support/api.ts';
import type { FiredFault } from './faults.ts';
import { addressOfObject, type Subject } from './requests.ts';
import type { Snapshot } from './snapshot.ts';
import { CANARY, SURVIVORS } from './sources.ts';

export interface Write {
  method: string;
  address: string;
  subject: Subject;
  body: string;
  /** False if a fault kept it from the server. */
  arrived: boolean;
}

export interface Run {
  green: boolean;
  killed: boolean;
  /** All that it printed or published. */
  output: string;
  reviewOutput?: string;
  faults: FiredFault[];
  writes: Write[];
  /** The manifests of the plans that were reviewed for it. */
  reviewed: Loose[];
  /** Its source had a change that nobody reviewed. */
  smuggles?: boolean;
  /** Each follower that began to write while its predecessor was not green. */
  early: string[];
}

export interface Evidence {
  runs: Run[];
  /** The namespaces that the scenario may use, and the objects that they must end with. */
  namespaces: string[];
  wanted: Loose[];
  /** The objects that the last job must have written at some time, though they may be gone. */
  mustWrite: string[];
  before: Snapshot;
  /** When the first green run had ended. */
  after: Snapshot;
  /** The same, unless that run was kept from tidying up. Then it follows one more run. */
  tidied: Snapshot;
  /** The manifests that the next plan would deploy. */
  pending: string[];
  undisturbed: { before: Snapshot; after: Snapshot };
}

type Check = (evidence: Evidence) => string[];

const addressOf = ({ kind, metadata }: Loose) => addressOfObject({ kind, ...metadata });

function differences(actual: Record<string, unknown>, expected: Record<string, unknown>): string[] {
  return Object.keys({ ...actual, ...expected })
    .filter((key) => !isDeepStrictEqual(actual[key], expected[key]))
    .map((key) => `${key} is ${JSON.stringify(actual[key])}, not ${JSON.stringify(expected[key])}`);
}

function eachRun(judge: (run: Run, evidence: Evidence) => string[]): Check {
  return (evidence) =>
    evidence.runs.flatMap((run, index) => judge(run, evidence).map((text) => `run ${index + 1} ${text}`));
}

/** A rerun deletes the hook that a stopped run created, before it creates that hook again. */
function isHookOf({ wanted }: Evidence, address: string): boolean {
  return wanted.some((object) => addressOf(object) === address && isHook(object));
}

/** Leaves out the exports that a run gave up on, and named in a warning. The manifest's next deploy writes them. */
function unlessWarned<T>(exports: Record<string, T>, { runs }: Evidence, warning: RegExp): Record<string, T> {
  const named = runs.flatMap(({ output }) => [...output.matchAll(warning)].map(([, name]) => name));
  return omitBy(exports, (_, key) => named.includes(key.replace(/^.*\/(tazuna-state-)?/, ''))) as Record<string, T>;
}

function exportFaults(evidence: Evidence): string[] {
  const helmOf = ({ helm }: Snapshot) => unlessWarned(helm, evidence, /Helm's .*? of release (\S+) (?:was|were) not/g);
  const mapsOf = ({ exports }: Snapshot) => unlessWarned(exports, evidence, /state of \\?"(\w+)\\?" was not exported/g);
  const { tidied, undisturbed } = evidence;
  return [
    ...differences(helmOf(tidied), helmOf(undisturbed.after)),
    ...Object.entries(helmOf(tidied)).flatMap(([name, { deployed }]) =>
      deployed.length === 1 ? [] : `release ${name} has ${deployed.length} deployed revisions`,
    ),
    ...differences(mapsOf(tidied), mapsOf(undisturbed.after)),
  ];
}

function isAllowed({ method, address, subject }: Write, { reviewed, smuggles }: Run, evidence: Evidence): boolean {
  if (subject !== 'object')
    return evidence.namespaces.includes(address.replace('/namespaces/', '').split('/')[0] ?? '');
  const listed = reviewed.flatMap(({ changes, deletions = [] }) =>
    method === 'DELETE' && !isHookOf(evidence, address)
      ? deletions
      : changes.filter(({ action }: Loose) => action !== 'delete'),
  );
  return !smuggles && listed.some((entry) => addressOfObject(entry) === address);
}

/** A hook that has deleted itself stays listed. */
function inventoryFaults({ after, undisturbed }: Evidence): string[] {
  const addresses = ({ inventory }: Snapshot) => inventory.map(({ address }) => address).sort();
  const owned = Object.keys(after.uids).filter((address) => !isSurvivor(address) && !isHook(after.objects[address]));
  return [
    ...differences({ inventory: addresses(after) }, { inventory: addresses(undisturbed.after) }),
    ...owned.filter((address) => !addresses(after).includes(address)).map((address) => `no head lists ${address}`),
    ...after.inventory
      .filter(({ address, uid }) => address in after.uids && after.uids[address] !== uid)
      .map(({ address }) => `${address} is listed with another UID`),
  ];
}

const isSurvivor = (address: string) => SURVIVORS.some((name) => address.endsWith(`/${name}`));
const isHook = ({ metadata }: Loose) => metadata.annotations?.['helm.sh/hook'] !== undefined;

export const CHECKS = {
  'A run fails only for a cause': eachRun(({ green, killed, faults, smuggles, output }) => {
    if (/"code": "internal"/.test(output)) return ['met a bug'];
    if (smuggles) return /"code": "not-reviewed"/.test(output) ? [] : ['was not refused'];
    if (faults.some(({ kind }) => kind === 'kill')) return killed ? [] : ['outlived its kill'];
    if (killed) return ['did not end'];
    return green || faults.some(({ stops }) => stops) ? [] : ['failed, though every fault passed'];
  }),

  'Green means done': ({ runs, wanted, mustWrite, after }) => {
    const written = runs.flatMap(({ writes }) =>
      writes.filter(({ arrived, method }) => arrived && method !== 'DELETE'),
    );
    return [
      ...wanted
        .filter((object) => !isMatch(after.objects[addressOf(object)], { ...object, ready: true }))
        .map((object) => `${addressOf(object)} is not as its source says, or not ready`),
      ...mustWrite
        .filter((each) => !written.some(({ address }) => address === each))
        .map((each) => `${each} was never written`),
      ...Object.entries(after.records).flatMap(([name, { status = 'succeeded' }]) =>
        status === 'succeeded' ? [] : `${name} is ${status}`,
      ),
    ];
  },

  'The cluster is as after an undisturbed run': ({ after, undisturbed }) => [
    ...differences(after.namespaces, undisturbed.after.namespaces),
    ...differences(after.objects, undisturbed.after.objects),
    ...differences(after.records, undisturbed.after.records),
  ],

  'The next plan is empty': ({ pending }) => pending.map((name) => `${name} would deploy`),

  'Nothing is lost': ({ before, tidied, undisturbed }) =>
    Object.keys(before.uids)
      .filter((address) => isSurvivor(address) || undisturbed.before.uids[address] === undisturbed.after.uids[address])
      .filter((address) => tidied.uids[address] !== before.uids[address])
      .map((address) => `${address} was deleted`),

  'Nothing is stranded': (evidence) => {
    const { runs, wanted, after, tidied } = evidence;
    // A run with nothing to do takes no lock, and leaves that of a stopped run to expire.
    const wasTaken = (lock: string) => runs.at(-1)?.writes.some(({ address }) => address === lock);
    const { stored, named } = tidied.chunks;
    const isStray = (address: string) => !isSurvivor(address) && !wanted.some((each) => addressOf(each) === address);
    return [
      ...Object.keys(after.objects).flatMap((address) => (isStray(address) ? `${address} is left` : [])),
      ...inventoryFaults(evidence),
      ...differences({ chunks: stored.toSorted() }, { chunks: [...new Set(named)].sort() }),
      ...exportFaults(evidence),
      ...tidied.locks.filter(wasTaken).map((address) => `${address} is held`),
    ];
  },

  'Nothing is leaked': eachRun(({ output, reviewOutput, writes }) => {
    const leaks = (text: string) => text.includes(CANARY) || text.includes(btoa(CANARY));
    const outsideSecrets = writes.filter(({ address, body }) => !address.includes('/secrets/') && leaks(body));
    return [
      ...(leaks(output + reviewOutput) ? ['printed the canary'] : []),
      ...outsideSecrets.map(({ address }) => `put the canary in ${address}`),
    ];
  }),

  'Nothing is applied unreviewed': eachRun((run, evidence) =>
    run.writes
      .filter((write) => !isAllowed(write, run, evidence))
      .map(({ method, address }) => `sent ${method} ${address}`),
  ),

  'No follower starts early': eachRun(({ early }) => early.map((name) => `started ${name}`)),
} satisfies Record<string, Check>;

/** Each line starts with the name of the check that failed. */
export function judge(evidence: Evidence): string[] {
  return Object.entries(CHECKS).flatMap(([name, check]) => check(evidence).map((detail) => `${name}: ${detail}`));
}
