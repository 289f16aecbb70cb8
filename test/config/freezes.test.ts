import { describe, expect, test } from 'vitest';
import { frozenPeriodAt } from '../../src/config/freeze/freeze.ts';
import { inspect } from './folder.ts';

const fileOf = (entries: string[]) =>
  `spec:\n  freezes:\n${entries.map((entry, index) => `    - { name: f${index}, ${entry} }\n`).join('')}`;

async function freezesOf(...entries: string[]) {
  const { project, found } = await inspect(fileOf(entries));
  expect(found).toEqual([]);
  return project?.freezes ?? [];
}

describe('the end of a freeze', () => {
  const weekend = 'schedule: 0 17 * * 5, duration: 63h, timeZone: Asia/Tokyo';
  const berlin = (schedule: string, duration: string) =>
    `schedule: "${schedule}", duration: ${duration}, timeZone: Europe/Berlin`;

  // Berlin's clocks go from 02:00 to 03:00 on 28 March 2027, and from 03:00 to 02:00 on 31 October, both at 01:00 UTC.
  test.each([
    [weekend, '2027-01-08T07:59:59.999Z', undefined],
    [weekend, '2027-01-08T08:00Z', '2027-01-10T23:00Z'],
    [weekend, '2027-01-10T22:59:59.999Z', '2027-01-10T23:00Z'],
    [weekend, '2027-01-10T23:00Z', undefined],
    ['schedule: 0 0 1 12 *, duration: 744h', '2026-12-31T12:00Z', '2027-01-01T00:00Z'],
    ['schedule: "@monthly", duration: 1d 12h', '2027-02-02T00:00Z', '2027-02-02T12:00Z'],
    ['schedule: 0 0 29 FEB *, duration: 24h', '2027-03-01T00:00Z', undefined],
    [berlin('0 17 * * fri', '63h'), '2027-03-28T12:00Z', '2027-03-29T07:00Z'],
    [berlin('0 17 * * 5', '2d15h'), '2027-03-28T12:00Z', '2027-03-29T06:00Z'],
    [berlin('0 17 * * 5', '63h'), '2027-10-31T12:00Z', '2027-11-01T06:00Z'],
    [berlin('0 17 * * 5', '63h'), '2027-04-02T15:00Z', '2027-04-05T06:00Z'],
    [berlin('30 2 * * *', '1h'), '2027-03-28T01:15Z', undefined],
    [berlin('30 2 * * *', '1h'), '2027-03-28T01:30Z', '2027-03-28T02:30Z'],
    [berlin('30 2 * * *', '1h'), '2027-10-31T01:10Z', '2027-10-31T01:30Z'],
    [berlin('30 2 * * *', '1h'), '2027-10-31T01:40Z', undefined],
    [berlin('0 * * * *', '30m'), '2027-10-31T01:10Z', '2027-10-31T01:30Z'],
    ['from: 2026-12-24, until: 2027-01-04', '2026-12-23T23:59Z', undefined],
    ['from: 2026-12-24, until: 2027-01-04', '2026-12-24T00:00Z', '2027-01-04T00:00Z'],
    ['from: 2026-12-24, until: 2027-01-04', '2027-01-04T00:00Z', undefined],
  ])('%s at %s is %s', async (entry, now, end) => {
    const [freeze] = await freezesOf(entry);
    expect(freeze?.endOfWindowAt(Date.parse(now))).toBe(end && Date.parse(end));
  });

  test.each([
    [[weekend], { names: ['f0'], end: 'Mon 2027-01-11 08:00 Asia/Tokyo', goesOn: false }],
    [[weekend, 'from: 2027-01-10, until: 2027-01-12'], { names: ['f0', 'f1'], end: 'Tue 2027-01-12 00:00 UTC' }],
    [[weekend, 'from: 2027-01-10 23:00, until: 2027-01-16'], { end: 'Mon 2027-01-18 08:00 Asia/Tokyo' }],
    [[weekend, 'from: 2027-01-10 23:01, until: 2027-01-16'], { names: ['f0'], end: 'Mon 2027-01-11 08:00 Asia/Tokyo' }],
    [['schedule: "* * * * 6", duration: 1h'], { end: 'Sun 2027-01-10 00:59 UTC', goesOn: false }],
    [['schedule: "* * * * 6", duration: 1m'], { end: 'Sun 2027-01-10 00:00 UTC', goesOn: false }],
    [['schedule: 0 0 * * *, duration: 24h'], { goesOn: true }],
  ])('follows windows that overlap or adjoin: %j', async (entries, expected) => {
    expect(frozenPeriodAt(await freezesOf(...entries), Date.parse('2027-01-09T20:00Z'))).toMatchObject(expected);
  });
});

