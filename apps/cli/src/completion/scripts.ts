import { singleQuoted } from '#printable';
import type { CommandNode, Flag } from './command-tree.js';

// Each script finds the command from the words typed so far, and then looks its flags and subcommands up.

const names = (items: readonly { name: string }[]): string => singleQuoted(items.map(({ name }) => name).join(' '));
const paths = (commands: readonly CommandNode[], separator: string): string =>
  commands.map(({ path }) => singleQuoted(path)).join(separator);

/** The branches of a `case` on the command and the word before the cursor. */
function valueCases(commands: readonly CommandNode[], complete: (flag: Flag) => string): string {
  return commands
    .flatMap(({ path, flags }) =>
      flags
        .filter(({ takesValue }) => takesValue)
        .map((flag) => `    ${singleQuoted(`${path} ${flag.name}`)}) ${complete(flag)} ;;`),
    )
    .join('\n');
}

export function bash(commands: readonly CommandNode[]): string {
  const cases = commands.map(
    ({ path, words, flags }) => `    ${singleQuoted(path)}) words=${names(words)} flags=${names(flags)} ;;`,
  );
  return `_stackd() {
  local command=stackd current=\${COMP_WORDS[COMP_CWORD]} word words flags
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in ${paths(commands, '|')}) command="$command $word" ;; esac
  done
  case $command in
${cases.join('\n')}
  esac
  [[ $current == -* ]] && words=$flags
  case "$command \${COMP_WORDS[COMP_CWORD-1]}" in
${valueCases(commands, ({ choices = [] }) => `words=${singleQuoted(choices.join(' '))}`)}
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _stackd stackd
`;
}

export function zsh(commands: readonly CommandNode[]): string {
  const described = (items: CommandNode['words']): string =>
    items.map(({ name, description }) => singleQuoted(description ? `${name}:${description}` : name)).join(' ');
  const cases = commands.map(
    ({ path, words, flags }) =>
      `    ${singleQuoted(path)}) choices=(${described(words)}) flags=(${described(flags)}) ;;`,
  );
  const value = ({ choices, takesPath }: Flag): string =>
    `${choices ? `compadd ${choices.join(' ')}; ` : takesPath ? '_files; ' : ''}return`;
  return `#compdef stackd
_stackd() {
  local command=stackd word
  local -a choices flags
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case "$command $word" in ${paths(commands, '|')}) command="$command $word" ;; esac
  done
  case "$command \${words[CURRENT-1]}" in
${valueCases(commands, value)}
  esac
  case $command in
${cases.join('\n')}
  esac
  if [[ $PREFIX == -* ]]; then _describe flag flags
  elif (( $#choices )); then _describe command choices
  else _files
  fi
}
if [[ $funcstack[1] == _stackd ]]; then _stackd "$@"; else compdef _stackd stackd; fi
`;
}

export function fish(commands: readonly CommandNode[]): string {
  const lines = commands.flatMap(({ path, words, flags, takesFolder }) => {
    const value = ({ choices, takesPath }: Flag): string =>
      choices ? ` -x -a ${singleQuoted(choices.join(' '))}` : takesPath ? ' -r' : ' -x';
    return [
      ...words.map(({ name, description }) => `-f -a ${name} -d ${singleQuoted(description)}`),
      ...flags.map(
        (flag) => `-l ${flag.name.slice(2)}${flag.takesValue ? value(flag) : ''} -d ${singleQuoted(flag.description)}`,
      ),
      ...(takesFolder ? ["-f -a '(__fish_complete_directories)'"] : []),
    ].map((rule) => `complete -c stackd -n '__stackd_is ${path}' ${rule}`);
  });
  return `function __stackd_is
  set -l command stackd
  for word in (commandline -opc)[2..-1]
    contains -- "$command $word" ${paths(commands, ' ')}; and set command "$command $word"
  end
  test "$command" = "$argv"
end
${lines.join('\n')}
`;
}
