import { resolve } from 'node:path';
import { hashJson } from '../../base/json.ts';
import type { Policy } from '../policy.ts';
import { Findings } from '../reader/findings.ts';
import { readSource } from '../reader/read-source.ts';
import { SchemaReader } from '../reader/schema-reader.ts';
import { parseYamlTree } from '../reader/yaml-tree.ts';
import { type PolicyInput, policyFileSchema, policyList } from '../schema/checks.ts';
import type { SpecInput } from '../schema/file.ts';
import { checkUniqueNames } from './unique-names.ts';

/** `*` stands for any text, and `?` for one character. */
async function matchesAny(patterns: string[], name: string): Promise<boolean> {
  const { RE2JS } = await import('re2js');
  const translate = (character: string): string => ({ '*': '.*', '?': '.' })[character] ?? RE2JS.quote(character);
  return patterns.some((pattern) => RE2JS.matches([...pattern].map(translate).join(''), name));
}

/** Compiles every policy, and returns those that apply to `environment`. */
async function compileAll(inputs: PolicyInput[], environment: string, findings: Findings): Promise<Policy[]> {
  checkUniqueNames('policy', inputs, findings);
  const policies: Policy[] = [];
  for (const input of inputs) {
    const { compilePolicy } = await import('../cel/policy-expression.ts');
    const { name, match = {}, expression, message, action = 'deny' } = input;
    // After an error, a list may be empty only because its invalid items were left out.
    for (const [key] of Object.entries(match).filter(([, list]) => list.length === 0 && !findings.hasErrors)) {
      findings.error([match, key], `"${key}" lists nothing, so the policy matches nothing`, 'Fill it, or remove it.');
    }
    const evaluate = findings.attempt([input, 'expression'], () => compilePolicy(expression));
    const { kinds, environments, actions = ['create', 'update', 'recreate'] } = match;
    if (!evaluate || (environments && !(await matchesAny(environments, environment)))) continue;
    const policy = { name, kinds, actions, message, action };
    policies.push({ ...policy, hash: hashJson({ ...policy, expression: expression.trim() }), evaluate });
  }
  return policies;
}

/** A policy file serves many projects, so only the project's own policies get this warning. */
async function warnOfUnusedPolicies(
  { policies = [], environments = {} }: SpecInput,
  findings: Findings,
): Promise<void> {
  for (const { name, match } of policies) {
    const patterns = match?.environments ?? [];
    if (!match || patterns.length === 0) continue;
    const matched = await Promise.all(Object.keys(environments).map((declared) => matchesAny(patterns, declared)));
    if (matched.includes(true)) continue;
    const message = `the policy "${name}" matches no entry of spec.environments`;
    findings.warn([match, 'environments'], message, 'Correct the names, or it never applies.');
  }
}

async function readPolicyFile(path: string, findings: Findings): Promise<PolicyInput[]> {
  const source = await readSource(resolve(path), findings);
  const tree = source && parseYamlTree(source, findings);
  if (!source || !tree) return [];
  const reader = new SchemaReader(findings, { guarded: false });
  const file = tree.kind === 'list' ? { policies: reader.read(policyList, tree) } : reader.read(policyFileSchema, tree);
  const inputs = [...(file?.policies ?? []), ...((file && 'spec' in file && file.spec?.policies) || [])];
  if (inputs.length === 0 && !findings.hasErrors) {
    findings.error({ file: source.name }, `${source.name} has no policies`, 'List them under "policies:".');
  }
  return inputs;
}

/** Every problem in a policy file is an error: what a warning calls ignored may be a policy. */
async function policiesOfFile(path: string, environment: string, findings: Findings): Promise<Policy[]> {
  const own = new Findings();
  const policies = await compileAll(await readPolicyFile(path, own), environment, own);
  for (const { message, remedy, severity: _, file = path, ...position } of own.problems) {
    findings.error({ file, ...position }, message, remedy);
  }
  return policies;
}

/** Policies of the same name in different files all apply, so a project cannot replace one of a policy file. */
export async function resolvePolicies(
  spec: SpecInput,
  { environment = '', policyFiles = [] }: { environment?: string; policyFiles?: string[] },
  findings: Findings,
): Promise<Policy[]> {
  await warnOfUnusedPolicies(spec, findings);
  const policies = await compileAll(spec.policies ?? [], environment, findings);
  for (const path of new Set(policyFiles)) policies.push(...(await policiesOfFile(path, environment, findings)));
  return policies;
}
