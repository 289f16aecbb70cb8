// What a failed call to GitHub means. Octokit's throttling plugin is not used: it spaces all GraphQL reads a second
// apart and misses their limit at Enterprise Server's URL. Its retry plugin would repeat a POST that took effect.
import * as z from 'zod';

export type Failure =
  | { kind: 'rate-limit'; waitMs: number }
  /** The request may or may not have taken effect. */
  | { kind: 'transient' }
  | { kind: 'unauthorized' | 'forbidden' | 'not-found' | 'other' };

export class TruncatedResponse extends Error {}

const headersSchema = z.record(z.string(), z.unknown()).optional();

/** Octokit's `RequestError` and `GraphqlResponseError`. */
const errorSchema = z.object({
  name: z.string(),
  message: z.string(),
  status: z.number().optional(),
  headers: headersSchema,
  response: z.object({ headers: headersSchema }).optional(),
  errors: z.array(z.object({ type: z.string().default('') })).default([]),
});

/** GitHub asks for at least a minute when it names no time. */
const UNNAMED_WAIT_MS = 60_000;

function rateLimitWait(headers: Record<string, unknown>, now: number): number | undefined {
  const [retryAfter, reset] = [Number(headers['retry-after']), Number(headers['x-ratelimit-reset'])];
  if (retryAfter >= 0) return retryAfter * 1000;
  if (headers['x-ratelimit-remaining'] === '0' && reset > 0) return Math.max(reset * 1000 - now, 0) + 1000;
  return undefined;
}

export function classifyFailure(thrown: unknown, now: number): Failure {
  if (thrown instanceof TruncatedResponse) return { kind: 'transient' };
  const error = errorSchema.safeParse(thrown).data;
  if (!error) return { kind: 'other' };
  const { name, message, status = 0 } = error;
  const types = error.errors.map(({ type }) => type);
  const waitMs = rateLimitWait(error.response?.headers ?? error.headers ?? {}, now);

  const limited = status === 403 && (waitMs !== undefined || /rate limit|abuse/i.test(message));
  if (limited || status === 429 || types.some((type) => type.startsWith('RATE_LIMIT'))) {
    return { kind: 'rate-limit', waitMs: waitMs ?? UNNAMED_WAIT_MS };
  }
  if (status >= 500 || ['AbortError', 'TimeoutError'].includes(name) || /something went wrong/i.test(message)) {
    return { kind: 'transient' };
  }
  if (status === 401) return { kind: 'unauthorized' };
  if (status === 403 || types.includes('FORBIDDEN')) return { kind: 'forbidden' };
  return { kind: status === 404 || types.includes('NOT_FOUND') ? 'not-found' : 'other' };
}
