/** The status of `timeout` when the time is up. */
const TIMED_OUT = 124;

export const http = (target: string, flags = '') => `curl -sSf ${flags} http://${target} | grep -q hello`;
export const udp = (address: string) => `exec 3<>/dev/udp/${address}/8001 && echo hello >&3 && head -c1 <&3`;

/** A script that tries each probe, and prints a line for each. */
function scriptOf(probes: string[]) {
  const outcome = `case $? in 0) echo reached;; ${TIMED_OUT}) echo hung;; *) echo refused;; esac`;
  return probes.map((probe) => `timeout 20 bash -c '${probe}' >/dev/null 2>&1; ${outcome}`).join('\n');
}

/** Runs the probes, and gives them back by what became of them. */
export async function sorted(probes: string[], run: (script: string) => Promise<string>) {
  const outcomes = (await run(scriptOf(probes))).trim().split('\n');
  const having = (wanted: string) => probes.filter((_, index) => outcomes[index] === wanted);
  return { reached: having('reached'), refused: having('refused') };
}
