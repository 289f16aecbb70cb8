// The network between a client and a server on loopback: it takes time, and its connections can break.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface Connection {
  drop(): void;
  /** From now on nothing gets through, and neither side is told. */
  stall(): void;
}

export interface Link {
  url: string;
  /** How many connections were opened. */
  opened(): number;
  /** The connection that the server sees as coming from `port`. */
  connectionFrom(port: number | undefined): Connection;
  dropAll(): void;
  close(): Promise<void>;
}

/** Returns a function that runs each action at its time, and in the order given. */
function orderedTimer(): (due: number, action: () => void) => void {
  const queue: { due: number; action: () => void }[] = [];
  const runDue = () => {
    // Timers are exact to a millisecond, so rounding to the nearest keeps the mean delay right.
    while (queue[0] && queue[0].due - performance.now() < 0.5) queue.shift()?.action();
    if (queue[0]) setTimeout(runDue, queue[0].due - performance.now());
  };
  return (due, action) => {
    if (queue.push({ due, action }) === 1) runDue();
  };
}

/** Forwards TCP to `port`. A byte takes half of `roundTripMs` in each direction, and opening a connection a whole one. */
export async function startLink(port: number, roundTripMs = 0): Promise<Link> {
  const sockets = { noDelay: true, allowHalfOpen: true };
  const connections: (Connection & { upstream: Socket })[] = [];
  const server = createServer(sockets, (client) => {
    const upstream = connect({ ...sockets, port, host: '127.0.0.1' });
    let stalled = false;
    const drop = () => {
      client.destroy();
      upstream.destroy();
    };
    const carry = (from: Socket, to: Socket, notBefore: number) => {
      const at = orderedTimer();
      const later = (action: () => void) =>
        at(Math.max(notBefore, performance.now()) + roundTripMs / 2, () => stalled || to.destroyed || action());
      from.on('data', (chunk) => later(() => to.write(chunk)));
      from.on('end', () => later(() => to.end())).on('error', () => later(drop));
    };
    carry(client, upstream, performance.now() + roundTripMs);
    carry(upstream, client, 0);
    const stall = () => {
      stalled = true;
    };
    connections.push({ upstream, drop, stall });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dropAll = () => {
    for (const { drop } of connections) drop();
  };
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    opened: () => connections.length,
    connectionFrom: (from) =>
      connections.findLast(({ upstream }) => upstream.localPort === from) ?? { drop() {}, stall() {} },
    dropAll,
    async close() {
      const closed = once(server.close(), 'close');
      dropAll();
      await closed;
    },
  };
}
