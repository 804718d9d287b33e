import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { ZodError } from 'zod';
import { type GitReceipt, ProblemError } from '#contracts';
import { StacksService } from '../../domains/stacks/index.js';
import { audit, Database, type GitConnectionRow, parseJson, Sealer } from '../../platform/index.js';
import type { Hint } from './hosts/host.js';
import { hostOf } from './hosts/hosts.js';
import { GIT_SECRET } from './sealed-columns.js';
import { BRANCH, TrackedRefs } from './tracked-refs.js';

/** Takes the hosts' deliveries. It only notes what to check, so it answers well within their time limits. */
@Injectable()
export class Hooks {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly refs: TrackedRefs,
    private readonly stacks: StacksService,
  ) {}

  async receive(hook: string, headers: IncomingHttpHeaders, body: Buffer): Promise<GitReceipt> {
    const candidates = await this.db.gitConnection.findMany({ where: { hook }, orderBy: { id: 'asc' } });
    const signed = candidates.filter((each) => {
      const secret = this.sealer.open(GIT_SECRET, each);
      return hostOf(each).isSigned(headers, body, secret);
    });
    if (signed.length === 0) {
      const detail = "The delivery is not signed with the secret of a stack at this URL. Check the webhook's settings.";
      throw new ProblemError('unauthenticated', detail);
    }
    const payload = parseJson(body);
    const stacks: string[] = [];
    for (const connection of signed) {
      const hint = hintFor(connection, headers, payload);
      if (hint) stacks.push(await this.#note(connection, hint));
    }
    return { stacks };
  }

  #note({ id, stackId, host }: GitConnectionRow, { sender, ...details }: Hint): Promise<string> {
    return this.db.$transaction(async (tx) => {
      const { name } = await this.stacks.byId(tx, stackId);
      await this.refs.requestCheck(tx, {
        connectionId: id,
        pullRequest: 'ref' in details ? BRANCH : details.pullRequest,
      });
      await audit(tx, { actor: `${host}:${sender}`, action: 'git.delivered', stack: name, details });
      return name;
    });
  }
}

function hintFor(connection: GitConnectionRow, headers: IncomingHttpHeaders, payload: unknown): Hint | undefined {
  try {
    const hint = hostOf(connection).hintIn(headers, payload);
    const matters = hint && ('ref' in hint ? hint.ref === `refs/heads/${connection.branch}` : connection.pullRequests);
    return matters ? hint : undefined;
  } catch (error) {
    if (!(error instanceof ZodError)) throw error;
    throw new ProblemError('invalid_request', `The body is not an event as ${connection.host} sends it.`);
  }
}
