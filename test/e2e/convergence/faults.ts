// Chooses the faults of a run, and injects them. A change here gives every seed other faults.
import type { Fault, FaultProxy, ProxiedRequest } from '../../support/fault-proxy.ts';
import type { Random } from '../differential/random.ts';
import { addressOf, type Subject, subjectOf } from './requests.ts';

export const KINDS = ['kill', 'lost answer', 'refusal', 'stall'] as const;

interface FaultType {
  kind: (typeof KINDS)[number];
  fault: Fault;
  /** The server still carries the request out. */
  arrives?: boolean;
  /** For the rest of the run, it also hits each repeat of the request, or every request. */
  lasts?: 'repeats' | 'all';
  /** Whether it can hit such a request. Default: any. */
  suits?(subject: Subject, http2: boolean): boolean;
}

/** A write that is late by this much is overtaken by those beside it. */
export const DELAY_MS = 400;
const isWrite = (subject: Subject) => subject !== 'read' && subject !== 'watch';
const forbidden = (message: string): Fault => ({ status: 403, message });

const TYPES = {
  'kill before': { kind: 'kill', fault: 'hang' },
  'kill after': { kind: 'kill', fault: 'lose-answer', arrives: true },
  forbidden: { kind: 'refusal', fault: forbidden('User cannot change resource'), lasts: 'repeats', suits: isWrite },
  denied: {
    kind: 'refusal',
    fault: forbidden('admission webhook "x" denied the request'),
    lasts: 'repeats',
    suits: isWrite,
  },
  'lasting 500': { kind: 'refusal', fault: { status: 500 }, lasts: 'repeats' },
  outage: { kind: 'refusal', fault: { status: 503 }, lasts: 'all' },
  '429': { kind: 'refusal', fault: { status: 429, retryAfter: 1 } },
  '500': { kind: 'refusal', fault: { status: 500 } },
  'gateway 502': { kind: 'refusal', fault: { status: 502, body: '<h1>Bad Gateway</h1>' } },
  'refused stream': { kind: 'refusal', fault: 'refuse-stream', suits: (_, http2) => http2 },
  'expired watch': { kind: 'refusal', fault: 'expire', suits: (subject) => subject === 'watch' },
  reset: { kind: 'lost answer', fault: 'reset' },
  'lost answer': { kind: 'lost answer', fault: 'lose-answer', arrives: true },
  // A watch may have nothing to say, and then there is nothing to cut.
  'half an answer': { kind: 'lost answer', fault: 'truncate', arrives: true, suits: (subject) => subject !== 'watch' },
  late: { kind: 'stall', fault: { delayMs: DELAY_MS }, arrives: true },
  'hung request': { kind: 'stall', fault: 'hang' },
  'dead connection': { kind: 'stall', fault: 'stall' },
} satisfies Record<string, FaultType>;

type Name = keyof typeof TYPES;

// A name that is repeated is chosen more often.
const KILLS: Name[] = ['kill before', 'kill after'];
const STOPPING: Name[] = [...KILLS, ...KILLS, ...KILLS, 'forbidden', 'denied', 'lasting 500', 'outage'];
const SLOW: Name[] = ['hung request', 'dead connection'];
const QUICK: Name[] = [
  ...(['429', '500', 'gateway 502', 'refused stream', 'expired watch', 'late'] as const),
  ...(['reset', 'lost answer', 'lost answer', 'lost answer', 'half an answer'] as const),
];
const WEIGHTS: Record<Subject, number> = { object: 6, state: 6, helm: 3, lock: 2, renewal: 1, read: 3, watch: 2 };

export interface PlannedFault {
  name: Name;
  subject: Subject;
  /** How many requests about the subject pass first. */
  skip: number;
}

export interface FiredFault extends Pick<FaultType, 'kind'> {
  name: Name;
  subject: Subject;
  /** Whether the run may fail for it. The engine must get over the others by itself. */
  stops: boolean;
  /** Such as `PATCH shop/configmaps/settings`. */
  request: string;
}

export interface RunShape {
  /** The requests of an undisturbed run. */
  subjects: Subject[];
  http2: boolean;
  isRerun: boolean;
  /** Whether one fault is to stop the run. */
  stops: boolean;
}

/** At most one is slow: three in a row would rightly exhaust a request's tries, or the lock. */
export function chooseFaults(random: Random, { subjects, http2, isRerun, stops }: RunShape): PlannedFault[] {
  const countOf = (subject: Subject) => (subject === 'renewal' ? 1 : subjects.filter((one) => one === subject).length);
  const weighted = (Object.keys(WEIGHTS) as Subject[])
    .filter((subject) => countOf(subject) > 0)
    .flatMap((subject) => Array<Subject>(WEIGHTS[subject]).fill(subject));
  const choose = (names: Name[], among = weighted): PlannedFault => {
    const subject = random.pick(among);
    const name = random.pick(names.filter((each) => (TYPES[each] as FaultType).suits?.(subject, http2) ?? true));
    // A rerun has less left to write.
    const reach = Math.ceil(countOf(subject) * (isRerun && subject !== 'read' ? 0.6 : 1));
    return { name, subject, skip: random.pick([...Array(reach).keys()]) };
  };
  const notByClock = weighted.filter((subject) => subject !== 'renewal');
  return [
    ...(stops ? [choose(STOPPING, notByClock)] : []),
    ...(random.chance(0.6) ? [choose(SLOW)] : []),
    ...Array.from({ length: random.pick([0, 2, 3, 4]) }, () => choose(QUICK)),
  ];
}

export interface Injection {
  fired: FiredFault[];
  /** The requests that a fault kept from the server. */
  withheld: Set<ProxiedRequest>;
}

/** A lasting fault counts once, and none fires after a kill. */
export function inject(proxy: FaultProxy, faults: PlannedFault[], killer: AbortController): Injection {
  const injection: Injection = { fired: [], withheld: new Set() };
  const describe = (request: ProxiedRequest) => `${request.method} ${addressOf(request)}`;
  for (const { name, subject, skip } of faults) {
    const { kind, fault, arrives, lasts }: FaultType = TYPES[name];
    const withhold = (request: ProxiedRequest) => arrives || injection.withheld.add(request);
    const run = (first: ProxiedRequest) => {
      const request = describe(first);
      injection.fired.push({ kind, name, subject, request, stops: STOPPING.includes(name) });
      withhold(first);
      const repeats = (later: ProxiedRequest) => subjectOf(later) === subject && describe(later) === request;
      if (lasts) proxy.add({ match: (later) => lasts === 'all' || repeats(later), run: withhold, fault });
      if (kind === 'kill') killer.abort();
    };
    const match = (request: ProxiedRequest) => !killer.signal.aborted && subjectOf(request) === subject;
    proxy.add({ match, skip, times: 1, run, fault });
  }
  return injection;
}
