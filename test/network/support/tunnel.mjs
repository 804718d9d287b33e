// Listens on a loopback port, and joins each connection to a Unix socket, which leads out of its network namespace.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [port, socketFile] = process.argv.slice(2);
createServer((inner) => pipeline(inner, connect(socketFile), inner, () => {})).listen(Number(port), '127.0.0.1', () =>
  console.log('ready'),
);
