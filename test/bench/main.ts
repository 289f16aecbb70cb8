// `npm run bench [-- peers|scale [ROUNDS]]` prints the tables of docs/performance.md.
import { cpus, totalmem } from 'node:os';
import { Sandbox } from '../support/sandbox.ts';
import { startTestbed } from '../support/testbed.ts';
import { compareWithPeers } from './peers.ts';
import { measureScale } from './scale.ts';

const PARTS = { peers: { run: compareWithPeers, rounds: 5 }, scale: { run: measureScale, rounds: 3 } };
const [only, rounds] = process.argv.slice(2);
if (only && !(only in PARTS)) throw new Error(`The parts are: ${Object.keys(PARTS).join(', ')}.`);

console.log(`${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`);
for (const [name, part] of Object.entries(PARTS)) {
  if (only && only !== name) continue;
  const { testbed, stop } = await startTestbed();
  const sandbox = await Sandbox.create(testbed);
  try {
    await part.run(sandbox, Number(rounds ?? part.rounds));
  } finally {
    await sandbox.dispose();
    await stop();
  }
}
