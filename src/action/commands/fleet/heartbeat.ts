import { formatDuration } from '../../../base/duration.ts';
import { oneLine, shorten } from '../../../base/printable.ts';
import type { FleetJob } from '../../engine/job.ts';
import { logText } from '../../workflow/log.ts';

const INTERVAL_MS = 30_000;
const LONGEST_LINE = 300;

/** A target's log appears only when it ends. Until then, this prints its last line from time to time. */
export async function withHeartbeat<T>(
  { name, log }: Pick<FleetJob, 'name' | 'log'>,
  work: () => Promise<T>,
): Promise<T> {
  const startedAt = Date.now();
  const timer = setInterval(() => {
    const news = log.lastLine && `: ${shorten(log.lastLine, LONGEST_LINE)}`;
    logText(oneLine(`${name} has run for ${formatDuration(Date.now() - startedAt)}${news}`));
  }, INTERVAL_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
