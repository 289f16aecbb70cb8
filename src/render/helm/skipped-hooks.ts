/** Helm 3 logs `skipping unknown hook: "x"`, and Helm 4 `msg="skipping unknown hooks" hookTypes=x`. */
const SKIPPED_HOOK = /skipping unknown hook(?:: |s" hookTypes=)"?(.*?)"?\r?$/gm;

/** Helm leaves a hook with an unknown event out of its output, and says so only on standard error. */
export function skippedHookWarnings(stderr: string): string[] {
  return [...stderr.matchAll(SKIPPED_HOOK)].map(
    ([, events]) => `Helm skips an object with helm.sh/hook: "${events}", because an event is unknown or empty.`,
  );
}
