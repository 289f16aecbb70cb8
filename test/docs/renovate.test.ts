import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RE2JS } from 're2js';
import { expect, it } from 'vitest';
import { REPO_ROOT } from '../support/tools.ts';

const { customManagers } = JSON.parse(readFileSync(join(REPO_ROOT, 'examples/renovate.json'), 'utf8'));

/** Renovate's `recursive` strategy: each pattern searches the matches of the one before, and the groups add up. */
function extract(text: string, [pattern, ...rest]: string[], groups: Record<string, string | null> = {}) {
  if (pattern === undefined) return [groups];
  const compiled = RE2JS.compile(pattern);
  const found: Record<string, string | null>[] = [];
  for (const matcher = compiled.matcher(text); matcher.find(); ) {
    const own = Object.keys(compiled.namedGroups()).map((name) => [name, matcher.group(name)]);
    found.push(...extract(matcher.group() ?? '', rest, { ...groups, ...Object.fromEntries(own) }));
  }
  return found;
}

function chartsIn(text: string): string[] {
  return customManagers.flatMap((manager: { matchStrings: string[]; datasourceTemplate: string }) =>
    extract(text, manager.matchStrings).map(({ depName, currentValue, registryUrl }) =>
      [manager.datasourceTemplate, registryUrl, depName, currentValue].filter(Boolean).join(' '),
    ),
  );
}

const entry = (...lines: string[]) =>
  `    - name: cache\n      type: helm\n      helm:\n${lines.map((line) => `        ${line}\n`).join('')}`;
const [CHART, REPO, VERSION] = ['chart: redis', 'repo: https://charts.example.com/a', 'version: 20.1.0'];
const REDIS = 'helm https://charts.example.com/a redis 20.1.0';
const OCI = 'chart: oci://registry.example.com:5000/charts/redis';

it.each<[string, string, string[]]>([
  ['a repository', entry(CHART, REPO, VERSION), [REDIS]],
  ['another order', entry(VERSION, 'namespace: shop', REPO, 'releaseName: x', CHART), [REDIS]],
  ['quotes', entry('chart: "redis"', "repo: 'https://charts.example.com/a'", 'version: "20.1.0"'), [REDIS]],
  ['comments', entry(`${CHART} # cache`, '', '# version: 19.0.0', REPO, `${VERSION}  # pinned`), [REDIS]],
  ['values files', entry(CHART, 'valuesFiles:', '  - values/{{ .Environment }}.yaml', REPO, VERSION), [REDIS]],
  ['a version in the values', entry(CHART, REPO, VERSION, 'values:', '  version: 7.2.0'), [REDIS]],
  ['one line', `    - helm: { ${CHART}, ${REPO}, ${VERSION} }\n`, [REDIS]],
  ['a range', entry(CHART, REPO, 'version: ">=1.2 <2"'), ['helm https://charts.example.com/a redis >=1.2 <2']],
  ['OCI', entry(OCI, 'version: v1.0.0-rc.1'), ['docker registry.example.com:5000/charts/redis v1.0.0-rc.1']],
  [
    'neighbours',
    entry(OCI) + entry(CHART, REPO, VERSION) + entry('version: 3.0.0', OCI),
    [REDIS, 'docker registry.example.com:5000/charts/redis 3.0.0'],
  ],
  ['a version only in the values', entry(CHART, REPO, 'values:', '  version: 7.2.0'), []],
  ['a templated version', entry(CHART, REPO, 'version: 1.{{ .Vars.minor }}'), []],
  ['a local chart', entry('namespace: shop'), []],
  ['a commented entry', entry(CHART, REPO, VERSION).replace(/^/gm, '# '), []],
])('%s', (_name, entries, expected) => {
  const file = `spec:\n  manifests:\n${entries}`;
  for (const saved of [file, file.replaceAll('\n', '\r\n'), file.trimEnd()]) expect(chartsIn(saved)).toEqual(expected);
});
