// What must hold in every workflow and command that the manual, the examples and `init` offer for copying.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { starterWorkflow } from '../../src/config/init/starter-workflow.ts';
import type { Loose } from '../support/api.ts';
import { REPO_ROOT } from '../support/tools.ts';
import { PAGES, tokensOf } from './pages.ts';

const read = (path: string) => readFileSync(join(REPO_ROOT, path), 'utf8');
const workflows = [
  ...PAGES.flatMap((page) =>
    tokensOf(page)
      .filter(({ type, content }) => type === 'fence' && /^jobs:/m.test(content))
      .map(({ content }) => [page, content]),
  ),
  ...readdirSync(join(REPO_ROOT, 'examples/workflows')).map((name) => [name, read(`examples/workflows/${name}`)]),
  ['init', starterWorkflow('tazuna.yaml', [])],
  ['init with environments', starterWorkflow('tazuna.yaml', ['staging', 'production'])],
].map(([where, text]) => ({ where, workflow: parse(text) as Loose }));
const linesWith = (pattern: RegExp) => {
  const lines = PAGES.flatMap((page) => read(page).split('\n')).filter((line) => pattern.test(line));
  expect(lines).not.toEqual([]);
  return lines;
};

it.each(workflows)("$where keeps a pull request's runs out of the deploy's concurrency group", ({ workflow }) => {
  if (!('pull_request' in workflow.on)) return expect(workflow.on).not.toHaveProperty('push');
  const groups = [workflow, ...Object.values<Loose>(workflow.jobs)]
    .filter((job) => job.concurrency && job.if !== "github.event_name == 'push'" && !job.needs)
    .map(({ concurrency }) => concurrency.group ?? concurrency);
  expect(groups.filter((group) => !group.includes('${{ github.event.pull_request.number'))).toEqual([]);
});

it.each(workflows)('$where names no job like the commit status', ({ workflow }) => {
  expect(Object.entries<Loose>(workflow.jobs).map(([id, { name }]) => name ?? id)).not.toContain('tazuna');
});

it('has a recovery workflow that passes on every input, and takes each that the manual gives it', () => {
  const { on, jobs } = parse(read('examples/workflows/recovery.yml'));
  const inputs = Object.keys(on.workflow_dispatch.inputs);
  const given = linesWith(/gh workflow run recovery/).flatMap((line) => line.match(/(?<=-f )[\w-]+/g) ?? []);
  expect(inputs).toEqual(expect.arrayContaining([...given, 'environment', 'images']));
  expect(jobs.recover.steps.at(-1).with).toMatchObject(
    Object.fromEntries(inputs.map((name) => [name, `\${{ inputs.${name} }}`])),
  );
  expect(jobs.recover.environment).toContain('inputs.environment');
});

it('installs from git with the flag that npm 12 requires', () => {
  expect(linesWith(/\bnp[mx] .*github:/).filter((line) => !line.includes('--allow-git=root'))).toEqual([]);
});

it('stores a kubeconfig on one line, since the runner masks each line of a secret', () => {
  expect(linesWith(/kubectl config view.*\|/).filter((line) => !/\| jq -c |\| base64 \| tr /.test(line))).toEqual([]);
});

it('gives two projects of one repository different concurrency groups', () => {
  const groups = ['tazuna.yaml', 'billing/tazuna.yaml', 'search/tazuna.yaml'].flatMap((file) => {
    const { plan, apply } = parse(starterWorkflow(file, [])).jobs;
    return [plan.concurrency.group, apply.concurrency];
  });
  expect(new Set(groups).size).toBe(groups.length);
});
