import type { Provider } from '../../config/manifest.ts';
import { envFile } from './env-file.ts';
import { onePassword } from './one-password.ts';
import type { ProviderType } from './provider.ts';
import { sopsFile } from './sops.ts';
import { terraformState } from './terraform.ts';

const PROVIDER_TYPES: { [Config in Provider as Config['type']]: ProviderType<Config> } = {
  onepassword: onePassword,
  envfile: envFile,
  sops: sopsFile,
  tfstate: terraformState,
};

export function providerType({ type }: Provider): ProviderType<Provider> {
  return PROVIDER_TYPES[type];
}
