import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { type EngineRelease, Ephemeral, type ResourceEvent } from '#contracts';
import { Engine, EngineFailure, EngineLayout, identifyEngine, processContextOf, Transcript } from '#engine';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { engines } from '../../../test/support/tools.js';

function program(script: string) {
  const path = join(temporaryDirectory(), 'engine');
  writeFileSync(path, `#!/bin/sh\n${script}`, { mode: 0o755 });
  return path;
}

async function fake(script: string, release?: EngineRelease) {
  const folder = temporaryDirectory();
  const layout = new EngineLayout(join(folder, 'root'), join(folder, 'private'));
  layout.prepare([]);
  const heard = { log: '', events: [] as ResourceEvent[] };
  const transcript = new Transcript({
    log: (text) => (heard.log += text),
    resource: (event) => heard.events.push(event),
  });
  const stop = { interrupt: new AbortController().signal, kill: new AbortController().signal };
  return {
    engine: new Engine({
      path: program(script),
      release,
      context: processContextOf({ layout, inside: layout }, []),
      stop,
      transcript,
    }),
    transcript,
    layout,
    heard,
  };
}

const print = (event: object) => `printf '%s\\n' '${JSON.stringify({ '@level': 'info', '@message': '', ...event })}'`;
const variables = new Ephemeral('{"tokens":{"vault":["a-secret-token"]}}');

it.each([
  ['opentofu', '1.12.6', true],
  ['opentofu', '1.11.5', false],
  ['terraform', '1.15.5', false],
] as const)('tells %s %s that a destroy may forget: %s', async (name, version, isTold) => {
  const file = join(temporaryDirectory(), 'arguments');
  await (await fake(`echo "$@" > ${file}`, { name, version })).engine.apply(undefined);
  expect(readFileSync(file, 'utf8').includes(' -suppress-forget-errors ')).toBe(isTold);
});

describe('identifyEngine', () => {
  it.each(engines)('recognises $name', async ({ name, path }) => {
    expect(await identifyEngine(path)).toEqual({ name, path, version: expect.stringMatching(/^1\.\d+\.\d+$/) });
  });

  it.each([
    ['echo Terraform v1.9.8', 'needs 1.11.0 or later'],
    ['echo something else', 'is neither Terraform nor OpenTofu'],
    ['exit 1', 'Cannot run the engine'],
  ])('refuses a program that does "%s"', async (script, message) => {
    await expect(identifyEngine(program(script))).rejects.toThrow(message);
  });
});

describe('Engine', () => {
  it('gives ephemeral values through a named pipe alone, and redacts them across chunks', async () => {
    const { engine, heard, layout } = await fake(`pipe=$HOME/../ephemeral.tfvars.json
      test -p $pipe && echo is a pipe; echo "$@" | grep -c a-secret-token; env | grep -c a-secret-token
      text=$(cat $pipe); printf %.28s "$text"; sleep 0.1; echo "$text" | cut -c 29-`);
    await engine.apply(variables);
    expect(heard.log).toBe('is a pipe\n0\n0\n{"tokens":{"vault":["(redacted)"]}}\n');
    expect(existsSync(layout.pipe)).toBe(false);
  });

  it('reports the end of stderr when an engine dies without a diagnostic or opening the pipe', async () => {
    const { engine, transcript } = await fake('seq 100 >&2; echo panic: a-secret-token >&2; exit 2');
    await expect(engine.plan('normal', variables)).rejects.toThrow(EngineFailure);
    const [diagnostic] = transcript.finish();
    expect(diagnostic!.summary).toBe('The engine exited with status 2');
    expect(diagnostic!.detail).toMatch(/^6\d\n[^]*100\npanic: \(redacted\)$/);
  });

  it('does not wait for what an engine left running', async () => {
    const { engine, heard } = await fake('(sleep 200; echo late) & echo done');
    await engine.apply(undefined);
    expect(heard.log).toBe('done\n');
  });

  it('cuts 50 MB on both streams, says where, and keeps the events and diagnostics that follow', async () => {
    const hook = { resource: { addr: 'module.component.module.component.a.b' }, action: 'create', id_value: 'i-1' };
    const { engine, transcript, heard } = await fake(`
      flood() { head -c 30000000 /dev/zero | tr '\\0' x; echo; yes ${'y'.repeat(199)} | head -c 20000000; }
      flood >&2 & flood; wait
      ${print({ type: 'apply_complete', hook })}
      ${print({ type: 'diagnostic', diagnostic: { severity: 'warning', summary: 'Last words' } })}`);
    await engine.apply(undefined);
    transcript.finish();

    expect(heard.log.length).toBeLessThan(4.1 * 1024 * 1024);
    expect(heard.log.includes('x\n[The text above is cut: it was too long.]\n')).toBe(true);
    expect(heard.log.slice(-100)).toMatch(/y\n\[The log is cut here.*\]\n\nWarning: Last words\n$/);
    expect(heard.events).toEqual([{ address: 'module.component.a.b', action: 'create', step: 'finished', id: 'i-1' }]);
  });

  it('refuses a shown plan that is too large to hold', async () => {
    const { engine } = await fake('head -c 270000000 /dev/zero');
    await expect(engine.show()).rejects.toThrow('The output of `show -json` is over the limit of 256 MiB');
  });

  it('keeps the summary of an error that is too long to read', async () => {
    const { engine, transcript } = await fake(
      `printf '{"@level":"error","@message":"Error: Too much","detail":"'; head -c 2000000 /dev/zero | tr '\\0' x; exit 1`,
    );
    await expect(engine.apply(undefined)).rejects.toThrow(EngineFailure);
    expect(transcript.finish()).toMatchObject([{ severity: 'error', summary: 'Too much' }]);
  });
});
