import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { starterWorkflow } from '../../src/config/init/starter-workflow.ts';
import { folderWith, inspect } from '../config/folder.ts';
import { startProgram } from '../support/program.ts';
import { REPO_ROOT, toolPath } from '../support/tools.ts';
import { PAGES, tokensOf } from './pages.ts';

const blocks = PAGES.flatMap((page) =>
  tokensOf(page)
    .filter(({ type, info }) => type === 'fence' && /^ya?ml\b/.test(info))
    .map(({ content, map }) => ({ where: `${page}:${(map?.[0] ?? 0) + 1}`, content })),
);

function kindOf(content: string) {
  if (/^(on|jobs):/m.test(content)) return 'workflow';
  const kind = /^kind: (\w+)/m.exec(content)?.[1];
  const projectKey =
    /^ {2}(manifests|environments|providers|tests|context_match\w+|cluster_uid|stateNamespace|protectedKinds):/m;
  return kind === 'Tazuna' || (!kind && /^spec:/m.test(content) && projectKey.test(content)) ? 'project' : 'other';
}

const ofKind = (kind: string) => blocks.filter(({ content }) => kindOf(content) === kind);

it.each(ofKind('project'))('$where is a valid tazuna.yaml', async ({ content }) => {
  const includes = [...content.matchAll(/- path: (\S+\.ya?ml)/g)].map(([, path]) => [path, 'spec: { manifests: [] }']);
  const options = { environment: 'production', requireEnvironment: false };
  expect((await inspect(content, options, Object.fromEntries(includes))).found).toEqual([]);
});

it('has workflows, in the docs and from init, that pass actionlint and give only inputs that exist', async () => {
  const workflows = [
    ...ofKind('workflow'),
    { where: 'init', content: starterWorkflow('tazuna.yaml', []) },
    { where: 'init with environments', content: starterWorkflow('my deploy/tazuna.yaml', ['on', 'eu-west']) },
  ];
  const files = Object.fromEntries(
    workflows.map(({ where, content }) => [`${where.replace(/\W/g, '-')}.yml`, content]),
  );
  const { code, output } = await startProgram(toolPath('actionlint'), Object.keys(files), { cwd: folderWith(files) })
    .done;
  expect({ code, output }).toEqual({ code: 0, output: '' });
  const { inputs } = parse(readFileSync(join(REPO_ROOT, 'action.yml'), 'utf8'));
  for (const { where, content } of workflows) {
    const jobs: { steps?: { uses?: string; with?: object }[] }[] = Object.values(parse(content).jobs);
    const steps = jobs.flatMap(({ steps = [] }) => steps).filter(({ uses }) => uses?.startsWith('org/tazuna-action'));
    expect(
      steps.flatMap((step) => Object.keys(step.with ?? {})).filter((name) => !(name in inputs)),
      where,
    ).toEqual([]);
  }
});

it('has no other YAML block that does not parse', () => {
  const broken = ofKind('other').filter(({ content }) =>
    parseAllDocuments(content).some(({ errors }) => errors.length > 0),
  );
  expect(broken.map(({ where }) => where)).toEqual([]);
});
