import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from '@cdktn/hcl2json';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseExpression, parseNative, textOf, walk } from '#hcl';

const numRuns = Number(process.env.HCL_FUZZ_RUNS ?? 500);
const root = path.resolve(import.meta.dirname, '../../..');
const files = ['test', 'examples']
  .flatMap((folder) => readdirSync(path.join(root, folder), { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile() && /\.(hcl|tf)$/.test(entry.name))
  .map((entry) => readFileSync(path.join(entry.parentPath, entry.name), 'utf8'));

// Each @ is a place for another expression.
const FORMS =
  `(@)|[@, @,]|{ a = @, (@) : @ }|{\na = @\n}|f(@, @...)|p::q::f(@)|@ ? @ : @|@ + @|@ <= @|!@|-@|(@).a|(@)[@]
|[for k, v in @ : @ if @]|{ for v in @ : @ => @... }|"a\${@}$\${b}"|"%{ if @ ~} a %{~ else }b%{ endif }"
|"%{ for v in @ }\${~ @ }%{ endfor }"|(<<-E\n  a \${@}\n  E\n)|(@ # c\n)|/* c */ @`.split(/\n?\|/);
const LEAVES = ['a', 'é-1', '1.5e3', 'null', '"\\u00e9\\n"', 'a.0.b', 'a.*.b[0]', 'a[*].b', '{}'];
const NOISE = [...'"\\$%{}[]().,:?=*~#/<-\n\r\t e1'.split(''), '', '${', '%{', '\r\n', '...', 'for ', '<<E\n', '\nE\n'];

const { expression } = fc.letrec<{ expression: string }>((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...LEAVES),
    fc
      .tuple(fc.constantFrom(...FORMS), fc.array(tie('expression'), { minLength: 3, maxLength: 3 }))
      .map(([form, inner]) => form.replaceAll('@', () => inner.pop()!)),
  ),
}));
const generated = expression.map((text) => `b "l" m {\n  a = ${text}\n  c { d = 1 }\n}\n`);
const mutated = fc
  .tuple(
    fc.oneof(generated, fc.constantFrom(...files)),
    fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(1), fc.constantFrom(...NOISE)), { maxLength: 2 }),
  )
  .map(([original, edits]) =>
    edits.reduce(
      (text, [place, cut, noise]) =>
        Array.from(text)
          .toSpliced(place % text.length, cut, noise)
          .join(''),
      original,
    ),
  );

async function expectAgreement(text) {
  // hcl2json also fails while converting, which says nothing of the syntax.
  const accepted = await parse('x.tf', text).then(
    () => true,
    (error) => !String(error).includes('parse config'),
  );
  expect(parseNative(text, 'x.tf').problems.length === 0, text).toBe(accepted);
}

it("agrees with HashiCorp's parser on every file of the project", async () => {
  expect(files.length).toBeGreaterThan(100);
  for (const text of files) await expectAgreement(text);
});

it("agrees with HashiCorp's parser on generated and mutated files", async () => {
  await fc.assert(fc.asyncProperty(mutated, expectAgreement), { seed: 1, numRuns });
});

it('parses the text of any expression alike once it is moved between parentheses', () => {
  const outline = (node) => [...walk(node)].map((inner) => [inner.kind, textOf(inner)]);
  const property = fc.property(expression, (text) => {
    const whole = parseExpression(text, 'x').expression;
    fc.pre(whole !== undefined);
    for (const node of walk(whole)) {
      expect(outline(parseExpression(`(\n${textOf(node)}\n)`, 'x').expression).slice(1)).toEqual(outline(node));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
