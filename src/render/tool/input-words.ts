// Sorts the words of a renderer's input into names, which an error may show, and values, which may be secret.
// It reads line by line and parses nothing, because the input that matters most is the one that does not parse.

/** A text that a renderer reads. */
export interface InputFile {
  path: string;
  text: string;
  /**
   * `values`: whatever is not a key may be secret. `secret`: all of it is. `message`: an error of our own that the
   * renderer may repeat, and that is shown whole. By default the path decides.
   */
  holds?: 'values' | 'secret' | 'message';
}

/** All in lower case. */
export interface InputWords {
  /** From keys, file names, the names of objects, and template code. */
  names: Set<string>;
  values: Set<string>;
  /** From values that are known to be secret. They are hidden even where they equal a name. */
  secrets: Set<string>;
}

export const WORD = /[\p{L}\p{N}]+|[^\p{L}\p{N}\s"'`,:[\]{}().\\/=-]{4,}/gu;
/** Words joined by symbols. `my-secret-token` can be a password although each of its words is common. */
export const COMPOUND = /[\p{L}\p{N}]+(?:[^\p{L}\p{N}\s"'`,:=[\]{}()/\\]+[\p{L}\p{N}]+)+/gu;

const CHART_TEMPLATE = /(?:^|\/)templates\//;
const TEMPLATE = /(?:^|\/)templates\/|\.(?:gotmpl|tpl)$|(?:^|\/)helmfile[^/]*(?:\/[^/]+)?\.ya?ml$/;
const WITHOUT_VALUES = /(?:^|\/)(?:values\.schema\.json|Chart\.(?:yaml|lock))$/;
const COMMENT_OR_BLANK = /^\s*(?:#+(?:\s|$)|$)/;
/** A comment such as `# old password: ...`, which kustomize prints with the map that it is in. */
const DISABLED_SETTING = /^(\s*)#+ (?=[\w .-]{1,30}[:=] ?\S+\s*$)/;
const ACTION = /\{\{.*?\}\}/gs;
const STRING_LITERAL = /"(?:[^"\\]|\\.)*"|`[^`]*`/g;
/** In an action that calls one of these, the strings are names or messages. */
const TAKES_NAMES = /\b(?:fail|required|requiredEnv|include|template|define|readFile)\b/;
const KEY =
  /(?<=^|[\s{,])["']?([\w./-]+)["']?:(?=\s|$)|(?<=[{,])"([\w./-]+)":|^[\s"'-]*(?:export )?([\w.-]+) ?=(?=[^=])/g;
/** Everything under these keys is a value, whatever its own key is. */
const DATA_KEY = /^(?:data|stringData|binaryData|literals|env)$|passw|passphrase|token$|secret$|key$/i;
const NAME_KEY =
  /^(?:apiVersion|kind|name|namespace|group|version|op|path|fieldPaths?|chart|url|needs|resources|bases|components|envs|files|helmfiles)$/;
const FILE_NAME =
  /^[\s"'[-]*(?:[\w.-]+=)?[\w./*-]+\.(?:ya?ml|json|gotmpl|tpl|env|txt|crt|pem|key|conf|ini|toml|xml|properties|sh)["'\]},\s]*$/;
/** The address of a helmfile's secret. That of the `echo` backend is the secret itself. */
const REFERENCE = /ref\+(?!echo)\w+:\/\/[^\s+?]+/g;
const URL_CREDENTIALS = /(?<=:\/\/)\S*@|\?\S*/g;

function addWords(text: string, to: Set<string>): void {
  for (const word of [WORD, COMPOUND].flatMap((pattern) => text.match(pattern) ?? [])) to.add(word.toLowerCase());
}

/** Takes the names out of a template's actions, and returns the text with only their other strings left. */
function withoutActions(text: string, { names }: InputWords): string {
  return text.replace(ACTION, (action) => {
    const isAllNames = TAKES_NAMES.test(action);
    addWords(isAllNames ? action : action.replace(STRING_LITERAL, ' '), names);
    return isAllNames ? ' ' : (action.match(STRING_LITERAL) ?? []).join(' ');
  });
}

/** A YAML key that encloses the current line, and the column at which it starts. */
interface Parent {
  column: number;
  key: string;
}

function addValue(value: string, parents: Parent[], file: InputFile, words: InputWords): void {
  addWords(value.match(REFERENCE)?.join(' ').replace(URL_CREDENTIALS, ' ') ?? '', words.names);
  // A CRD's descriptions are ordinary English, and would hide the same words in the tool's message.
  const isProse = parents.some(({ key }) => key === 'description');
  const isData = file.holds === 'values' || /^[^?]*\w=/.test(value) || parents.some(({ key }) => DATA_KEY.test(key));
  // The rest of a chart's templates is code, and the messages that the chart fails with.
  const isName = NAME_KEY.test(parents.at(-1)?.key ?? '') || CHART_TEMPLATE.test(file.path);
  if (isProse && !isData) return;
  if ((isData || !isName) && !FILE_NAME.test(value)) {
    addWords(value, words.values);
    return;
  }
  addWords(value.replace(URL_CREDENTIALS, ' '), words.names);
  addWords(value.match(URL_CREDENTIALS)?.join(' ') ?? '', words.values);
}

/** Returns the keys that may enclose the next line. */
function addLine(line: string, open: Parent[], file: InputFile, words: InputWords): Parent[] {
  const indent = /^[\s-]*/.exec(line)?.[0].length ?? 0;
  const parents = open.filter(({ column }) => column < indent);
  const depth = parents.length;
  let position = 0;
  for (const match of line.matchAll(KEY)) {
    const before = line.slice(position, match.index);
    // Without a bracket or a comma before it, a second "key:" on a line is a part of the value.
    if (position > 0 ? !/[{,]\s*$/.test(before) : /\w/.test(before)) continue;
    addValue(before, parents, file, words);
    const key = match[1] ?? match[2] ?? match[3] ?? '';
    addWords(key, words.names);
    // In `name=value`, even a key such as `name` or `url` has a value that may be secret.
    parents.push({ column: indent, key: match[3] ? 'data' : key });
    position = match.index + match[0].length;
  }
  addValue(line.slice(position), parents, file, words);
  return parents.slice(0, depth + 1);
}

export function wordsOf(files: InputFile[]): InputWords {
  const words: InputWords = { names: new Set(), values: new Set(), secrets: new Set() };
  for (const file of files) {
    const { path, text, holds } = file;
    addWords(path, words.names);
    if (holds === 'secret') addWords(text, words.secrets);
    else if (WITHOUT_VALUES.test(path)) addWords(text.replace(URL_CREDENTIALS, ' '), words.names);
    else {
      const lines = (!holds && TEMPLATE.test(path) ? withoutActions(text, words) : text).split(/\r?\n/);
      lines
        .map((line) => (holds ? line : line.replace(DISABLED_SETTING, '$1')))
        .filter((line) => !COMMENT_OR_BLANK.test(line))
        .reduce<Parent[]>((open, line) => addLine(line, open, file, words), []);
    }
  }
  return words;
}
