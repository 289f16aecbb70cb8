import { run } from './run.ts';

await run(new URL('tazuna.js', import.meta.url));
