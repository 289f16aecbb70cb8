import { parseBoolean } from '../../base/boolean.ts';
import { TazunaError } from '../../base/errors.ts';

export interface Collector {
  /** `host:port`. */
  address: string;
  tls: boolean;
}

const ENDPOINT = /^(?:(https?):\/\/)?(\w[\w.-]*|\[[\da-f:.]+\])(?::([1-9]\d*))?\/?$/i;
const DEFAULT_PORTS: Record<string, string> = { http: '80', https: '443' };

/** Reads `--otlp-endpoint` and `--otlp-insecure`. A scheme decides on TLS; without one, the flag does. */
export function collectorOf(endpoint: string, insecureFlag = 'true'): Collector {
  const [, scheme = '', host, port = DEFAULT_PORTS[scheme]] = ENDPOINT.exec(endpoint.trim().toLowerCase()) ?? [];
  const address = `${host}:${port}`;
  if (!URL.canParse(`https://${address}`)) {
    // The value is not shown, because a URL may hold a password.
    throw new TazunaError('usage', 'otlp-endpoint is not the address of an OTLP/gRPC collector', {
      remedy: 'Give HOST:PORT, or https://HOST:PORT for TLS, with no path and no credentials.',
    });
  }
  const insecure = parseBoolean(insecureFlag);
  if (insecure === undefined) {
    throw new TazunaError('usage', `--otlp-insecure is "${insecureFlag}"`, { remedy: 'Give true or false.' });
  }
  if (scheme === 'http' && !insecure) {
    throw new TazunaError('usage', '--otlp-insecure=false asks for TLS, but --otlp-endpoint starts with http://', {
      remedy: 'Write https://, or remove the flag.',
    });
  }
  return { address, tls: scheme === 'https' || !insecure };
}
