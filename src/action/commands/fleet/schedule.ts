// When each target of a rollout starts.

/** `soaking` holds no place of `max-parallel`. `stopped` is any end that its followers must not build on. */
export type Phase = 'waiting' | 'running' | 'soaking' | 'passed' | 'stopped';

export interface Stage {
  name: string;
  after: string[];
  phase: Phase;
}

interface Moves<T> {
  start: T[];
  /** `cause` is the target that stopped, however far back. It is absent when the run was cancelled. */
  skip: { stage: T; cause?: string }[];
}

/** What to do now. Among targets that could start, those listed first do. */
export function nextMoves<T extends Stage>(stages: T[], maxParallel: number, isCancelled: boolean): Moves<T> {
  const named = (phase: Phase): string[] => stages.filter((stage) => stage.phase === phase).map(({ name }) => name);
  const waiting = stages.filter(({ phase }) => phase === 'waiting');
  if (isCancelled) return { start: [], skip: waiting.map((stage) => ({ stage })) };

  const causes = new Map(named('stopped').map((name) => [name, name]));
  // The loop also visits what it adds.
  for (const [stopped, cause] of causes) {
    for (const { name, after } of waiting) if (after.includes(stopped) && !causes.has(name)) causes.set(name, cause);
  }
  const passed = new Set(named('passed'));
  const ready = waiting.filter(({ after }) => after.every((name) => passed.has(name)));
  return {
    start: ready.slice(0, Math.max(maxParallel - named('running').length, 0)),
    skip: waiting.filter(({ name }) => causes.has(name)).map((stage) => ({ stage, cause: causes.get(stage.name) })),
  };
}

export interface StageWork<T> {
  /** Resolves to whether its followers may start, and never rejects. It may call `soaks` to give up its place early. */
  run(stage: T, soaks: () => void): Promise<boolean>;
  skip(stage: T, cause: string | undefined): void;
}

/** Moves each stage through its phases, and resolves once all have ended or been skipped. */
export async function runStages<T extends Stage>(
  stages: T[],
  maxParallel: number,
  signal: AbortSignal,
  work: StageWork<T>,
): Promise<void> {
  const started: Promise<void>[] = [];
  const moveOn = (stage: T, phase: Phase): void => {
    stage.phase = phase;
    advance();
  };
  function advance(): void {
    const { start, skip } = nextMoves(stages, maxParallel, signal.aborted);
    for (const { stage, cause } of skip) {
      stage.phase = 'stopped';
      work.skip(stage, cause);
    }
    for (const stage of start) stage.phase = 'running';
    for (const stage of start) {
      const run = work.run(stage, () => moveOn(stage, 'soaking'));
      started.push(run.then((passed) => moveOn(stage, passed ? 'passed' : 'stopped')));
    }
  }
  advance();
  // The loop also visits the runs that start meanwhile.
  for (const run of started) await run;
}
