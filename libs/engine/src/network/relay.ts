import { createSocket, type Socket as UdpSocket } from 'node:dgram';
import { connect, isIPv6, Server, type Socket } from 'node:net';
import { LRUCache } from 'lru-cache';
import { ignore } from '#errors';
import type { Forward } from './forwards.js';
import { start, successOf } from './programs.js';

/** For each forward, so that a job cannot use up the worker's descriptors. */
const MAX_PEERS = 256;

// A socket stays in the namespace that it was made in. So this runs there for a moment, and hands its sockets to the
// worker. It skips a port that the job itself has taken.
const BIND_SOCKETS = `
  const sent = JSON.parse(process.argv[1]).map(({ protocol, address, port }, index) => new Promise((resolve) => {
    const socket = protocol === 'tcp'
      ? net.createServer().listen(port, address)
      : dgram.createSocket(net.isIPv6(address) ? 'udp6' : 'udp4').bind(port, address);
    socket.on('error', resolve).on('listening', () => process.send(index, socket, () => socket.close(resolve)));
  }));
  Promise.all(sent).then(() => process.disconnect());`;

/**
 * Carries the forwards that pasta cannot: other loopback addresses, and ports that open after it has started. Socket
 * errors are ignored: the job sees a lost packet or connection, as on any network.
 */
export class Relay {
  readonly #open = new Set<() => void>();
  #isClosed = false;

  /** `enter` runs a command in the namespace. */
  constructor(private readonly enter: readonly string[]) {}

  async add(forwards: readonly Forward[]): Promise<void> {
    if (forwards.length === 0) return;
    const command = [...this.enter, process.execPath, '--eval', BIND_SOCKETS, JSON.stringify(forwards)];
    const child = start(command, ['ignore', 'ignore', 'pipe', 'ipc']);
    child.on('message', (index: number, handle) => {
      const socket = handle as Server | UdpSocket;
      const forward = forwards[index];
      if (this.#isClosed || !forward) return void socket.close();
      socket.unref();
      if (socket instanceof Server) this.#relayTcp(socket, forward);
      else this.#relayUdp(socket, forward);
    });
    await successOf('The loopback relay', child);
  }

  close(): void {
    this.#isClosed = true;
    for (const close of this.#open) close();
    this.#open.clear();
  }

  #relayTcp(server: Server, { address, port }: Forward): void {
    this.#open.add(() => server.close());
    server.maxConnections = MAX_PEERS;
    server.on('error', ignore).on('connection', (inner: Socket) => {
      const outer = connect({ host: address, port, allowHalfOpen: true, noDelay: true });
      const close = (): void => {
        inner.destroy();
        outer.destroy();
      };
      this.#open.add(close);
      inner.allowHalfOpen = true;
      inner.setNoDelay().on('error', close).pipe(outer).on('error', close).pipe(inner);
      outer.on('close', () => inner.end(() => this.#open.delete(close) && close()));
    });
  }

  #relayUdp(inner: UdpSocket, { address, port }: Forward): void {
    const peers = new LRUCache<string, { outer: UdpSocket; connected: Promise<void> }>({
      max: MAX_PEERS,
      dispose: ({ outer }) => outer.close(),
    });
    this.#open.add(() => {
      peers.clear();
      inner.close();
    });
    inner.on('error', ignore).on('message', (message, from) => {
      const key = `${from.address} ${from.port}`;
      let peer = peers.get(key);
      if (!peer) {
        const outer = createSocket(isIPv6(address) ? 'udp6' : 'udp4').on('error', ignore);
        outer.on('message', (reply) => inner.send(reply, from.port, from.address, ignore));
        peer = { outer, connected: new Promise((resolve) => outer.connect(port, address, resolve)) };
        peers.set(key, peer);
      }
      const { outer, connected } = peer;
      connected.then(() => outer.send(message, ignore)).catch(ignore);
    });
  }
}
