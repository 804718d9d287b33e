import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server } from 'node:net';
import { hasCode } from '#errors';
import { SetupError } from '../setup-error.js';

export const LOOPBACK = '127.0.0.1';

/** Port 0 takes any free one. */
export async function holdPort(port: number): Promise<{ port: number; server: Server }> {
  const server = createServer((socket) => socket.destroy()).listen(port, LOOPBACK);
  await once(server, 'listening');
  return { port: (server.address() as AddressInfo).port, server };
}

/** Rejects if the port is taken. */
export async function freePort(wanted = 0): Promise<number> {
  const { port, server } = await holdPort(wanted);
  await once(server.close(), 'close');
  return port;
}

export function explainPortInUse(error: unknown): never {
  if (!hasCode(error, 'EADDRINUSE')) throw error;
  const { port } = error as { port: number };
  throw new SetupError(`Port ${port} is in use\nStop what listens there, or choose another with --port (STACKD_PORT).`);
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
