import { formatPath, type PathStep } from '../../../objects/field-path.ts';

/** A map entry or a list item that other lines are inside of. */
export interface Scope {
  parent: Scope | undefined;
  column: number;
  /** Absent for a list item. */
  key?: string;
  /** An item's `name`, which may come after the lines that it explains. */
  name?: string;
}

const LINE = /^( *)((?:- )*)(?:("(?:[^"\\]|\\.){0,400}"|[^"\s].{0,400}?):(?: |$))?/;
const BLOCK_SCALAR = /^[|>][\d+-]{0,2}$/;

function unquote(text: string): string {
  return text.replace(/^"(.*)"$/, '$1');
}

/** Leaves the scopes that end before `column`, and opens a list item for each dash. */
function scopeAt(column: number, dashes: string, previous: Scope | undefined): Scope | undefined {
  let scope = previous;
  while (scope && scope.column >= column) scope = scope.parent;
  for (let dash = 0; dash < dashes.length; dash += 2) scope = { parent: scope, column: column + dash };
  return scope;
}

/** For each line that `toYaml` wrote, the innermost scope around it. */
export function outlineOf(lines: string[]): (Scope | undefined)[] {
  let scope: Scope | undefined;
  let inBlockScalar = false;
  return lines.map((line) => {
    const [head = '', spaces = '', dashes = '', key] = LINE.exec(line) ?? [];
    if (inBlockScalar && scope && (line === '' || spaces.length > scope.column)) return scope;
    // A list is not indented under its key, so a dash counts as one column further in.
    const column = spaces.length + (dashes ? 1 : 0);
    scope = scopeAt(column, dashes, scope);
    const enclosing = scope;
    const value = line.slice(head.length);
    if (key === 'name' && scope && scope.key === undefined) scope.name = unquote(value);
    if (key !== undefined) scope = { parent: scope, column: spaces.length + dashes.length, key: unquote(key) };
    inBlockScalar = BLOCK_SCALAR.test(value);
    return enclosing;
  });
}

/** Such as `spec.containers[name=api].env`. Items without a name add nothing. */
export function describeScope(innermost: Scope | undefined): string {
  const path: PathStep[] = [];
  for (let scope = innermost; scope; scope = scope.parent) {
    if (scope.key !== undefined) path.push(scope.key);
    else if (scope.name !== undefined) path.push({ key: 'name', value: scope.name });
  }
  return formatPath(path.reverse());
}
