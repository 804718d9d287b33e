import { networkInterfaces } from 'node:os';
import { describe, expect, it } from 'vitest';
import { AddressPolicy, NetworkRules } from '../src/index.js';

const policyOf = (rules: object = {}) => new AddressPolicy(NetworkRules.parse(rules));

describe('by default', () => {
  it.each([
    ['169.254.169.254', 'a link-local address'],
    ['::ffff:169.254.170.2', 'a link-local address'],
    ['fe80::1%eth0', 'a link-local address'],
    ['fd00:ec2::254', "a cloud's metadata service"],
    ['168.63.129.16', "a cloud's metadata service"],
    ['100.100.100.200', "a cloud's metadata service"],
    ['127.8.0.1', 'its own machine'],
    ['0.0.0.0', 'its own machine'],
    ['::', 'its own machine'],
    ['::1', 'its own machine'],
    ['10.250.0.7', undefined],
    ['203.0.113.9', undefined],
    ['2001:db8::1', undefined],
  ])('%s is %s', (address, reason) => {
    expect(policyOf().whyClosed(address, 443)).toBe(reason);
  });

  it("each of the machine's addresses is closed", () => {
    const own = Object.values(networkInterfaces()).flatMap((assigned) => assigned ?? []);
    expect(own.length).toBeGreaterThan(0);
    expect(own.filter(({ address }) => !policyOf().whyClosed(address, 443))).toEqual([]);
  });
});

describe("an operator's rules", () => {
  it.each([
    [{ allow: ['127.0.0.1:8200'] }, '127.0.0.1', 8200, true],
    [{ allow: ['127.0.0.1:8200'] }, '127.0.0.1', 8201, false],
    [{ allow: ['127.0.0.1:8200'] }, '127.0.0.2', 8200, false],
    [{ allow: ['[::1]:8200'] }, '::1', 8200, true],
    [{ allow: ['localhost'] }, '::1', 80, true],
    [{ allow: ['127.0.0.1'], deny: ['localhost:5432'] }, '127.0.0.1', 5432, false],
    [{ deny: ['10.0.0.0/8'] }, '10.1.2.3', 443, false],
    [{ deny: ['10.0.0.0/8'], allow: ['10.1.0.0/16'] }, '10.1.2.3', 443, true],
    [{ deny: ['10.1.2.3'], allow: ['10.1.2.3'] }, '10.1.2.3', 443, true],
  ])('%j leave %s port %i open: %s', (rules, address, port, open) => {
    expect(policyOf(rules).whyClosed(address, port) === undefined).toBe(open);
  });

  it.each(['vault.example.com', '10.0.0.0/33', '127.0.0.1:0', '127.0.0.1:70000', '1.2.3', ''])(
    'refuse "%s"',
    (text) => {
      expect(() => policyOf({ allow: [text] })).toThrow('is not ADDRESS[:PORT]');
    },
  );
});
