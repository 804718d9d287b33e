import { ALL_NAMESPACES, type PolicyContent, type PolicyFile, ProblemError } from '#contracts';
import { quoted, someOf } from '#printable';

const PACKAGE = /^[ \t]*package[ \t]+([A-Za-z_]\w*(?:\.\w+|\["[^"\\\n]+"\])*)/m;
/** Conftest's names for rules. A word that only looks like one is undefined when it is queried, and does no harm. */
const RULE_NAME = /\b(?:deny|violation|warn)(?:_[A-Za-z0-9]+)*\b/g;

interface Files {
  namespaces: readonly string[];
  modules: readonly PolicyFile[];
  data: readonly PolicyFile[];
}

/** Finds the rules to query. A policy without any would pass every plan, so it is refused. */
export function contentOf(files: Files): PolicyContent {
  const [modules, data] = [normalised(files.modules), normalised(files.data)];
  const found = ruleNamesByPackage(modules);
  const isAll = files.namespaces.includes(ALL_NAMESPACES);
  const missing = isAll ? undefined : files.namespaces.find((namespace) => !found.has(namespace));
  if (found.size === 0) throw new ProblemError('invalid_request', 'No file has a deny, violation or warn rule.');
  if (missing !== undefined) {
    throw new ProblemError(
      'invalid_request',
      `Package ${quoted(missing)} has no deny, violation or warn rule, but these do: ${someOf([...found.keys()])}. ` +
        'Choose among them with --namespace, or take them all with --all-namespaces.',
    );
  }
  const rules = [...found]
    .filter(([namespace]) => isAll || files.namespaces.includes(namespace))
    .map(([namespace, names]) => ({ namespace, names: [...names].toSorted() }));
  return { rules, modules, data };
}

function ruleNamesByPackage(modules: readonly PolicyFile[]): Map<string, Set<string>> {
  const found = new Map<string, Set<string>>();
  for (const { path, text } of modules) {
    const namespace = PACKAGE.exec(text)?.[1];
    if (!namespace) throw new ProblemError('invalid_request', `${quoted(path)} has no "package" line.`);
    for (const [name] of text.replace(/^[ \t]*#.*/gm, '').matchAll(RULE_NAME))
      found.set(namespace, (found.get(namespace) ?? new Set<string>()).add(name));
  }
  return found;
}

/** The same files give the same digest, whichever system saved them. */
function normalised(files: readonly PolicyFile[]): PolicyFile[] {
  return files
    .map(({ path, text }) => ({ path, text: text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n') }))
    .toSorted((a, b) => (a.path < b.path ? -1 : 1));
}
