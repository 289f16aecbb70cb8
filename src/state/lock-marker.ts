import { readFile, readlink, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';

// The holder of a lock writes its process id to a temporary file, so the next run on that machine can tell that it was
// killed. A host name in the Lease would not do, since cloned runners share it. Without the file, the lock expires.

function markerPath(id: string): string {
  return join(tmpdir(), `tazuna-lock-${id}`);
}

/** Identifies the host and PID namespace, because containers may share a temporary folder but not process ids. */
async function pidNamespace(): Promise<string> {
  return `${hostname()}/${await readlink('/proc/self/ns/pid').catch(() => '')}`;
}

export async function leaveMarker(id: string): Promise<void> {
  const content = `${process.pid}\n${await pidNamespace()}`;
  await writeFile(markerPath(id), content, { flag: 'wx', mode: 0o600 }).catch(() => undefined);
}

export async function removeMarker(id: string): Promise<void> {
  await rm(markerPath(id), { force: true }).catch(() => undefined);
}

export async function diedOnThisMachine(id: string): Promise<boolean> {
  const [pid, space] = (await readFile(markerPath(id), 'utf8').catch(() => '')).split('\n');
  if (space !== (await pidNamespace())) return false;
  const [error] = attempt<true, NodeJS.ErrnoException>(() => process.kill(Number(pid), 0));
  return error?.code === 'ESRCH';
}
