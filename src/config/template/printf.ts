import { checkLength } from './template-error.ts';
import { formatValue } from './value-format.ts';
import { typeName, type Value } from './values.ts';

/** `%`, flags, then a width, a precision and a verb, each of which may choose its argument by `[n]`. */
const DIRECTIVE = /%([-+# 0]*)(?:(?:\[(\d+)\])?(\*)|(\d+))?(\.(?:(?:\[(\d+)\])?(\*)|(\d*)))?(?:\[(\d+)\])?(.?)/gsu;

/** Go's fmt.Sprintf, with its `%!` notes for a wrong or missing argument. */
export function sprintf(format: string, args: Value[]): string {
  let next = 0;
  let reordered = false;
  let length = 0;

  const expand = (groups: (string | undefined)[]): string => {
    const [written = '', widthIndex, widthStar, widthDigits, dot, precisionIndex, precisionStar, ...rest] = groups;
    const [precisionDigits, index, verb] = rest;
    let notes = '';
    let validIndexes = true;
    const seek = (position: string | undefined): void => {
      if (position === undefined) return;
      reordered = true;
      if (Number(position) >= 1 && Number(position) <= args.length) next = Number(position) - 1;
      else validIndexes = false;
    };
    const starred = (position: string | undefined, least: number, fault: string): number | undefined => {
      seek(position);
      const value = next < args.length ? args[next++] : undefined;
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
    const value = next < args.length ? args[next++] : undefined;
    if (value === undefined) return `${notes}%!${verb}(MISSING)`;
    return (
      notes +
      formatValue(value, { verb, flags: width < 0 ? `${written}-` : written, width: Math.abs(width), precision })
    );
  };

  const text = format.replace(DIRECTIVE, (_, ...groups: (string | undefined)[]) => {
    const part = expand(groups);
    length += part.length;
    checkLength(length);
    return part;
  });
  const describe = (value: Value): string => (value === null ? '<nil>' : `${typeName(value)}=${formatValue(value)}`);
  return reordered || next >= args.length ? text : `${text}%!(EXTRA ${args.slice(next).map(describe).join(', ')})`;
}
