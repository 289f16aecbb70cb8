// Addresses of values in a Terraform state, such as `module.db["eu"].aws_rds_cluster.this[0].endpoint`.
import { attempt } from 'es-toolkit';
import { TazunaError } from '../base/errors.ts';

/** `.name`, or an index in brackets: `[0]` or `["key"]`. */
export type Step = { name: string } | { index: string | number };

/** `resource` is the address without the instance's index, in the form that `addressText` gives. */
export type Address = { path: Step[] } & ({ output: string } | { resource: string; index?: string | number });

const NAME = /[\p{L}\p{M}\p{N}_-]+/u;
const STEP = new RegExp(String.raw`\.(${NAME.source})|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]`, 'uy');

export function addressText(steps: Step[]): string {
  const parts = steps.map((step) => ('name' in step ? `.${step.name}` : `[${JSON.stringify(step.index)}]`));
  return parts.join('').replace(/^\./, '');
}

function malformed(text: string, fault: string): TazunaError {
  return new TazunaError('config', `the address "${text}" ${fault}`, {
    remedy: 'Write it as output.vpc_id, aws_vpc.main.id or module.db["eu"].aws_rds_cluster.this[0].endpoint.',
  });
}

export function stepsOf(text: string): Step[] {
  const steps: Step[] = [];
  const dotted = `.${text}`;
  for (let at = 0; at < dotted.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const [, name, digits, quoted] = STEP.exec(dotted) ?? [];
    const [, index] = attempt((): string | number => (digits ? Number(digits) : JSON.parse(quoted ?? '')));
    if (name) steps.push({ name });
    else if (index !== null) steps.push({ index });
    else throw malformed(text, text ? `cannot be read from character ${Math.max(at, 1)} on` : 'is empty');
  }
  return steps;
}

export function parseAddress(text: string): Address {
  const steps = stepsOf(text);
  const nameAt = (at: number): string | undefined => {
    const step = steps[at];
    return step && 'name' in step ? step.name : undefined;
  };
  const indexAt = (at: number): string | number | undefined => {
    const step = steps[at];
    return step && 'index' in step ? step.index : undefined;
  };
  const need = (at: number, what: string): string => {
    const name = nameAt(at);
    if (name === undefined) throw malformed(text, `lacks ${what}`);
    return name;
  };
  if (nameAt(0) === 'output') return { output: need(1, "the output's name"), path: steps.slice(2) };
  let at = 0;
  while (nameAt(at) === 'module') {
    need(at + 1, "a module's name");
    at += indexAt(at + 2) === undefined ? 2 : 3;
  }
  if (nameAt(at) === 'data') at++;
  need(at, 'a resource type');
  need(at + 1, "the resource's name");
  const index = indexAt(at + 2);
  const attribute = index === undefined ? at + 2 : at + 3;
  need(attribute, 'an attribute, such as .id');
  return { resource: addressText(steps.slice(0, at + 2)), index, path: steps.slice(attribute) };
}
