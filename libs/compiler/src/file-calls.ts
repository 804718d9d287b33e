import { ROOT_MODULE } from '#contracts';
import { constantString, type Expression, type ExpressionOf, quoteString, type Span } from '#hcl';
import type { Folder } from '#stacks';
import type { Edit } from './code.js';
import { callsOf } from './expressions.js';
import { directoryOf } from './module-tree.js';
import type { Program } from './program.js';

/** The first argument of each is a path. */
const FILE_FUNCTIONS = [
  'abspath',
  'file',
  'filebase64',
  'filebase64sha256',
  'filebase64sha512',
  'fileexists',
  'filemd5',
  'fileset',
  'filesha1',
  'filesha256',
  'filesha512',
  'templatefile',
];

const NOT_RELATIVE = /^[/~]/;

/** Makes relative paths start in the folder of the file that has the expression. The engine runs in another. */
export function filePathEdits(program: Program, expression: Expression, folder: Folder): Edit[] {
  return [
    ...callsOf(expression, FILE_FUNCTIONS).flatMap(({ arguments: [path, ...others], expandsLast }) =>
      path && (others.length > 0 || !expandsLast) ? rebased(path, `${directoryOf(program, folder)}/`) : [],
    ),
    ...callsOf(expression, ['fileset']).flatMap(withoutGeneratedFiles),
  ];
}

function rebased(path: Expression, prefix: string): Edit[] {
  const written = constantString(path);
  if (written !== undefined)
    return NOT_RELATIVE.test(written) ? [] : [{ span: path, text: quoteString(prefix + written) }];
  const start = `length(regexall(${quoteString(NOT_RELATIVE.source)}, stackd_path)) > 0 ? "" : ${quoteString(prefix)}`;
  return [
    { span: { ...path, end: path.start }, text: '[for stackd_path in [' },
    { span: { ...path, start: path.end }, text: `] : "\${${start}}\${stackd_path}"][0]` },
  ];
}

/** They differ from job to job. */
function withoutGeneratedFiles(call: ExpressionOf<'call'>): Edit[] {
  const closing: Span = { ...call, start: call.end - 1 };
  const generated = `[for name in stackd_names : name if strcontains("/\${name}", "/${ROOT_MODULE.folder}/")]`;
  return [
    { span: call.nameSpan, text: '[for stackd_names in [fileset' },
    { span: closing, text: `)] : setsubtract(stackd_names, ${generated})][0]` },
  ];
}
