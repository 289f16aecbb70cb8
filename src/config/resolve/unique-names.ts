import type { Findings } from '../reader/findings.ts';

export function checkUniqueNames(noun: string, inputs: { name: string }[], findings: Findings): void {
  const seen = new Set<string>();
  for (const input of inputs) {
    if (seen.has(input.name))
      findings.error([input, 'name'], `another ${noun} is named "${input.name}"`, 'Rename one.');
    seen.add(input.name);
  }
}
