// The encodings and parts of a secret that the redactor searches for.
import { unicodeEscape } from '../../base/json.ts';

/** `token`: only as a whole word. `base64`: anywhere, together with the neighbours that share its bits. */
export type Match = 'anywhere' | 'token' | 'base64';

const SHORTEST_TOKEN = 4;
const SHORTEST_SUBSTRING = 8;
const COMMON_WORD = /^(?:true|false|null|none|enabled|disabled|default|hidden|changed)$/i;

const CREDENTIAL_KEY = /pass|pwd|secret|token|key|credential|auth|pin|salt|code/i;
const SETTING = /^(?:- +)?["']?([\w./-]+)["']? *[:=] *(.*)$/;
const TRIVIAL_VALUE = /^["']?(?:true|false|null|yes|no|on|off|[|>][+-]?|[[\]{}]*)["']?,?$/i;
const SMALL_QUANTITY = /^["']?\d{1,5}(?:\.\d{1,2})?[a-zA-Z]{0,2}["']?,?$/;
const STRUCTURAL_KEY = /^(?:apiVersion|kind|name|namespace|type|protocol|scheme|version|level|format)$/;
const PLAIN_NAME = /^["']?[A-Za-z][\w./-]{0,39}["']?,?$/;
const FRAME = /^(?:-----(?:BEGIN|END) [A-Z\d ]+-----|[\s!-/:-@[-`{-~]*|#!\/.*)$/;

const CREDENTIALS = [
  /(?:password|passwd|secret|token|auth|(?:api|access|secret|private)[_-]?key)["']? ?[:=] ?"([^"\n]{8,})"/gi,
  /(?:password|passwd|secret|token|auth|(?:api|access|secret|private)[_-]?key)["']? ?[:=] ?'?([^\s"'&;,]{8,})/gi,
  /:\/\/[^\s:/@]*:([^\s/@]{8,})@/g,
];

/** Whether a line of a file kept in a Secret could be in any other file too, such as `enabled: true`. */
function isBoilerplate(line: string): boolean {
  if (FRAME.test(line)) return true;
  const [, key, value = ''] = SETTING.exec(line) ?? [];
  // The last line of a PEM block ends in `=`, and must not be read as an empty setting.
  if (key === undefined || line.endsWith('=')) return false;
  if (TRIVIAL_VALUE.test(value)) return true;
  if (CREDENTIAL_KEY.test(key)) return false;
  return SMALL_QUANTITY.test(value) || (STRUCTURAL_KEY.test(key) && PLAIN_NAME.test(value));
}

function distinctiveLines(value: string): string[] {
  const lines = value.split(/[\r\n]+/).map((line) => line.trim());
  return lines.length > 1 ? lines.filter((line) => line.length >= SHORTEST_SUBSTRING && !isBoilerplate(line)) : [];
}

/** The passwords inside a connection string or a config file, which a program may print on their own. */
function embeddedCredentials(value: string): string[] {
  return CREDENTIALS.flatMap((pattern) => [...value.matchAll(pattern)].map(([, credential = '']) => credential));
}

const GO_ESCAPES: Record<string, string> = { '07': '\\a', '0b': '\\v' };

/** As JSON, Go, YAML and URLs write the text. */
function escapedForms(text: string): string[] {
  if (/^[\w.-]*$/.test(text)) return [text];
  const quote = (raw: string): string => JSON.stringify(raw).slice(1, -1);
  const json = quote(text);
  const goJson = json.replace(/[<>&\u2028\u2029]/g, unicodeEscape);
  const goQuoted = json.replace(/\\u00([01][\da-f])/g, (_, code: string) => GO_ESCAPES[code] ?? `\\x${code}`);
  // The round trip replaces lone surrogates, which encodeURIComponent refuses.
  const url = encodeURIComponent(Buffer.from(text).toString());
  const strictUrl = url.replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
  const jsonForms = [
    json,
    goJson,
    goQuoted,
    quote(json),
    quote(goJson),
    json.replace(/[\u007f-\uffff]/g, unicodeEscape),
  ];
  const pathSegment = strictUrl.replace(/%(?:24|26|2B|2C|3B|3D)/g, decodeURIComponent);
  return [
    text,
    ...jsonForms,
    text.replaceAll("'", "''"),
    url,
    strictUrl,
    strictUrl.replaceAll('%20', '+'),
    pathSegment,
  ];
}

/** For each of the three alignments, the base64 characters that depend on the text alone. */
function base64Cores(text: string): string[] {
  const bytes = Buffer.from(text);
  return [0, 1, 2].flatMap((shift) => {
    const encoded = Buffer.concat([Buffer.alloc(shift), bytes]).toString('base64');
    const core = encoded.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3));
    return [core, core.replaceAll('+', '-').replaceAll('/', '_')];
  });
}

/** What to search for so that `value` shows nowhere. Empty for a value that is too common to search for. */
export function formsOf(value: string): Map<string, Match> {
  const forms = new Map<string, Match>();
  const add = (texts: string[], match: Match): void => {
    for (const text of texts) forms.set(text, match);
  };
  const secret = value.trim();
  if (secret.length < SHORTEST_TOKEN || COMMON_WORD.test(secret)) return forms;
  if (secret.length < SHORTEST_SUBSTRING) {
    const encoded = [secret, value].map((text) => Buffer.from(text).toString('base64'));
    add([...escapedForms(secret), ...encoded], 'token');
    return forms;
  }
  for (const text of [secret, ...embeddedCredentials(secret)]) {
    add(base64Cores(text), 'base64');
    add(escapedForms(text), 'anywhere');
  }
  for (const line of distinctiveLines(secret)) add(escapedForms(line), 'anywhere');
  return forms;
}
