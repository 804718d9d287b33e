import { expect, it } from 'vitest';
import type { Diff } from '#contracts';
import { renderPlan, renderResource } from '#report';
import { added, changed, kept, list, object, plain, planOf, removed, resource } from './support/plans.js';

const UNKNOWN = { kind: 'unknown' } as const;
const SENSITIVE = { kind: 'sensitive' } as const;
const update = (entries: Record<string, Diff>) =>
  plain(renderResource(resource(['update'], object('update', entries))));

it('shows a creation with placeholders, and without null attributes', () => {
  const diff = object('create', {
    id: added(UNKNOWN),
    note: added({ kind: 'null' }),
    password: added(SENSITIVE),
    token_wo: added({ kind: 'write-only' }),
    tags: object('create', { 'a b': added('x'), none: list('create', []) }),
  });
  expect(plain(renderResource(resource(['create'], diff)))).toMatchInlineSnapshot(`
    "  # aws_vpc.main will be created
      + resource "aws_vpc" "main" {
          + id       = (known after apply)
          + password = (sensitive value)
          + token_wo = (write-only attribute)
          + tags     = {
              + "a b" = "x"
              + none  = []
            }
        }"
  `);
});

it('says why a resource is replaced, and counts what it hides', () => {
  const diff = object('update', {
    arn: kept('arn'),
    cidr: { ...changed('10.0.0.0/8', '10.1.0.0/16'), forcesReplacement: true },
    id: kept('vpc-1'),
    key: changed(SENSITIVE, SENSITIVE),
    old: removed(1),
    ports: { ...list('update', [kept(1), kept(2), kept(3), added(4), kept(5), kept(6)]), forcesReplacement: true },
    zones: { kind: 'swap', action: 'update', before: list('delete', [removed('a')]), after: added(UNKNOWN) },
  });
  const change = resource(['delete', 'create'], diff, { reason: 'replace_because_cannot_update' });
  expect(plain(renderResource(change))).toMatchInlineSnapshot(`
    "  # aws_vpc.main must be replaced
      # (because an attribute cannot be changed in place)
    -/+ resource "aws_vpc" "main" {
          ~ cidr  = "10.0.0.0/8" -> "10.1.0.0/16" # forces replacement
            id    = "vpc-1"
          ~ key   = (sensitive value)
          - old   = 1 -> null
          ~ ports = [ # forces replacement
                # (2 unchanged elements hidden)
                3,
              + 4,
                5,
                # (1 unchanged element hidden)
            ]
          ~ zones = [
              - "a",
            ] -> (known after apply)
            # (1 unchanged attribute hidden)
        }"
  `);
});

it('compares long strings and JSON line by line', () => {
  const script = (last: string) => `1\n2\n3\n4\n5\n${last}\n`;
  const policy = (action: string) => `{"Action":"${action}","Limit":9007199254740993}`;
  expect(update({ script: changed(script('a'), script('b')), policy: changed(policy('get'), policy('put')) }))
    .toMatchInlineSnapshot(`
    "  # aws_vpc.main will be updated in-place
      ~ resource "aws_vpc" "main" {
          ~ script = <<-EOT
                # (2 unchanged lines hidden)
                3
                4
                5
              - a
              + b
            EOT
          ~ policy = jsonencode(
                {
              -   "Action": "get",
              +   "Action": "put",
                  "Limit": 9007199254740993
                }
            )
        }"
  `);
});

it('never hides a change that is only in white space', () => {
  expect(update({ policy: changed('{"a":1}', '{"a": 1}') })).toContain('"{\\"a\\":1}" -> "{\\"a\\": 1}"');
  expect(update({ script: changed('a\nb', 'a\r\nb') })).toContain('+ a\\r');
});

it('shows moves, imports, forgets, drift, deferrals and outputs', () => {
  const same = object('no-op', { id: kept('vpc-1'), cidr: kept('10.0.0.0/8') });
  const plan = planOf(
    [
      resource(['no-op'], same, { movedFrom: 'aws_vpc.old' }),
      resource(['no-op'], same, { importing: { id: 'vpc-1' } }),
      resource(['forget'], object('delete', { id: removed('vpc-1') })),
    ],
    {
      deferred: [{ component: 'component.app', reason: 'Its for_each is not known yet.' }],
      outputs: [{ name: 'host', diff: changed('a', UNKNOWN) }],
    },
  );
  plan.components[0]!.drift = [resource(['update'], object('update', { size: changed(1, 2) }))];
  plan.components.push(...planOf([]).components);
  expect(plain(renderPlan(plan, 'dev'))).toMatchInlineSnapshot(`
    "Plan for deployment dev, round 1

    ── component.net

      Changed outside stackd since the last apply:

      # aws_vpc.main has changed
      ~ resource "aws_vpc" "main" {
          ~ size = 1 -> 2
        }

      Planned:

      # aws_vpc.main has moved from aws_vpc.old
        resource "aws_vpc" "main" {
            id = "vpc-1"
            # (1 unchanged attribute hidden)
        }

      # aws_vpc.main will be imported
      # (imported from "vpc-1")
        resource "aws_vpc" "main" {
            id   = "vpc-1"
            cidr = "10.0.0.0/8"
        }

      # aws_vpc.main will be forgotten, but not destroyed
      . resource "aws_vpc" "main" {}

    (1 unchanged component hidden)

    Deferred to the next round:
      component.app: Its for_each is not known yet.

    Changes to stack outputs:
      ~ host = "a" -> (known after apply)

    Plan: 1 to import, 0 to add, 0 to change, 0 to destroy, 1 to move, 1 to forget. 1 component deferred."
  `);
});

it('lists the deferred resources of a partly planned component', () => {
  const resources = [{ address: 'aws_subnet.each', reason: 'its count is not known until apply' }];
  const deferred = [
    { component: 'component.net', reason: 'only a part', resources },
    { component: 'component.app', reason: 'it waits' },
  ];
  const text = plain(renderPlan(planOf([resource(['create'], object('create', {}))], { deferred }), 'dev'));
  expect(text).toContain('  component.net: only a part\n    aws_subnet.each: its count is not known until apply\n');
  expect(text).toContain('1 component and 1 resource deferred.');
});

it('says when there is nothing to do', () => {
  expect(plain(renderPlan(planOf([]), 'dev'))).toBe('Plan for deployment dev\n\nNo changes.');
});
