import { expect, test } from 'vitest';
import { matchImages, overrideImages } from '../../../src/desired/source/images.ts';
import { instabilityOf, sourceHashOf } from '../../../src/desired/source/unstable.ts';
import { configMap, container, deployment, object, secret } from '../../support/objects.ts';

test('containers with one source image are set one by one, and recorded images are reviewed by path too', () => {
  const containers = ['web', 'worker', 'proxy'].map((name) => container(name));
  const source = [{ object: deployment('api', { podSpec: { containers } }) }];
  const imagesOf = ({ objects }) => objects[0].object.spec.template.spec.containers.map(({ image }) => image);

  const first = overrideImages(source, matchImages(new Map([['web', 'web:2']]), source), []);
  const second = overrideImages(source, matchImages(new Map([['worker', 'worker:2']]), source), first.images);

  expect(imagesOf(first)).toEqual(['web:2', 'app:1', 'app:1']);
  expect(imagesOf(second)).toEqual(['web:2', 'worker:2', 'app:1']);
  expect(Object.values(second.paths).flat()).toHaveLength(2);
});

test.for([
  ['a file', (setting, random) => configMap('c', { file: `level=${setting}\nseed=${random}\n` })],
  ['a Secret', (setting, random) => secret('s', { url: `postgres://app:${random}@${setting}/shop` })],
  ['a list', (setting, random) => object('v1', 'Pod', 'p', {}, { spec: { args: [`--log=${setting}`, random] } })],
])('a real change beside a random value in %s changes the source', ([, render]) => {
  const hash = (setting, ...randoms) => {
    const [first, second] = randoms.map((random) => [{ object: render(setting, random) }]);
    return sourceHashOf(first, instabilityOf(first, second));
  };
  expect(hash('info', 'aaaa', 'bbbb')).toBe(hash('info', 'cccc', 'dddd'));
  expect(hash('info', 'aaaa', 'bbbb')).not.toBe(hash('debug', 'aaaa', 'bbbb'));
});

test('what two timestamps or certificates share by chance is not steady', () => {
  const steady = (...values) =>
    instabilityOf(...values.map((value) => [{ object: configMap('c', { value }) }])).steadyHashes;
  const pem = (...lines) => ['-----BEGIN CERTIFICATE-----', ...lines, '-----END CERTIFICATE-----'].join('\n');

  expect(steady('Fri 2026-12-25T05:00:01 UTC', 'Fri 2026-12-25T05:00:02 UTC')).toEqual(
    steady('Sat 2026-12-26T06:00:01 UTC', 'Sat 2026-12-26T06:00:02 UTC'),
  );
  expect(steady(pem('today', 'a'), pem('today', 'b'))).toEqual(steady(pem('tomorrow', 'c'), pem('tomorrow', 'd')));
});
