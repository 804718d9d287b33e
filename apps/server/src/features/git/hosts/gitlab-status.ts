import { z } from 'zod';
import { now, Postponed } from '../../../platform/index.js';
import type { Gitbeaker } from './gitbeaker.js';
import { checked, HostError } from './host-api.js';
import { type CommitStatus, Sha, type StatusTarget } from './host.js';

const STATES = { pending: 'running', success: 'success', failure: 'failed', cancelled: 'canceled' } as const;
const PIPELINE_WAIT_MS = { each: 3000, most: 60_000 };

const Pipeline = z.object({
  id: z.number(),
  sha: Sha,
  project_id: z.number().optional(),
  source: z.string().nullish(),
});
const MergeRequest = z.object({
  sha: Sha.nullable(),
  target_project_id: z.number(),
  /** Null until a new merge request has its diff and its pipelines. Old releases lack it. */
  prepared_at: z.string().nullish(),
  head_pipeline: Pipeline.nullish(),
});

/**
 * GitLab keeps a status in a pipeline, and makes one if none has the commit and the ref. That one could displace a merge
 * request's own, and pass for its result. Pipelines are named `SHA/ID` here, since the API takes both.
 */
export class GitlabStatuses {
  constructor(
    private readonly api: Gitbeaker,
    private readonly project: string,
  ) {}

  async set(target: StatusTarget, status: CommitStatus): Promise<string[]> {
    const own = await this.#pipelineOf(target);
    const joined: string[] = [];
    for (const pipeline of new Set([...(own ? [own] : []), ...target.pipelines])) {
      const [sha = '', id] = pipeline.split('/');
      try {
        await this.#post(sha, { pipelineId: Number(id) }, status);
        joined.push(pipeline);
      } catch (error) {
        // Someone has deleted the pipeline.
        if (!(error instanceof HostError && error.status === 404)) throw error;
      }
    }
    if (joined.length > 0) return joined;
    const id = await this.#post(target.sha, { ref: target.ref }, status);
    return id ? [`${target.sha}/${id}`] : [];
  }

  /** The merge request's head pipeline, if it is for this commit. */
  async #pipelineOf({ sha, pullRequest, seenAt }: StatusTarget): Promise<string | undefined> {
    if (pullRequest === undefined) return undefined;
    const merge = checked(MergeRequest, await this.api.mergeRequests.show(this.project, pullRequest));
    const head = merge.head_pipeline;
    // A fork's pipeline takes no status from this project.
    if (head?.project_id !== undefined && head.project_id !== merge.target_project_id) return undefined;
    if (head && (head.sha === sha || (await this.#isMergeOf(head.sha, sha)))) return `${head.sha}/${head.id}`;

    const isComing = merge.sha === sha && (merge.prepared_at === null || (head && head.source !== 'external'));
    if (!isComing || now().getTime() - seenAt.getTime() > PIPELINE_WAIT_MS.most) return undefined;
    const until = new Date(Date.now() + PIPELINE_WAIT_MS.each);
    throw new Postponed(`Waiting for the pipeline of merge request !${pullRequest}.`, until);
  }

  /** A merged results pipeline runs on a commit of GitLab's own, whose second parent is the merge request's. */
  async #isMergeOf(candidate: string, sha: string): Promise<boolean> {
    const commit = await this.api.commits.show(this.project, candidate);
    return checked(z.object({ parent_ids: z.array(Sha) }), commit).parent_ids[1] === sha;
  }

  /** Gives the id of the pipeline, if GitLab tells it. */
  async #post(
    sha: string,
    place: { ref: string } | { pipelineId: number },
    { state, name, description, url }: CommitStatus,
  ): Promise<number | null | undefined> {
    try {
      const options = { ...place, name, description, targetUrl: url };
      const reply = await this.api.commits.editStatus(this.project, sha, STATES[state], options);
      return checked(z.object({ pipeline_id: z.number().nullish() }), reply).pipeline_id;
    } catch (error) {
      // GitLab refuses to set a running status to running.
      const isRepeat = error instanceof HostError && error.message.includes('Cannot transition status');
      if (isRepeat && state === 'pending') return undefined;
      throw error;
    }
  }
}
