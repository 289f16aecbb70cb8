import { type ChartFiles, isTemplatePath } from './chart.ts';
import { actionsOf } from './template-actions.ts';

/** What a chart may do when it renders, judged from its text. When in doubt, a field is true. */
export interface ChartTraits {
  looksUp: boolean;
  /** Whether two renders may differ. */
  varies: boolean;
  readsClock: boolean;
  seesApiVersions: boolean;
  seesUpgrade: boolean;
  seesRevision: boolean;
  /** The alpha and beta API versions that it asks about. */
  probedPrereleaseApis: string[];
  usesNelm: boolean;
  usesSecretFiles: boolean;
  logsDebug: boolean;
  /** Whether Nelm's functions occur in text that may reach `tpl`. */
  usesNelmInTpl: boolean;
}

const calls = (names: string): RegExp => new RegExp(`(?<![\\w.$])(?:${names})(?!\\w)`);

const TPL = calls('tpl|tpl_debug');
const LOOKUP = calls('lookup');
// Sprig's date functions fall back to the current time when their argument is no time.
const CLOCK = calls('now|ago|date|dateInZone|date_in_zone|htmlDate|htmlDateInZone|durationRound');
const RANDOM = calls(String.raw`rand[A-Z]\w*|gen[A-Z]\w*|uuidv\d|shuffle|bcrypt|htpasswd|encryptAES|getHostByName`);
/** `keys` and `values` return Go's random map order. Both are common words, so only a call or a pipe matches. */
const MAP_ORDER =
  /(?<![\w.$])(?:keys|values)\s+[.$(](?![^|\n]*\|\s*sortAlpha)|\|\s*(?:keys|values)\b(?!\s*\|\s*sortAlpha)/;
const DEBUG = calls('(?:dump|printf|include|tpl)_debug');
const SECRET_FILE = calls('werf_secret_file');
const APPLICATION = /\.Application\.Instance\b|(?<![\w)])\.Application\b/;
/** Matches `.Revision`, and the whole of `.Release` being printed or iterated. */
const REVISION =
  /(?<!\.Values(?:\.\w+)*)\.Revision\b|"Revision"|(?:\b(?:to|mustTo)[A-Z]\w*|\brange\b[^}]*?)\s+\$?\.Release(?![.\w])|\.Release\s*\|/;
const PRERELEASE_API = /APIVersions\.Has\s+"([\w.]+\/v\d+(?:alpha|beta)\d+)"/g;

/** `valuesTexts` are the user's values, in any notation. They and the chart's other files count if it calls `tpl`. */
export function traitsOf(files: ChartFiles, valuesTexts: string[]): ChartTraits {
  const textsWhere = (wanted: (path: string) => boolean): string[] =>
    [...files].filter(([path]) => wanted(path)).map(([, content]) => content.toString());
  const templates = textsWhere(isTemplatePath).flatMap(actionsOf).join('\n');
  // YAML's escapes can hide where an action in a value ends, so any text between double braces counts too.
  const looseActions = (text: string): string[] => [...actionsOf(text), ...(text.match(/\{\{[^{]*\}\}/g) ?? [])];
  const indirect = TPL.test(templates)
    ? [...textsWhere((path) => !isTemplatePath(path) && !path.endsWith('README.md')), ...valuesTexts]
    : [];
  const tplCode = [...indirect, ...(templates.match(/"(?:[^"\\\n]|\\.)*"|`[^`]*`/g) ?? [])]
    .flatMap(looseActions)
    .join('\n');
  const code = `${templates}\n${tplCode}`;
  const [readsClock, usesSecretFiles, logsDebug] = [CLOCK.test(code), SECRET_FILE.test(code), DEBUG.test(code)];
  return {
    looksUp: LOOKUP.test(code),
    varies: readsClock || RANDOM.test(code) || MAP_ORDER.test(code),
    readsClock,
    seesApiVersions: /\bAPIVersions\b|\.Capabilities(?!\.)/.test(code),
    seesUpgrade: /\.Is(?:Install|Upgrade)\b/.test(code),
    seesRevision: REVISION.test(code),
    probedPrereleaseApis: [...code.matchAll(PRERELEASE_API)].map(([, apiVersion = '']) => apiVersion),
    usesNelm: usesSecretFiles || logsDebug || APPLICATION.test(code),
    usesSecretFiles,
    logsDebug,
    usesNelmInTpl: SECRET_FILE.test(tplCode) || DEBUG.test(tplCode),
  };
}
