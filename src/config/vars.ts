// The root file declares the vars that its own template reads, so they are found by running it beforehand.
import { isEqual } from 'es-toolkit';
import { Findings } from './reader/findings.ts';
import { SchemaReader } from './reader/schema-reader.ts';
import type { SourceFile } from './reader/source-file.ts';
import { parseYamlTree } from './reader/yaml-tree.ts';
import { rootFileSchema, type SpecInput } from './schema/file.ts';
import { renderTemplate } from './template/render.ts';
import type { Vars } from './template/syntax.ts';
import type { TemplateFunctions } from './tfstate/functions.ts';

/** Stands for a var that is not known yet. It is valid wherever YAML takes text, and long enough for `slice`. */
export const UNKNOWN_VAR = 'unknown-var'.padEnd(64, 'x');
const MAX_RUNS = 10;

export function varsOf(
  { vars, environments = {} }: SpecInput,
  environment: string,
  functions?: TemplateFunctions,
): Vars {
  const written = Object.entries({ ...vars, ...environments[environment]?.vars });
  const values = new Map(written.map(([name, text]) => [name, functions?.tokens.conceal(text) ?? text]));
  return { values, elsewhere: Object.values(environments).flatMap((each) => Object.keys(each.vars ?? {})) };
}

/**
 * Runs the template until the vars stop changing, since one var may read another. If the file cannot be read, the
 * result has a fallback, so that the real run reports that fault and not an unknown var.
 */
export function findVars(
  source: SourceFile,
  environment: string,
  findings: Findings,
  functions?: TemplateFunctions,
): Vars {
  let vars: Vars = { values: new Map(), elsewhere: [] };
  let unsettled: string[] = [];
  for (let run = 0; run < MAX_RUNS; run++) {
    const ignored = new Findings();
    const lenient = { ...vars, fallback: UNKNOWN_VAR };
    const output = renderTemplate(source, environment, ignored, lenient, functions);
    const tree = output && parseYamlTree(output, ignored, functions?.tokens);
    if (!tree) return lenient;
    const { spec = {} } = new SchemaReader(ignored, { guarded: false }).read(rootFileSchema, tree) ?? {};
    const found = varsOf(spec, environment, functions);
    if (isEqual(found, vars)) return vars;
    unsettled = [...found.values].flatMap(([name, value]) => (vars.values.get(name) === value ? [] : [name]));
    vars = found;
  }
  const message = `vars read each other in a circle, or through more than ${MAX_RUNS - 2} others: ${unsettled.join(', ')}`;
  findings.error({ file: source.name }, message, 'Write the value of one of them out.');
  return vars;
}

/** Once the template has run without a fallback, only a var that reads itself can still hold the stand-in. */
export function reportCircularVars(spec: SpecInput, environment: string, findings: Findings): void {
  const own = spec.environments?.[environment]?.vars ?? {};
  for (const [name, value] of varsOf(spec, environment).values) {
    if (!value.includes(UNKNOWN_VAR)) continue;
    const owner = Object.hasOwn(own, name) ? own : (spec.vars ?? {});
    findings.error([owner, name], `the var "${name}" depends on a var that reads itself`, 'Write its value out.');
  }
}
