import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readGenesisSecretFile } from '../../src/config/genesis-secret-file.ts';
import { folderWith } from './folder.ts';

const read = (text: string) => readGenesisSecretFile(join(folderWith({ 's.yaml': text }), 's.yaml'));

it('parses the URIs and fills in the defaults', async () => {
  const file = await read(`kind: GenesisSecret
spec:
  secrets:
    - uri: op://example.1password.com/My%20Vault/db
      preferLabel: yes
      items: { password: { mapTo: PASSWORD } }
  outputs:
    - kubernetesSecret: { name: db, namespace: shop, labels: { version: 1.10, text: "{{ a }}" } }
    - stdout: {}`);
  const labels = { version: '1.10', text: '{{ a }}' };
  expect(file).toEqual({
    provider: 'default-op',
    secrets: [
      { item: { vault: 'My Vault', item: 'db' }, preferLabel: true, items: [{ key: 'password', mapTo: 'PASSWORD' }] },
    ],
    outputs: [
      { kind: 'kubernetesSecret', name: 'db', namespace: 'shop', type: 'Opaque', labels, annotations: {} },
      { kind: 'stdout' },
    ],
  });
});

it.each(['op://vault/item', 'op://host/vault/item/field', 'https://host/vault/item', 'op://host/%zz/item', '""'])(
  'refuses the URI %s under the default provider only',
  async (uri) => {
    const text = `spec:\n  secrets:\n    - uri: ${uri}\n  outputs: [{ stdout: {} }]`;
    await expect(read(text)).rejects.toMatchObject({ code: 'config', problems: [{ line: 3 }] });
    expect((await read(`${text}\n  provider: env`)).secrets).toEqual([{ preferLabel: false, items: [] }]);
  },
);

it('refuses a file without outputs', async () => {
  await expect(read('spec: { secrets: [] }')).rejects.toMatchObject({
    problems: [{ message: 'the file has no outputs' }],
  });
});