test.each([
  ...[
    '2027-01-04',
    '"2027-01-04"',
    '2027/1/4',
    '2027.01.04',
    '4 Jan 2027',
    '"January 4, 2027"',
    '2027-01-03 24:00',
  ].map((text) => [text, '2027-01-03T15:00Z']),
  ...['2027-01-04T09:30', '2027-01-04 9:30', "' 2027-01-04 09:30:00 '"].map((text) => [text, '2027-01-04T00:30Z']),
  ...['2027-01-04T09:30:00.000Z', '2027-01-04 09:30 UTC', '2027-01-04t10:30+01:00', '2027-01-04 04:30:00 -0500'].map(
    (text) => [text, '2027-01-04T09:30Z'],
  ),
])('in Tokyo, until: %s is %s', async (text, end) => {
  const [freeze] = await freezesOf(`until: ${text}, timezone: Asia/Tokyo`);
  expect(freeze?.endOfWindowAt(0)).toBe(Date.parse(end));
});

test.each([
  ['until: 01/04/2027', 'does not start with the year'],
  ['until: 2027-02-30', 'not a date'],
  ['until: 2027', 'not a date'],
  ['until: 17:00', 'not a date'],
  ['until: 2027-01-04 09:00 JST', 'not a date'],
  ['from: 2027-01-04, until: 2027-01-04', 'not after'],
  ['from: 2027-01-04', 'does not say when'],
  ['schedule: 0 17 * * 5', 'does not say when'],
  ['schedule: 0 17 * * 5, duration: 1h, until: 2027-01-04', 'does not say when'],
  ['schedule: 0 17 * * 5, duration: 63', 'not the duration'],
  ['schedule: 0 17 * * 5, duration: 0h', 'not the duration'],
  ['schedule: 0 17 * 5, duration: 1h', 'five fields'],
  ['schedule: 0 0 17 * * 5, duration: 1h', 'five fields'],
  ['schedule: H 17 * * 5, duration: 1h', 'no fixed value'],
  ['schedule: 0 25 * * 5, duration: 1h', 'not a cron schedule'],
  ['schedule: 0 0 30 2 *, duration: 1h', 'not a cron schedule'],
  ['schedule: 0 17 * * 5,6, duration: 1h', 'unknown key "6"'],
  ['until: 2027-01-04, timeZone: Asia/Tokio', 'time zone'],
  ['until: 2027-01-04, timeZone: BST', 'time zone'],
  ['until: 2027-01-04, timeZone: local', 'time zone'],
  ['until: 2027-01-04, tz: Asia/Tokyo', 'unknown key "tz"'],
])('%s is an error', async (entry, expected) => {
  expect((await inspect(fileOf([entry]))).found).toEqual([
    expect.stringMatching(new RegExp(`^error tazuna.yaml:3:\\d+ .*${expected}`)),
  ]);
});

test("an environment's freezes add to the project's, and those of other environments are only checked", async () => {
  const file = (until: string) => `spec:
  freezes: [{ name: all, until: 2027-01-04 }]
  environments:
    production: { freezes: [{ name: own, until: ${until} }] }
    staging: {}`;
  const names = async (environment?: string) =>
    (await inspect(file('2027-01-04'), { environment })).project?.freezes.map(({ name }) => name);
  expect([await names('production'), await names('staging'), await names()]).toEqual([
    ['all', 'own'],
    ['all'],
    ['all'],
  ]);
  expect((await inspect(file('soon'), { environment: 'staging' })).found).toEqual([expect.stringContaining(':4:')]);
});
