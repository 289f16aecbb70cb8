// tazuna.hint.yaml: what a helmfile expects of its vars.
import { isIP } from 'node:net';
import * as z from 'zod';
import { TazunaError } from '../../base/errors.ts';
import { isMap, type Json, type JsonMap } from '../../base/json.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import type { HelmfileVar } from '../../config/manifest.ts';

function isCidr(text: string): boolean {
  const [, address = '', bits] = /^(.*)\/(\d{1,3})$/.exec(text) ?? [];
  return isIP(address) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

const FORMATS = {
  hostname: (text: string): boolean => z.hostname().safeParse(text).success,
  url: (text: string): boolean => URL.canParse(text),
  email: (text: string): boolean => /^[^\s@]+@[^\s@]+$/.test(text),
  ip: (text: string): boolean => isIP(text) > 0,
  cidr: isCidr,
  uuid: (text: string): boolean => z.guid().safeParse(text).success,
  semver: (text: string): boolean => /^v?\d+\.\d+\.\d+(-[\dA-Za-z.-]+)?(\+[\dA-Za-z.-]+)?$/.test(text),
  datetime: (text: string): boolean => z.iso.datetime({ offset: true }).safeParse(text).success,
};

const names = z
  .array(z.string())
  .nullish()
  .transform((list) => list ?? []);
const hintSchema = z.object({
  vars: z
    .record(
      z.string(),
      z.object({
        type: z.enum(['string', 'slice', 'map']),
        required: z.boolean().nullish(),
        default: z.custom<Json>().optional(),
        format: z.enum(Object.keys(FORMATS) as (keyof typeof FORMATS)[]).nullish(),
        required_with: names,
        required_without: names,
      }),
    )
    .nullish()
    .transform((vars) => vars ?? {}),
  rules: z
    .array(
      z.object({ type: z.literal('oneof_required'), vars: z.array(z.string()).min(2), message: z.string().nullish() }),
    )
    .nullish()
    .transform((rules) => rules ?? []),
});

type Hint = z.infer<typeof hintSchema>;

function* contradictions({ vars, rules }: Hint): Generator<string> {
  for (const [name, hint] of Object.entries(vars)) {
    const conditions = [...hint.required_with, ...hint.required_without];
    if (hint.required && ((hint.default ?? null) !== null || conditions.length > 0)) {
      yield `vars.${name}: required cannot be combined with default, required_with or required_without`;
    }
    if (hint.format && hint.type !== 'string') yield `vars.${name}: only a string can have a format`;
  }
  const mentioned = [
    ...Object.values(vars).flatMap((hint) => [...hint.required_with, ...hint.required_without]),
    ...rules.flatMap((rule) => rule.vars),
  ];
  for (const name of new Set(mentioned)) if (!Object.hasOwn(vars, name)) yield `${name} is not declared under vars`;
}

function typeOf(value: Json | undefined): string {
  if (Array.isArray(value)) return 'slice';
  return isMap(value) ? 'map' : 'string';
}

/** The reasons why a var that is not set should have been. */
function* unmetRequirements(hint: Hint['vars'][string], isSupplied: (name: string) => boolean): Generator<string> {
  const trigger = hint.required_with.find(isSupplied);
  if (hint.required) yield 'is required';
  if (trigger) yield `is required when ${trigger} is set`;
  if (hint.required_without.length > 0 && !hint.required_without.some(isSupplied)) {
    yield `is required unless ${hint.required_without.join(' or ')} is set`;
  }
}

/** The messages never show a value, because it may be secret. */
function violations({ vars, rules }: Hint, supplied: Record<string, HelmfileVar>, values: JsonMap): string[] {
  const isSupplied = (name: string): boolean => Object.hasOwn(supplied, name);
  const ofVars = Object.entries(vars).flatMap(([name, hint]) => {
    const value = values[name];
    const hasWrongType = supplied[name]?.from === 'static' && typeOf(value) !== hint.type;
    const hasWrongFormat = hint.format && typeof value === 'string' && value !== '' && !FORMATS[hint.format](value);
    return [
      ...(hasWrongType ? [`must be a ${hint.type}, not a ${typeOf(value)}`] : []),
      ...(hasWrongFormat ? [`is not a valid ${hint.format}`] : []),
      ...(isSupplied(name) ? [] : unmetRequirements(hint, isSupplied)),
    ].map((fault) => `${name} ${fault}`);
  });
  const unmet = rules.filter((rule) => !rule.vars.some(isSupplied));
  return [...ofVars, ...unmet.map((rule) => rule.message || `one of ${rule.vars.join(', ')} is required`)];
}

function faultsError(title: string, faults: string[], remedy: string): TazunaError {
  return new TazunaError('config', `${title}:\n  ${faults.join('\n  ')}`, { remedy });
}

async function readHint(path: string): Promise<Hint> {
  const document = parseYamlDocuments(await readTextFile(path), path).find(Boolean) ?? {};
  const { data: hint, error } = hintSchema.safeParse(document);
  const faults = hint
    ? [...contradictions(hint)]
    : error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
  if (hint && faults.length === 0) return hint;
  throw faultsError(`${path} is not a valid hint file`, faults, 'Correct the hint file.');
}

/** Checks the vars against the hint file, and returns their values with its defaults added. */
export async function applyHint(
  path: string,
  supplied: Record<string, HelmfileVar>,
  values: JsonMap,
): Promise<JsonMap> {
  const hint = await readHint(path);
  const defaults = Object.entries(hint.vars).map(([name, each]) => [
    name,
    each.default ?? { string: '', slice: [], map: {} }[each.type],
  ]);
  const complete = { ...Object.fromEntries(defaults), ...values };
  const faults = violations(hint, supplied, complete);
  if (faults.length === 0) return complete;
  throw faultsError(`its vars do not satisfy ${path}`, faults, 'Set them under helmfile.vars.');
}
