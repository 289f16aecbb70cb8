// Nelm's additions to the template language, expressed in templates that stock Helm can render.
import { type ChartFiles, isTemplatePath } from './chart.ts';
import { DEBUG_TYPE } from './cluster-view.ts';
import { ACTION_PATTERN, type Replacement, replaceFunctions, TOKEN_PATTERN } from './template-actions.ts';

interface NelmSettings {
  releaseName: string;
  /** Decrypted, by path under `secret/`. */
  secretFiles: Map<string, Buffer>;
  /** Whether text is translated on its way into `tpl`. */
  translateTpl: boolean;
  /** Whether the debug functions log. Such a chart renders only against a cluster view. */
  debug: boolean;
}

/** The indexed verb prints nothing, and takes any number of further arguments without complaint. */
const DISCARD = 'printf "%[1]s" ""';

/** Replacements that leave the arguments where they are. */
const RENAMES = {
  werf_secret_file: 'include "tazuna.secretFile"',
  dump_debug: 'include "tazuna.dump"',
  printf_debug: DISCARD,
  include_debug: 'include',
  tpl_debug: 'tpl',
};

const quote = (text: string): string => JSON.stringify(text);
const define = (name: string, body: string): string => `{{ define "tazuna.${name}" }}${body}{{ end }}`;

function replacementsFor({ translateTpl, debug }: NelmSettings): Map<string, Replacement> {
  const viaHelper = (name: string): Replacement => ({ call: 'list', next: `include "tazuna.${name}"` });
  const replacements = new Map<string, Replacement>(Object.entries(RENAMES).map(([name, call]) => [name, { call }]));
  if (translateTpl) replacements.set('tpl', viaHelper('tpl')).set('tpl_debug', viaHelper('tpl'));
  if (debug) {
    replacements.set('printf_debug', { call: 'printf', next: 'include "tazuna.log"' });
    replacements.set('include_debug', viaHelper('includeDebug')).set('tpl_debug', viaHelper('tplDebug'));
  }
  return replacements;
}

/** Uses a chain of `if`s, not a map, because Helm's errors quote the failing expression and would show the secrets. */
function secretFileHelper(secretFiles: Map<string, Buffer>): string {
  const cases = [...secretFiles].map(
    ([path, content]) => `{{ else if eq . ${quote(path)} }}{{ b64dec "${content.toString('base64')}" }}`,
  );
  const unknown = `{{ fail (printf "werf_secret_file: the chart has no file %q under secret/" .) }}`;
  return define('secretFile', `{{ if false }}${cases.join('')}{{ else }}${unknown}{{ end }}`);
}

function tplHelper(): string {
  const renames = Object.entries(RENAMES).flat().map(quote).join(' ');
  return define(
    'tpl',
    `{{- $text := first . }}{{ $renames := dict ${renames} }}
    {{- range $action := regexFindAll ${quote(ACTION_PATTERN)} $text -1 | uniq }}
      {{- $new := "" }}
      {{- range regexFindAll ${quote(TOKEN_PATTERN)} $action -1 }}{{ $new = print $new (get $renames . | default .) }}{{ end }}
      {{- $text = replace $action $new $text }}
    {{- end }}
    {{- tpl $text (last .) }}`,
  );
}

/** `lookup` is a template's only way to talk to the outside, so each message is sent as the name of an object. */
function debugHelpers(): string[] {
  const type = `${quote(DEBUG_TYPE.apiVersion)} ${quote(DEBUG_TYPE.kind)}`;
  const logged = (name: string, call: string, title: string): string =>
    define(
      name,
      `{{ $result := ${call} }}{{ include "tazuna.log" (printf "${title}:\\n%s" (first .) $result) }}{{ $result }}`,
    );
  return [
    define('log', `{{ $_ := lookup ${type} "" (print "m" (b64enc . | replace "/" "_")) }}`),
    define('dump', '{{ include "tazuna.log" (print "dump_debug:\\n" (toPrettyJson .)) }}'),
    logged('includeDebug', 'include (first .) (last .)', 'include_debug %s'),
    logged('tplDebug', 'include "tazuna.tpl" .', 'tpl_debug %s'),
  ];
}

/** The same chart for stock Helm. The result holds the secret files' plaintext. */
export function translateNelmChart(files: ChartFiles, settings: NelmSettings): ChartFiles {
  const replacements = replacementsFor(settings);
  const instance = `dict "Name" ${quote(settings.releaseName)}`;
  const setApplication = `{{ if set . "Application" (dict "Instance" (${instance})) }}{{ end }}`;
  const translated = new Map(files);
  for (const [path, content] of files) {
    if (!isTemplatePath(path)) continue;
    const prefix = /\/_[^/]*$/.test(path) ? '' : setApplication;
    const template = content.toString().replace(/^\ufeff/, '');
    translated.set(path, Buffer.from(prefix + replaceFunctions(template, replacements)));
  }
  const helpers = [
    secretFileHelper(settings.secretFiles),
    tplHelper(),
    ...(settings.debug ? debugHelpers() : [define('dump', '{{ "" }}')]),
  ];
  return translated.set('templates/_tazuna.tpl', Buffer.from(helpers.join('\n')));
}
