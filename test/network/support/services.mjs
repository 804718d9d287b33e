// Listens at each of the addresses in its arguments: HTTP on TCP 8001 and 8002, an echo on UDP 8001, and DNS.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer, isIPv6 } from 'node:net';

const TYPE_A = 1;

/** Every name is at 10.77.0.2. */
function answerTo(query) {
  const end = query.indexOf(0, 12) + 5;
  const isA = query.readUInt16BE(end - 4) === TYPE_A;
  const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, Number(isA), 0, 0, 0, 0];
  const record = isA ? [0xc0, 12, 0, TYPE_A, 0, 1, 0, 0, 0, 0, 0, 4, 10, 77, 0, 2] : [];
  return Buffer.from([...header, ...query.subarray(12, end), ...record]);
}

function udp(address, port, reply) {
  const socket = createSocket(isIPv6(address) ? 'udp6' : 'udp4');
  socket.on('message', (message, from) => socket.send(reply(message), from.port, from.address));
  return socket.bind(port, address);
}

function dnsOverTcp(socket) {
  socket.on('error', () => {});
  socket.on('data', (framed) => {
    const answer = answerTo(framed.subarray(2));
    socket.write(Buffer.from([0, answer.length, ...answer]));
  });
}

const servers = process.argv
  .slice(2)
  .flatMap((address) => [
    ...[8001, 8002].map((port) => createHttpServer((_, response) => response.end('hello')).listen(port, address)),
    udp(address, 8001, (message) => message),
    udp(address, 53, answerTo),
    createServer(dnsOverTcp).listen(53, address),
  ]);
await Promise.all(servers.map((server) => once(server, 'listening')));
console.log('ready');
