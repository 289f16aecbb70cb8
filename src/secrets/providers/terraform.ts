import { undeclaredState } from '../../tfstate/states.ts';
import { valueText } from '../../tfstate/value.ts';
import type { ProviderContext, ProviderType, SecretProvider } from './provider.ts';

async function open({ source }: { source: string }, { tfstates, secrets }: ProviderContext): Promise<SecretProvider> {
  if (!tfstates) throw undeclaredState(source, []);
  const read: SecretProvider['read'] = async (_request, address) => {
    const text = valueText((await tfstates.read(source, address, secrets)).value);
    secrets.add(text);
    return text;
  };
  return { read, warnings: [] };
}

/** Each key is an address in the state. */
export const terraformState: ProviderType<{ source: string }> = { open, plainFiles: () => [] };
