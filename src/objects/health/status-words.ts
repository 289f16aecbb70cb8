// What the words in condition types, reasons and phases usually mean.

const set = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

const FINAL = set('failed failure abort aborted rejected rejection invalid denied terminated fatal terminal stalled');
const BAD = set(`error errors errored err fail failing failures degraded unhealthy unavailable unready unreachable
  unschedulable unsatisfied unresolved unsynced missing lost broken offline crash crashed backoff timeout exceeded
  conflict conflicted blocked stuck faulted disconnected misconfigured unauthorized forbidden expired exception red
  yellow critical partially noncompliant unsuccessful unsupported unable cannot insufficient mismatch orphan orphaned
  canceled cancelled unrecoverable`);
const BUSY = set(`pending progress progressing creating updating upgrading waiting awaiting wait starting restarting
  initializing initialising initialization init provisioning deploying installing reconciling scaling rolling resizing
  deleting terminating stopping migrating restoring recovering preparing processing building configuring applying
  syncing issuing queued submitted retrying finishing finalizing readying approving bootstrapping importing
  cloning expanding launching pausing resuming draining scheduling modifying remediating rebalancing promoting unknown`);
const GOOD =
  set(`ready available healthy synced synchronized reconciled accepted programmed established succeeded success
  successful successfully complete completed finished finalized done running ok active live started initialized approved
  valid validated resolved deployed installed provisioned applied created configured admitted bound connected online green
  stable operational compliant`);
const PAUSED = set('paused suspended');

export type Meaning = 'final' | 'bad' | 'paused' | 'busy' | 'good';

/** `InProgress`, `IN_PROGRESS` and `in-progress` all give `in`, `progress`. A domain before a slash is dropped. */
export function wordsOf(text: string): string[] {
  const spaced = text.replace(/^[a-z0-9.-]+\//, '').replace(/([a-z0-9])(?=[A-Z])|([A-Z])(?=[A-Z][a-z])/g, '$1$2 ');
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

function negatedMeaningOf(words: string[]): Meaning | undefined {
  if (words.some((word) => FINAL.has(word) || BAD.has(word))) return 'good';
  return words.some((word) => GOOD.has(word) || word === 'found') ? 'bad' : undefined;
}

/** The most severe meaning among the words. `NotReady` is bad, and `NoErrors` is good. */
export function meaningOf(text: string): Meaning | undefined {
  const words = wordsOf(text);
  const has = (list: ReadonlySet<string>): boolean => words.some((word) => list.has(word));
  if (words.includes('not') || words.includes('no')) return negatedMeaningOf(words);
  if (has(FINAL)) return 'final';
  if (has(BAD) || /^(outofsync|notready|noncompliant|down|rolledback|timedout)$/.test(words.join(''))) return 'bad';
  if (has(PAUSED)) return 'paused';
  // In `ProvisioningSucceeded`, the work is over.
  if (has(BUSY) && !GOOD.has(words.at(-1) ?? '')) return 'busy';
  return has(GOOD) ? 'good' : undefined;
}
