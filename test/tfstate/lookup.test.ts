// Addresses and sensitive values, on states that OpenTofu writes during the test.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAddress } from '../../src/tfstate/address.ts';
import { workspaceKey } from '../../src/tfstate/backend.ts';
import { lookUp } from '../../src/tfstate/lookup.ts';
import { parseStateFile } from '../../src/tfstate/state-file.ts';
import { valueData, valueText } from '../../src/tfstate/value.ts';
import { scratchFolder } from '../support/daemon.ts';
import { applyTofu } from '../support/terraform.ts';

const MAIN = `
resource "terraform_data" "db" {
  input = { host = "db.internal", auth = { password = sensitive("canary-password") }, keys = ["open", sensitive("canary-key")] }
}
resource "terraform_data" "token" { input = sensitive({ canary-name = "canary-token" }) }
resource "terraform_data" "node" {
  count = 2
  input = "node-\${count.index}"
}
resource "terraform_data" "zone" {
  for_each = toset(["0", "a.b", "say \\"hi\\""])
  input = each.key
}
module "region" {
  source = "./region"
  for_each = toset(["eu"])
}
data "terraform_remote_state" "other" {
  backend = "local"
  config = { path = "other/terraform.tfstate" }
}
output "network" { value = { "10" = true, "9" = null, subnets = ["a", "b"], "x.y" = "<&>" } }
output "numbers" { value = [3, 0.000000001, 9007199254740993, 123456789012345678901234567890, 0.1234567890123456789012] }
output "login" {
  value = { user = "canary-user", pin = 90210 }
  sensitive = true
}`;

const ENCRYPTED = `terraform {
  encryption {
    key_provider "pbkdf2" "key" { passphrase = "a passphrase for the test" }
    method "aes_gcm" "aes" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.aes }
  }
}
output "a" { value = 1 }`;

const folder = scratchFolder('tazuna-tofu-');
const stateIn = (name: string) => readFileSync(join(folder.path, name, 'terraform.tfstate'), 'utf8');
const find = (address: string, text = stateIn('.')) => lookUp(parseStateFile(text), parseAddress(address));

function failureOf(work: () => unknown): string {
  try {
    work();
  } catch (error) {
    return `${error.message}. ${error.remedy}`;
  }
  throw new Error('it did not fail');
}

beforeAll(async () => {
  await applyTofu(join(folder.path, 'other'), { 'main.tf': 'output "id" { value = "remote" }' });
  await applyTofu(join(folder.path, 'encrypted'), { 'main.tf': ENCRYPTED });
  await applyTofu(folder.path, {
    'main.tf': MAIN,
    'region/main.tf': 'module "cell" {\n source = "./cell"\n count = 1\n}',
    'region/cell/main.tf': 'resource "terraform_data" "this" { input = "deep" }',
  });
});
afterAll(() => folder.remove());

test.each([
  ['output.network', '{"10":true,"9":null,"subnets":["a","b"],"x.y":"\\u003c\\u0026\\u003e"}'],
  ['output.network.subnets[1]', 'b'],
  ['output.network.subnets.0', 'a'],
  ['output.network["x.y"]', '<&>'],
  ['output.network.10', 'true'],
  ['output.numbers', '[3,0.000000001,9007199254740993,123456789012345678901234567890,0.1234567890123456789012]'],
  ['terraform_data.db.output.value.host', 'db.internal'],
  ['terraform_data.node[1].input.value', 'node-1'],
  ['terraform_data.zone["0"].input.value', '0'],
  ['terraform_data.zone["a.b"].input.value', 'a.b'],
  ['terraform_data.zone["say \\"hi\\""].input.value', 'say "hi"'],
  ['module.region["eu"].module.cell[0].terraform_data.this.input.value', 'deep'],
  ['data.terraform_remote_state.other.outputs.value.id', 'remote'],
])('%s is %s, and is not sensitive', (address, text) => {
  const { value, secrets } = find(address);
  expect([valueText(value), secrets]).toEqual([text, []]);
});

test('a number that Helm would round is given to it as text', () => {
  const exact = [3, 1e-9, 9007199254740993n, '123456789012345678901234567890', '0.1234567890123456789012'];
  expect(valueData(find('output.numbers').value)).toEqual(exact);
});

