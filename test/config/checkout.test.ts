import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkoutOf, commitsAmong, isLeftOut, repositoryOf } from '../../src/config/checkout.ts';
import { projectIdentity } from '../../src/config/init/project-identity.ts';
import { folderWith } from './folder.ts';

const caller = (env = {}) => ({ env: { PATH: process.env.PATH, ...env }, signal: new AbortController().signal });

function repository() {
  const root = realpathSync(folderWith({ 'a/tazuna.yaml': '', 'b/tazuna.yaml': '' }));
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: root, ...caller() })
      .toString()
      .trim();
  git('init', '-q', '-b', 'main');
  git('add', '.');
  git('commit', '-qm', 'First');
  return { root, git, file: join(root, 'a/tazuna.yaml') };
}

it.each([
  'https://github.com/Acme/Shop',
  'https://github.com/acme/shop.git/',
  'https://x-access-token:s3cret@github.com/acme/shop.git',
  'https://me:s3/c@ret@github.com/acme/shop.git',
  'https://github.com/acme/shop.git?token=s3@c/ret',
  'git@github.com:acme/shop.git',
  'work-alias:acme/shop',
  'ssh://git@ssh.github.com:443/acme/shop.git',
])('the remote %s is acme/shop', (url) => {
  expect(repositoryOf(url)).toBe('acme/shop');
});

it.each(['/srv/git/shop.git', '../shop', 'file:///srv/shop', 'C:/shop', 'https://s3cret@github.com', ''])(
  'the remote "%s" names no repository',
  (url) => expect(repositoryOf(url)).toBeUndefined(),
);

it("identifies a repository by its first commit, its remotes, and the runner's number if that is its own", async () => {
  const { root, git, file } = repository();
  const path = 'a/tazuna.yaml';
  expect((await checkoutOf(file, caller())).location).toEqual({ path, firstCommit: git('rev-parse', 'HEAD') });

  git('remote', 'add', 'fork', 'git@github.com:me/shop.git');
  git('remote', 'add', 'origin', 'https://github.com/acme/shop');
  const runner = (name: string) =>
    caller({ GITHUB_WORKSPACE: root, GITHUB_REPOSITORY: name, GITHUB_REPOSITORY_ID: '7' });
  expect(await checkoutOf(file, runner('Acme/Shop'))).toEqual({
    root,
    remotes: ['acme/shop', 'me/shop'],
    location: { path, repository: 'acme/shop', repositoryId: '7' },
  });
  expect((await checkoutOf(file, runner('acme/ci'))).location).toEqual({ path, repository: 'acme/shop' });
});

it('works without git, on a runner and elsewhere', async () => {
  const root = realpathSync(folderWith({}));
  const file = join(root, 'k8s/tazuna.yaml');
  const runner = caller({ PATH: '', GITHUB_WORKSPACE: root, GITHUB_REPOSITORY: 'acme/shop' });
  expect((await checkoutOf(file, runner)).location).toEqual({ path: 'k8s/tazuna.yaml', repository: 'acme/shop' });
  expect(await checkoutOf(file, caller({ PATH: '' }))).toEqual({ location: { path: file }, remotes: [] });
});

it('knows what a sparse checkout leaves out, and does not judge commits by a shallow clone', async () => {
  const { root, git } = repository();
  const commits = ['1'.repeat(40), git('rev-parse', 'HEAD')];
  expect(await commitsAmong(root, commits, caller())).toEqual(new Set(commits.slice(1)));
  git('clone', '-q', '--depth=1', `file://${root}`, 'shallow');
  expect(await commitsAmong(join(root, 'shallow'), commits, caller())).toBeUndefined();

  git('sparse-checkout', 'set', 'a');
  expect(await isLeftOut(root, 'b/tazuna.yaml', caller())).toBe(true);
  expect(await isLeftOut(root, 'c/tazuna.yaml', caller())).toBe(false);
});

it('gives each file its own name and a valid state namespace, whatever the environment', () => {
  const places: [string | undefined, string][] = [
    ['acme/shop', 'k8s/tazuna.yaml'],
    ['other/shop', 'k8s/tazuna.yaml'],
    ['acme/shop', 'k8s/second.yaml'],
    ['acme/shop', 'billing/k8s/tazuna.yaml'],
    ['acme/shop', `${'long-'.repeat(40)}a/tazuna.yaml`],
    ['acme/shop', `${'long-'.repeat(40)}b/tazuna.yaml`],
    [undefined, '/手綱/tazuna.yaml'],
  ];
  for (const environment of ['prod', 'e'.repeat(42)]) {
    const identities = places.map(([repository, path]) =>
      projectIdentity({ location: { repository, path }, remotes: [] }, [environment]),
    );
    expect(new Set(identities.map(({ name }) => name)).size).toBe(places.length);
    expect(new Set(identities.map(({ stateNamespace }) => stateNamespace)).size).toBe(places.length);
    for (const { stateNamespace } of identities) {
      expect(`${stateNamespace}-${environment}`).toMatch(/^[a-z][a-z0-9-]{0,61}[a-z0-9]$/);
    }
  }
  const billing = { location: { repository: 'acme/shop', path: 'billing/k8s/tazuna.yaml' }, remotes: [] };
  expect(projectIdentity(billing, []).name).toMatch(/^billing-[0-9a-f]{8}$/);
});
