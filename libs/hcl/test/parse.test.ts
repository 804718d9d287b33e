import { describe, expect, it } from 'vitest';
import * as hcl from '#hcl';

const expression = (text) => hcl.parseExpression(text, 'x').expression!;
const written = (references) => references.map(({ root, steps }) => hcl.textOf(steps.at(-1)?.node ?? root));
const places = ({ problems }) =>
  problems.map(({ summary, range: { start } }) => `${start.line}:${start.column} ${summary}`);

describe('native syntax', () => {
  it.each([
    ['"a\\n\\u00e9\\U0001F600\\\\"', 'a\né😀\\'],
    ['"$${a} %%{b} $$${c} $"', '${a} %{b} $${c} $'],
    ['"e\u0301"', 'é'],
    ['<<E\n  a\\n\n  E\n', '  a\\n\n'],
    ['<<-E\n    a\n\n  b\n  E\n', '  a\n\nb\n'],
    ['<<E\r\na\r\nE\r\n', 'a\r\n'],
    ['"${a}"', undefined],
  ])('reads the string %j', (text, value) => expect(hcl.constantString(expression(text))).toBe(value));

  it('binds operators by precedence, from the left', () => {
    const inner = [...hcl.walk(expression('a - b - -c * d > e || f'))].filter(({ kind }) => kind === 'binary');
    expect(inner.slice(1).map(hcl.textOf)).toEqual(['a - b - -c * d > e', 'a - b - -c * d', 'a - b', '-c * d']);
  });

  it('keeps every digit of a constant', () => {
    const value = hcl.constantValue(expression('{ a = -9007199254740993 }'));
    expect(value).toEqual({ kind: 'object', entries: [['a', { kind: 'number', value: '-9007199254740993' }]] });
  });

  it('reads a byte-order mark, CRLF, any script and a last line with no newline', () => {
    const [block] = hcl.parseNative('\uFEFF# c\r\nb 名前 "😀e\u0301" { größe = 1 }', 'x').body!.blocks;
    expect(block!.labels).toEqual(['名前', '😀e\u0301']);
    expect(hcl.rangeOf(block!.body.attributes[0]!).start).toEqual({ line: 2, column: 13 });
  });

  it('names a space after a heredoc marker as the cause', () => {
    expect(places(hcl.parseNative('a = <<E \nx\nE\n', 'x'))).toEqual(['1:5 Invalid heredoc']);
  });

  it('reports a problem in each broken block', () => {
    expect(places(hcl.parseNative('a {\n  x = \n}\n\nb {\n  y = 1\n  y = 2\n}\nc {\n', 'x'))).toEqual([
      '2:7 Invalid expression',
      '7:3 Attribute redefined',
      '9:3 Unclosed configuration block',
    ]);
  });
});

describe('references', () => {
  it.each([
    ['a.b[c.d].e[*].f.0', ['a.b[c.d].e[*].f.0', 'c.d']],
    ['{ a = b, (c) = d }', ['b', 'c', 'd']],
    ['{ for k, v in v : k => v[i]... if z }', ['v', 'i', 'z']],
    ['"%{ for x in xs }${x}${y}%{ endfor }${x}"', ['xs', 'y', 'x']],
  ])('lists those of %s', (text, expected) => expect(written(hcl.referencesIn(expression(text)))).toEqual(expected));

  it('binds the iterator of a dynamic block everywhere but in its for_each', () => {
    const text = 'dynamic "d" {\nfor_each = i.all\niterator = i\ncontent { a = [i.value, d.x] }\n}\nz = last';
    expect(written(hcl.referencesInBody(hcl.parseNative(text, 'x').body!))).toEqual(['i.all', 'd.x', 'last']);
  });
});

describe('limits', () => {
  it.each(['(', '[', '{a=', 'f(', 'a[', '"${', 'a?', '[for a in '])('refuses endless nesting of %s', (opener) => {
    expect(hcl.parseNative(`a = ${opener.repeat(50_000)}`, 'x').problems[0]?.summary).toBe('Nesting too deep');
  });

  it.each(['+a', '.a', '[0]', '?a:a'])('parses and walks a long chain of %s', (link) => {
    const chain = expression(`a${link.repeat(20_000)}`);
    const variables = [...hcl.walk(chain)].filter(({ kind }) => kind === 'variable');
    expect(hcl.referencesIn(chain).length).toBe(variables.length);
  });

  it('refuses an oversized file and deep JSON', () => {
    expect(places(hcl.parseNative(' '.repeat(hcl.MAX_FILE_BYTES + 1), 'x'))).toEqual(['1:1 File too large']);
    expect(places(hcl.parseJson('['.repeat(50_000), 'x', {}))).toEqual(['1:201 Nesting too deep']);
  });
});

describe('JSON syntax', () => {
  const schema = { blocks: { b: { labels: 1, schema: { bare: ['type'], literal: ['source'] } } } };
  const parse = (text) => hcl.parseJson(text, 'x.json', schema);

  it.each([
    ['"type": "list(string)"', 'list(string)'],
    ['"source": "${a}"', '"$${a}"'],
    ['"v": "${a.b}"', 'a.b'],
    ['"v": "\\"$ ${~ f(\\"x\\")}"', '"\\"\\u0024${""}${ f("x")}"'],
    ['"v": {"${k}": [9007199254740993], "//": null}', '{(k\n) = [9007199254740993], "//" = null}'],
  ])('translates %s', (property, native) => {
    const { blocks } = parse(`{"//": "note", "b": {"x": [{${property}}, {}]}}`).body!;
    expect(blocks.map(({ labels }) => labels)).toEqual([['x'], ['x']]);
    expect(hcl.textOf(blocks[0]!.body.attributes[0]!.value)).toBe(native);
  });

  it('locates a reference in the JSON file, past escapes', () => {
    const [reference] = hcl.referencesInBody(parse('{\n"v": "\\n${f(\\"\\u0041\\", abc)}"}').body!);
    expect(hcl.rangeOf(reference!.root)).toMatchObject({ start: { line: 2, column: 25 }, end: { column: 28 } });
  });

  it.each([
    ['{"a": 1,\n"a": 2}', '2:1 Attribute redefined'],
    ['{"a": 1,}', '1:9 Trailing comma'],
    ['{"a = 1\\nc": 2}', '1:2 Invalid argument name'],
    ['{"b": {}}', '1:7 Missing block label'],
    ['{"b": {"x": {"type": "a\\nc = 1"}}}', '1:26 Extra characters after expression'],
  ])('refuses %s', (text, problem) => expect(places(parse(text))).toEqual([problem]));
});
