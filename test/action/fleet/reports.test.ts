import { afterEach, expect, test, vi } from 'vitest';
import { withHeartbeat } from '../../../src/action/commands/fleet/heartbeat.ts';
import { GroupedLog } from '../../../src/action/workflow/job-log.ts';
import { rolloutMarkdown } from '../../../src/report/markdown/rollout.ts';
import { readJobLog } from '../../support/github/job-log.ts';

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test('targets that write at once get whole groups and a sign of life, and issue no command', async () => {
  vi.useFakeTimers();
  const stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const run = async (name) => {
    const log = new GroupedLog(name);
    const work = async (write) => {
      write(`${name} one\n::error::${name} `);
      await new Promise((resolve) => setTimeout(resolve, 1000));
      write('##[error]two\n');
      await new Promise((resolve) => setTimeout(resolve, 30_000));
      write('no line feed');
    };
    await withHeartbeat({ name, log }, () => log.stream(work));
    log.flush('done\n::error::title');
  };

  await Promise.all([run('a'), run('b'), vi.advanceTimersByTimeAsync(90_000)]);

  const { log, annotations } = readJobLog(stdout.mock.calls.map(([text]) => text).join(''));
  expect(annotations).toEqual([]);
  const groupOf = (name) => [
    ...[`::group::${name}: done ::error::title`, `${name} one`, `::error::${name} ##[error]two`],
    ...['no line feed', '::endgroup::'],
  ];
  expect(log.split('\n').filter((line) => line && !/[\da-f-]{36}/.test(line))).toEqual([
    'a has run for 30s: ::error::a ##[error]two',
    'b has run for 30s: ::error::b ##[error]two',
    ...groupOf('a'),
    ...groupOf('b'),
  ]);
});

test('a rollout has a row for each target with news, and a count of the others', () => {
  const error = { code: 'cluster', message: 'It | cannot be reached.', remedy: 'Try again.' };
  const rows = [
    { name: 'quiet', state: 'succeeded', plan: { hasChanges: false, manifests: [] } },
    { name: 'eu', state: 'failed', error },
    { name: 'us', state: 'skipped', remark: 'eu is not green' },
  ];
  expect(rolloutMarkdown({ command: 'apply', rows }, { limit: 10_000 })).toMatchInlineSnapshot(`
    "### Tazuna rollout stopped
    3 targets: **1 failed, 1 skipped, 1 without changes**

    | Target | Outcome | Details |
    |---|---|---|
    | eu | **failed** | It &#124; cannot be reached. |
    | us | skipped | eu is not green |

    ### Tazuna stopped at eu

    > [!CAUTION]
    > It &#124; cannot be reached.

    **What to do:** Try again.
    "
  `);
});

test('a rollout in which 256 targets fail at length fits a comment, with the first failure', () => {
  const error = { code: 'render', message: `Broken\n${'line\n'.repeat(2000)}` };
  const rows = Array.from({ length: 256 }, (_, n) => ({ name: `cluster-${n}`, state: 'failed', error }));
  const text = rolloutMarkdown({ command: 'apply', rows }, { limit: 65_000, footer: 'FOOTER' });
  expect(text.length).toBeLessThanOrEqual(65_000);
  expect(text).toMatch(/\| cluster-255 \|[\s\S]*stopped at cluster-0\n[\s\S]*FOOTER\n$/);
});
