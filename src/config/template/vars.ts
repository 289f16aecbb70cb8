import { enumerate } from '../../base/enumerate.ts';
import { suggestion } from '../../base/nearest.ts';
import { SourceError } from '../reader/source-file.ts';
import type { Vars } from './syntax.ts';

export function readVar({ values, elsewhere, fallback }: Vars, name: string, offset: number): string {
  const value = values.get(name) ?? fallback;
  if (value !== undefined) return value;
  const known = [...values.keys()];
  const hint = suggestion(name, [...known, ...elsewhere]) || (known.length > 0 ? ` Known: ${enumerate(known)}.` : '');
  const remedy = elsewhere.includes(name)
    ? 'Only some environments set it. Choose one of them, or give it a default in spec.vars.'
    : `Add it to spec.vars.${hint}`;
  throw new SourceError(`there is no var "${name}"`, offset, remedy);
}
