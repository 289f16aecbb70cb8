// Enough of Go's template syntax to tell code from text. Both patterns are also valid in Go's own regular expressions.

const LITERAL = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'|\x60[^\x60]*\x60`;
const COMMENT = String.raw`/\*[\s\S]*?\*/`;

/** From `{{` to its `}}`. */
export const ACTION_PATTERN = String.raw`\{\{(?:(?:-\s)?${COMMENT}(?:\s-)?|(?:${LITERAL}|[^"'\x60{}])*)\}\}`;
/** A literal, a comment, a name with its leading `.` or `$`, a closing delimiter, or any other character. */
export const TOKEN_PATTERN = String.raw`${LITERAL}|${COMMENT}|[.$]?\w+|(?:\s-)?\}\}|[\s\S]`;

/** The actions in a text, without comments. */
export function actionsOf(text: string): string[] {
  if (!text.includes('{{')) return [];
  return (text.match(new RegExp(ACTION_PATTERN, 'g')) ?? []).filter((action) => !/^\{\{(-\s)?\/\*/.test(action));
}

/** What stands in for a function. `next` is a stage added to the pipeline, right after the call's arguments. */
export interface Replacement {
  call: string;
  next?: string;
}

function replaceInAction(action: string, replacements: Map<string, Replacement>): string {
  /** For each open parenthesis, the pipeline stage to add when its current call ends. */
  const pending = [''];
  let result = '';
  for (const token of action.match(new RegExp(TOKEN_PATTERN, 'g')) ?? []) {
    if (token === '|' || token === ')' || /^(\s-)?\}\}$/.test(token)) result += pending.pop() ?? '';
    if (token === '|' || token === '(') pending.push('');
    const replacement = replacements.get(token);
    if (replacement?.next) pending.splice(-1, 1, ` | ${replacement.next} `);
    result += replacement?.call ?? token;
  }
  return result;
}

/** Replaces calls in a template. Text, comments, literals, fields, variables and line numbers stay as they are. */
export function replaceFunctions(template: string, replacements: Map<string, Replacement>): string {
  return template.replace(new RegExp(ACTION_PATTERN, 'g'), (action) => replaceInAction(action, replacements));
}