test.each([
  ['output.login', ['90210', 'canary-user']],
  ['output.login.user', ['canary-user']],
  ['terraform_data.db.input.value.auth.password', ['canary-password']],
  ['terraform_data.db.input.value.keys', ['canary-key']],
  ['terraform_data.db.input', ['canary-password', 'canary-key']],
  ['terraform_data.db.output.value.auth', ['canary-password']],
  ['terraform_data.token.output.value', ['canary-token']],
])('%s holds the secrets %j', (address, secrets) => {
  expect(find(address).secrets).toEqual(secrets);
});

test.each([
  ['output.netwrk', 'there is no output netwrk. Its outputs: login, network, numbers. Did you mean "network"?'],
  [
    'aws_vpc.main.id',
    'Its resources: data.terraform_remote_state.other, module.region["eu"].module.cell[0].terraform_',
  ],
  ['terraform_data.node.id', 'needs an index. Its instances: terraform_data.node[0], terraform_data.node[1].'],
  ['terraform_data.zone[0].id', 'there is no instance terraform_data.zone[0]. Its instances: terraform_data.zone["0"]'],
  ['terraform_data.db[0].id', 'Its instances: terraform_data.db.'],
  ['terraform_data.db.ouput', 'has no "ouput". Its keys: id, input, output, triggers_replace. Did you mean "output"?'],
  ['terraform_data.db.input.host', 'go on from terraform_data.db.input.value.'],
  ['output.network.subnets[2]', 'a list of 2 items'],
  ['output.network.subnets.length', 'a list of 2 items'],
  ['output.network.constructor', 'has no "constructor"'],
  ['output.network.9.a', 'It is null'],
  ['output.login.user.a', 'It is a single value'],
  ['output.login.name', 'its keys are not listed'],
  ['terraform_data.token.input.value.a', 'its keys are not listed'],
  ['terraform_data.token.output.value.a', 'its keys are not listed'],
  ['', 'is empty'],
  ['output', "lacks the output's name"],
  ['output.a.', 'cannot be read from character 9'],
  ['output.a[-1]', 'cannot be read from character 9'],
  ["output.a['b']", 'cannot be read from character 9'],
  ['aws_vpc.main', 'lacks an attribute'],
  ['aws_vpc.main[0][1]', 'lacks an attribute'],
  ['module.vpc.vpc_id', "lacks the resource's name"],
])('the address %j fails with: %s', (address, words) => {
  const failure = failureOf(() => find(address));
  expect(failure).toContain(words);
  expect(failure).not.toMatch(/canary|db\.internal/);
});

test('a deposed object is never read', () => {
  const state = JSON.parse(stateIn('.'));
  const { instances } = state.resources.find(({ name }) => name === 'db');
  const { id } = instances[0].attributes;
  instances.unshift({ ...instances[0], deposed: '00000001', attributes: { id: 'old' } });
  expect(find('terraform_data.db.id', JSON.stringify(state)).value).toBe(id);
  instances.pop();
  expect(failureOf(() => find('terraform_data.db.id', JSON.stringify(state)))).toContain('only a deposed object');
});

describe('a file that is no readable state is refused without being quoted', () => {
  test.each([
    ['OpenTofu encrypted it', () => stateIn('encrypted')],
    ['it has format version 3', () => stateIn('.').replace('"version":4', '"version":3')],
    ['it is not a JSON object', () => stateIn('.').slice(0, -50)],
    ['it is empty', () => '\n'],
    ['it is not a Terraform state', () => '{"password": {"value": "canary"}}'],
    ['the output of `show -json`', () => '{"format_version": "1.0", "values": {}}'],
    ["a backend's settings", () => '{"version": 3, "backend": {"type": "s3"}}'],
    ['its resources.0.mode is not what Terraform writes', () => '{"version": 4, "resources": [{"name": "canary"}]}'],
  ])('%s', (words, text) => {
    const failure = failureOf(() => parseStateFile(text()));
    expect(failure).toContain(words);
    expect(failure).not.toContain('canary');
  });
});

test.each([
  [undefined, undefined, 'app.tfstate'],
  ['default', 'spaces', 'app.tfstate'],
  ['live', '', 'env:/live/app.tfstate'],
  ['live', 'spaces/', 'spaces/live/app.tfstate'],
])('workspace %s with prefix %s is at %s', (workspace, prefix, key) => {
  expect(workspaceKey('app.tfstate', workspace, prefix)).toBe(key);
});
