import type { SecretRegistry } from '../../base/log.ts';
import type { SecretSource } from '../../config/genesis-secret-file.ts';
import type { TerraformStates } from '../../tfstate/states.ts';

export interface ProviderContext {
  /** Messages show paths relative to this directory. */
  directory: string;
  env: NodeJS.ProcessEnv;
  scratch: string;
  secrets: SecretRegistry;
  signal: AbortSignal;
  tfstates?: TerraformStates;
  /** Absent if the work cannot have started before the cluster passed the guard. */
  untilGuardPassed?(): Promise<void>;
}

export interface SecretRequest extends Pick<SecretSource, 'item' | 'preferLabel'> {
  /** The file or var that asks for the secret, for messages. */
  requestedBy: string;
  /** Which field wins if several match. Go Tazuna takes the first for a helmfile var, the last for a GenesisSecret. */
  match: 'first' | 'last';
}

export interface SecretProvider {
  /** Registers the value for redaction before returning it. */
  read(request: SecretRequest, key: string): Promise<string>;
  /** Warnings about the values read so far. */
  warnings: string[];
}

export interface ProviderType<Config> {
  open(config: Config, context: ProviderContext): Promise<SecretProvider>;
  /** The files that it reads as plain text. A render is refused if SOPS encrypted one of them. */
  plainFiles(config: Config): string[];
}
