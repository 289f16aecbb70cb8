// Records a run's spans as plain data. `cli/tracing/` exports them when the run ends, once every secret is known.

import { AsyncLocalStorage } from 'node:async_hooks';
import { messageOf } from './errors.ts';

/** Only names, paths, counts and switches. They are redacted as names are, so never put other text here. */
export type Attributes = Record<string, string | number | boolean | undefined>;

export interface SpanDescription {
  /** One of a fixed set. What varies goes into the attributes. */
  name: string;
  /** `tazuna/runner` by default. */
  tracer?: string;
  attributes?: Attributes;
}

/** The span that the running code belongs to. It has no value outside a traced run. */
const current = new AsyncLocalStorage<Span>();

export class Span {
  readonly name: string;
  readonly tracer: string;
  readonly attributes: Attributes;
  readonly children: Span[] = [];
  /** Both times are readings of `performance.now()`. */
  readonly startedAt = performance.now();
  endedAt: number | undefined;
  /** The message of the first failure, not yet redacted. */
  error: string | undefined;

  constructor({ name, tracer = 'tazuna/runner', attributes }: SpanDescription) {
    this.name = name;
    this.tracer = tracer;
    this.attributes = { ...attributes };
  }

  child(description: SpanDescription): Span {
    const child = new Span(description);
    this.children.push(child);
    return child;
  }

  annotate(attributes: Attributes): void {
    Object.assign(this.attributes, attributes);
  }

  fail(error: unknown): void {
    this.error ??= messageOf(error);
  }

  /** Makes this the parent of the spans that `work` starts, and extends it to the end of `work`. */
  async cover<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await current.run(this, work);
    } finally {
      this.endedAt = performance.now();
    }
  }
}

export function currentSpan(): Span | undefined {
  return current.getStore();
}

/** Runs `work` in a new span, which fails if it throws. In a run that is not traced, only runs `work`. */
export function traced<T>(description: SpanDescription, work: () => Promise<T>): Promise<T> {
  const span = currentSpan()?.child(description);
  if (!span) return work();
  return span.cover(work).catch((error: unknown) => {
    span.fail(error);
    throw error;
  });
}
