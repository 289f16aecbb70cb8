import { checkLength } from './limits.ts';
import { typeName, type Value } from './syntax.ts';
import { type Directive, formatValue } from './value-format.ts';

/** `%`, flags, then a width, a precision and a verb, each of which may choose its argument by `[n]`. */
const DIRECTIVE = /%([-+# 0]*)(?:(?:\[(\d+)\])?(\*)|(\d+))?(\.(?:(?:\[(\d+)\])?(\*)|(\d*)))?(?:\[(\d+)\])?(.?)/gsu;

type Formatter = (value: Value, directive: Directive) => string;

interface Arguments {
  show: Formatter;
  values: Value[];
  next: number;
  /** Whether a directive chose its argument by `[n]`. Go then does not report unused ones. */
  reordered: boolean;
}

/** Formats one match of `DIRECTIVE`, and moves past the arguments that it uses. */
function expand(groups: (string | undefined)[], args: Arguments): string {
  const [written = '', widthIndex, widthStar, widthDigits, dot, precisionIndex, precisionStar, ...rest] = groups;
  const [precisionDigits, index, verb] = rest;
  let notes = '';
  let validIndexes = true;
  const seek = (position: string | undefined): void => {
    if (position === undefined) return;
    args.reordered = true;
    if (Number(position) >= 1 && Number(position) <= args.values.length) args.next = Number(position) - 1;
    else validIndexes = false;
  };
  const starred = (position: string | undefined, least: number, fault: string): number | undefined => {
    seek(position);
    const value = args.values[args.next++];
    if (typeof value === 'bigint' && value >= least) return Number(value);
    notes += fault;
    return undefined;
  };
  const width = (widthStar ? starred(widthIndex, -Infinity, '%!(BADWIDTH)') : Number(widthDigits ?? 0)) ?? 0;
  const writtenPrecision = dot ? Number(precisionDigits) : undefined;
  const precision = precisionStar ? starred(precisionIndex, 0, '%!(BADPREC)') : writtenPrecision;
  checkLength(Math.max(Math.abs(width), precision ?? 0));
  seek(index);
  if (!verb || verb === '%') return notes + (verb || '%!(NOVERB)');
  if (!validIndexes) return `${notes}%!${verb}(BADINDEX)`;
  const value = args.values[args.next++];
  if (value === undefined) return `${notes}%!${verb}(MISSING)`;
  const flags = width < 0 ? `${written}-` : written;
  return notes + args.show(value, { verb, flags, width: Math.abs(width), precision });
}

/** Go's fmt.Sprintf, with its `%!` notes for a wrong or missing argument. */
export function sprintf(format: string, values: Value[], show: Formatter = formatValue): string {
  const args: Arguments = { show, values, next: 0, reordered: false };
  let length = 0;
  const text = format.replace(DIRECTIVE, (_, ...groups: (string | undefined)[]) => {
    const part = expand(groups, args);
    length += part.length;
    checkLength(length);
    return part;
  });
  const describe = (value: Value): string => (value === null ? '<nil>' : `${typeName(value)}=${formatValue(value)}`);
  const unused = args.reordered ? [] : values.slice(args.next);
  return unused.length > 0 ? `${text}%!(EXTRA ${unused.map(describe).join(', ')})` : text;
}
