import { SourceError } from '../reader/source-file.ts';

const WORD = String.raw`[\p{L}\p{Nd}_]`;
const ACTION_TOKENS = {
  string: /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y,
  character: /'(?:[^'\\\n]|\\.)*'/y,
  number: /(?:[-+]\.?|\.)?\d(?:[eE][-+]|[\w.])*/y,
  field: new RegExp(String.raw`\.${WORD}+`, 'uy'),
  variable: new RegExp(String.raw`\$${WORD}*`, 'uy'),
  word: new RegExp(`${WORD}+`, 'uy'),
  symbol: /:=|[=|(),.]/y,
};

export interface Token {
  type: keyof typeof ACTION_TOKENS | 'text' | 'open' | 'close' | 'end-of-file';
  text: string;
  offset: number;
  /** Whether white space comes before it: `$a .B` is two arguments, and `$a.B` one. */
  spaced: boolean;
}

const SPACE = /[ \t\r\n]*/y;
const ESCAPE_ADVICE = 'To write "{{" as text, even in a YAML comment, use {{ "{{" }}.';

function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0];
}

function isSpace(character: string | undefined): boolean {
  return character !== undefined && ' \t\r\n'.includes(character);
}

/** The offset after the closing delimiter at `offset`, and after the white space that it trims. */
function afterClose(text: string, offset: number): number | undefined {
  if (text.startsWith('}}', offset)) return offset + 2;
  if (!isSpace(text[offset - 1]) || !text.startsWith('-}}', offset)) return undefined;
  return offset + 3 + (matchAt(SPACE, text, offset + 3) ?? '').length;
}

function skipComment(text: string, start: number): number {
  const end = text.indexOf('*/', start + 2) + 2;
  const trims = isSpace(text[end]) && text[end + 1] === '-';
  const after = end < 2 ? undefined : afterClose(text, trims ? end + 1 : end);
  if (after === undefined) throw new SourceError('unclosed comment', start, 'End it with "*/}}" or "*/ -}}".');
  return after;
}

function tokenAt(text: string, offset: number, spaced: boolean): Token {
  for (const type of Object.keys(ACTION_TOKENS) as (keyof typeof ACTION_TOKENS)[]) {
    const match = matchAt(ACTION_TOKENS[type], text, offset);
    if (match) return { type, text: match, offset, spaced };
  }
  const character = text.charAt(offset);
  if ('"\'`'.includes(character)) throw new SourceError('unclosed quote', offset, `Add the closing ${character}.`);
  throw new SourceError(`unexpected ${JSON.stringify(character)} in an action`, offset, ESCAPE_ADVICE);
}

function lexAction(text: string, open: number, start: number, tokens: Token[]): number {
  tokens.push({ type: 'open', text: '{{', offset: open, spaced: false });
  for (let offset = start; ; ) {
    const space = matchAt(SPACE, text, offset) ?? '';
    offset += space.length;
    if (offset >= text.length) throw new SourceError('"{{" is never closed', open, `Add "}}". ${ESCAPE_ADVICE}`);
    const after = afterClose(text, offset);
    if (after !== undefined) {
      tokens.push({ type: 'close', text: '}}', offset, spaced: false });
      return after;
    }
    const token = tokenAt(text, offset, space !== '');
    tokens.push(token);
    offset += token.text.length;
  }
}

/** Comments, and the white space that trim markers remove, leave no token. */
export function lex(text: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; offset < text.length; ) {
    const found = text.indexOf('{{', offset);
    const open = found < 0 ? text.length : found;
    const trims = text[open + 2] === '-' && isSpace(text[open + 3]);
    let end = open;
    while (trims && end > offset && isSpace(text[end - 1])) end--;
    if (end > offset) tokens.push({ type: 'text', text: text.slice(offset, end), offset, spaced: false });
    if (found < 0) break;
    const start = open + (trims ? 4 : 2);
    offset = text.startsWith('/*', start) ? skipComment(text, start) : lexAction(text, open, start, tokens);
  }
  return tokens;
}
