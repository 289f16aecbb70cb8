import { readFile, readlink, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';

// A lock's holder leaves a file on its machine, by which the next run there can tell that it was killed.
// A host name in the Lease would not do: cloned runners share theirs. Without the file the lock simply expires.

function markerPath(id: string): string {
  return join(tmpdir(), `tazuna-lock-${id}`);
}

/** Where a process id has its meaning. Containers may share a temporary folder. */
async function processSpace(): Promise<string> {
  return `${hostname()}/${await readlink('/proc/self/ns/pid').catch(() => '')}`;
}

export async function leaveMarker(id: string): Promise<void> {
  const content = `${process.pid}\n${await processSpace()}`;
  await writeFile(markerPath(id), content, { flag: 'wx', mode: 0o600 }).catch(() => undefined);
}

export async function removeMarker(id: string): Promise<void> {
  await rm(markerPath(id), { force: true }).catch(() => undefined);
}

export async function diedOnThisMachine(id: string): Promise<boolean> {
  const [pid, space] = (await readFile(markerPath(id), 'utf8').catch(() => '')).split('\n');
  if (space !== (await processSpace())) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (thrown) {
    return (thrown as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
