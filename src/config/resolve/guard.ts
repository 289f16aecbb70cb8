import { suggestion } from '../../base/nearest.ts';
import { intendedPattern, patternFault } from '../context-guard.ts';
import type { ContextGuard } from '../project.ts';
import type { Findings } from '../reader/findings.ts';
import type { GuardInput, SpecInput } from '../schema/file.ts';

const MAX_PATTERN_CHARACTERS = 16_384;

async function checkPatterns({ context_matches: patterns = [] }: GuardInput, findings: Findings): Promise<void> {
  for (const [index, pattern] of patterns.entries()) {
    const fault = await patternFault(pattern);
    const intended = intendedPattern(pattern);
    if (fault) {
      const remedy = 'Use Go (RE2) syntax, in which any text is ".*", and there is no lookaround or backreference.';
      findings.error([patterns, index], `the context pattern is not a regular expression: ${fault}`, remedy);
    } else if (intended) {
      const message = `"${pattern}" must match a context's whole name, not a part of it`;
      findings.warn([patterns, index], message, `To match a part, write "${intended}".`);
    }
  }
}

interface Choice {
  environment?: string;
  requireEnvironment?: boolean;
}

/** The chosen entry of `spec.environments`. Reports an environment that is not declared. */
function chosenEnvironment(spec: SpecInput, choice: Choice, findings: Findings): GuardInput | undefined {
  const { environment, requireEnvironment } = choice;
  const { environments = {} } = spec;
  if (!environment || findings.wasRejected([environments, environment])) return undefined;
  const names = Object.keys(environments);
  if (names.includes(environment)) return environments[environment];
  if (!requireEnvironment && names.length === 0) return undefined;
  const choices = names.length > 0 ? `, or use one of: ${names.join(', ')}` : '';
  const remedy = `Add it to spec.environments${choices}.${suggestion(environment, names)}`;
  const severity = requireEnvironment ? 'error' : 'warning';
  findings.add(severity, [spec, 'environments'], `the environment "${environment}" is not declared`, remedy);
  return undefined;
}

/** Checks the guards of all environments, and returns the one that applies. */
export async function resolveGuard(spec: SpecInput, choice: Choice, findings: Findings): Promise<ContextGuard> {
  const guards = [spec, ...Object.values(spec.environments ?? {})];
  if (guards.flatMap((guard) => guard.context_matches ?? []).join('').length > MAX_PATTERN_CHARACTERS) {
    const message = `context patterns pass the limit of ${MAX_PATTERN_CHARACTERS} characters in all`;
    findings.error([spec], message, 'Use fewer patterns that each match more names.');
  } else for (const guard of guards) await checkPatterns(guard, findings);
  const guard = chosenEnvironment(spec, choice, findings) ?? spec;
  return {
    patterns: guard.context_matches ?? [],
    mode: guard.context_match_mode ?? spec.context_match_mode ?? 'or',
    // An environment inherits cluster_uid, unlike the patterns, so that -e never silently turns this check off.
    clusterUids: [guard.cluster_uid ?? spec.cluster_uid ?? []].flat().map((uid) => uid.toLowerCase()),
  };
}
