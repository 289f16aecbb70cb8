// Between them: Helm 3 with a Job; a rollback with `.Release.Revision`; a failed install with CRDs in all three places.
const QUICK_SEEDS = [3, 7, 61];

/** TAZUNA_SEEDS names seeds and ranges, as in `7,21-40`. Without it, the soak runs `inSoak` seeds and others `quick`. */
export function seedsToRun(
  { TAZUNA_SEEDS, TAZUNA_SOAK }: NodeJS.ProcessEnv,
  quick = QUICK_SEEDS,
  inSoak = 200,
): number[] {
  if (!TAZUNA_SEEDS && TAZUNA_SOAK !== '1') return quick;
  return (TAZUNA_SEEDS || `1-${inSoak}`).split(',').flatMap((range) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range.trim()) ?? [];
    const length = Number(last) - Number(first) + 1;
    if (!(length > 0)) throw new Error(`TAZUNA_SEEDS has "${range}". Give seeds and ranges, as in 7,21-40.`);
    return Array.from({ length }, (_, index) => Number(first) + index);
  });
}
