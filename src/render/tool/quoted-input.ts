// Hides input values in a renderer's error. The redactor cannot: the error may quote a Secret that was never rendered,
// or only the start of a known one. So a word is shown only if it is known to be harmless.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { ToolFailure } from '../../base/system/process.ts';
import { COMPOUND, type InputFile, type InputWords, WORD, wordsOf } from './input-words.ts';
import { MESSAGE_WORDS } from './message-words.ts';

const LEFT_OUT = '(hidden)';

/** Advice from Helm and helmfile that does not apply: we have no --debug flag, and every helmfile is a template. */
const FALSE_ADVICE =
  /^ *Use --debug flag to render out invalid YAML$|\. Started seeing this since Helmfile v1\?[^:\n]*/gm;

/** Known quotations, which are removed whole. Each pattern matches only the quoted input. */
const QUOTATIONS = [
  // Go's YAML libraries, given an unquoted value that starts with a symbol.
  /(?<=unknown anchor ').*(?=' referenced)/g,
  /(?<=could not find alias ).*/g,
  /(?<=invalid map key: |unsupported map key of type: ).*/g,
  /(?<=cannot (?:decode|unmarshal) !!\w{1,9} `)[^`]*/g,
  // kustomize's generators and inline patches.
  /(?<=literal sources )[\s\S]*?(?=: invalid literal source )/g,
  /(?<=invalid literal source )[\s\S]*?(?=, expected key=value)/g,
  /\[[\d ]+\](?= has invalid utf8 bytes)|(?<=has invalid utf8 bytes : ).*/g,
  /(?<=^(?:patch: |patches:$|- \|))[\s\S]*?(?=\n`: |\n(?:path|paths|target|options):)/gm,
  /(?<=patch from \[patch: ).*/g,
  /(?<=evalsymlink failure on ')[^'\n]*\n[\s\S]*/g,
];

const ACRONYM = /YAML|JSON|HTTPS?|URL|API|TLS|OCI|EOF|CRD|To(?=[A-Z])|Id/g;
/** `found`, `Error`, `MappingNode` or `STDERR`. Base64, hashes and random passwords hardly ever have this shape. */
const ORDINARY_WORD = /^(?:[a-z]{0,20}(?:[A-Z][a-z]{2,20})*|[A-Z]{1,10}|\d{1,5})$/;
const TECHNICAL_WORD = /^(?:v\d+(?:alpha|beta)\d|(?:u?int|float|base|sha|utf|x|json)\d{1,4}|k8s)$/i;
const LINE_NUMBER_BEFORE = /(?:\bline |\.[a-z]+:|\.[a-z]+:\d+:)$/;
/** The quotes and punctuation around a token, which belong to the message. */
const FRAME = /^([(["'`]{0,2})(.*?)(["'`)\]]{0,2}[:,;.]?)$/s;
const ABSOLUTE_PATH = /(?<![\w.:/-])(?:\/[\w.@+-]+){2,}/g;

function mayShow(word: string, before: string, after: string, { names, values, secrets }: InputWords): boolean {
  // After a backslash, the first letter belongs to an escape such as `\n`.
  const lower = (before.endsWith('\\') ? word.replace(/^[nrt]/, '') : word).toLowerCase();
  if (word.length < 3 || MESSAGE_WORDS.has(lower) || TECHNICAL_WORD.test(word)) return true;
  if (/^\d+$/.test(word) && (word.length < 4 || LINE_NUMBER_BEFORE.test(before))) return true;
  if (secrets.has(lower)) return false;
  if (names.has(lower)) return true;
  // A word that occurs in no input comes from the tool, unless it is quoted, cut short or padded like base64.
  const isQuotation = (/["'`]$/.test(before) && /^\\?["'`]/.test(after)) || /^(?:\.\.\.|=+(?:["'`\s]|$))/.test(after);
  return !values.has(lower) && !isQuotation && ORDINARY_WORD.test(word.replace(ACRONYM, ''));
}

function holdsCompoundValue(token: string, { names, values, secrets }: InputWords): boolean {
  const compounds = token.toLowerCase().match(COMPOUND) ?? [];
  return compounds.some((compound) => secrets.has(compound) || (values.has(compound) && !names.has(compound)));
}

/** The existing paths that the text names. They may be shown, even though temporary names look like passwords. */
function existingPaths(text: string): InputFile[] {
  return [...new Set(text.match(ABSOLUTE_PATH))].map((named) => {
    let path = named;
    while (!existsSync(path)) path = dirname(path);
    return { path, text: '' };
  });
}

/** If one word may not be shown, everything between the surrounding spaces is hidden, to cover a password's symbols. */
function withoutInputWords(text: string, words: InputWords): string {
  const shown = text.replace(/\S+/g, (token, start: number) => {
    const isSafe = [...token.matchAll(WORD)].every(({ 0: word, index }) => {
      const [from, to] = [start + index, start + index + word.length];
      return mayShow(word, text.slice(Math.max(from - 24, 0), from), text.slice(to, to + 4), words);
    });
    return isSafe && !holdsCompoundValue(token, words) ? token : token.replace(FRAME, `$1${LEFT_OUT}$3`);
  });
  return shown.replace(/\(hidden\)(?: \(hidden\))+/g, LEFT_OUT);
}

/**
 * A tool's error output without the input that it quotes. The file, the line and the cause stay.
 * Without `inputs`, for a tool that reads no values, only the known quotations are removed.
 */
export function withoutQuotedInput(stderr: string, inputs?: InputFile[]): string {
  const text = QUOTATIONS.reduce((rest, quotation) => rest.replace(quotation, LEFT_OUT), stderr);
  if (!inputs) return text;
  const words = wordsOf([...inputs.filter(({ holds }) => holds !== 'message'), ...existingPaths(text)]);
  const hideAround = (part: string, [message, ...others]: InputFile[]): string => {
    if (!message) return withoutInputWords(part, words);
    const pieces = part.split(message.text);
    return pieces.map((piece) => hideAround(piece, others)).join(message.text);
  };
  const messages = inputs.filter((input) => input.holds === 'message' && input.text);
  return hideAround(text, messages);
}

/** The same failure, with a message that neither quotes the renderer's input nor gives advice that does not apply. */
export function rendererFailure({ code, summary, stderr }: ToolFailure, inputs?: InputFile[]): ToolFailure {
  return new ToolFailure(code, summary, stderr, withoutQuotedInput(stderr.replace(FALSE_ADVICE, ''), inputs));
}
