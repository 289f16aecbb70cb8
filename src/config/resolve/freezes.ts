import type { Freeze } from '../freeze/freeze.ts';
import type { Findings } from '../reader/findings.ts';
import type { SpecInput } from '../schema/file.ts';
import { checkUniqueNames } from './unique-names.ts';

/** Checks the freezes of all environments, and returns those of `spec` and of the selected one. Previews have only their own. */
export async function resolveFreezes(
  spec: SpecInput,
  selected: string | undefined,
  findings: Findings,
): Promise<Freeze[]> {
  const applying: Freeze[] = [];
  const isPreview = Boolean(selected && spec.environments?.[selected]?.preview);
  for (const [environment, { freezes = [] }] of [
    [isPreview ? undefined : selected, spec] as const,
    ...Object.entries(spec.environments ?? {}),
  ]) {
    checkUniqueNames('freeze', freezes, findings);
    for (const input of freezes) {
      const { compileFreeze } = await import('../freeze/compile.ts');
      const freeze = compileFreeze(input, findings);
      if (freeze && environment === selected) applying.push(freeze);
    }
  }
  return applying;
}
