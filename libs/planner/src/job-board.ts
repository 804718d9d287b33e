import { attempt, Blocked, compileQuestions, type Facts, type Question, readAnswer } from '#compiler';
import type { JobResult } from '#contracts';
import type { Value } from '#hcl';
import { isUnfinished, type JobRecord, type JobRequest, type JobSpec, type RoundJobs } from './model.js';
import { prioritised } from './priorities.js';

const WAITING = new Blocked({ kind: 'waiting' });

/** A round's jobs, and the requests for those that one pass finds missing. */
export class JobBoard {
  readonly #requests = new Map<string, JobSpec>();
  readonly #asked = new Map<string, { job: JobRecord; index: number }>();
  readonly #batches = new Map<string, { facts: Facts; questions: Map<string, Question> }>();

  constructor(readonly jobs: RoundJobs) {
    for (const job of jobs.values()) {
      if (job.spec.kind === 'evaluate')
        job.spec.questions.forEach((key, index) => this.#asked.set(key, { job, index }));
    }
  }

  has(key: string): boolean {
    return this.jobs.has(key) || this.#requests.has(key);
  }

  /** The finished job of this key. If there is none yet it is requested, which blocks. */
  finished(key: string, describe: () => JobSpec): JobRecord {
    const job = this.jobs.get(key);
    if (!job && !this.#requests.has(key)) this.#requests.set(key, describe());
    if (!job || isUnfinished(job)) throw WAITING;
    return job;
  }

  /** The questions that one pass asks under one topic share a job. */
  answer(topic: string, facts: Facts, question: Question): Value {
    const key = `${topic}: ${question.key}`;
    const asked = this.#asked.get(key);
    if (asked) return readAnswer(resultOf(asked.job, 'evaluated').outputs, asked.index);

    if (!this.#batches.get(topic)?.questions.has(key)) {
      // Compiled alone first: a question that is blocked must not hold up the others.
      const trial = attempt(() => compileQuestions(facts, [question]));
      if (trial instanceof Blocked) throw trial;
      const batch = this.#batches.get(topic) ?? { facts, questions: new Map<string, Question>() };
      this.#batches.set(topic, batch);
      batch.questions.set(key, question);
    }
    throw WAITING;
  }

  /** In the order in which to queue them. */
  requests(chainLengthOfComponent: (component: string) => number = () => 0): JobRequest[] {
    const evaluations = [...this.#batches].map(([topic, { facts, questions }]): [string, JobSpec] => {
      const compiled = compileQuestions(facts, [...questions.values()]);
      return [`evaluate ${topic} ${this.jobs.size}`, { kind: 'evaluate', compiled, questions: [...questions.keys()] }];
    });
    const chainLengthOf = (spec: JobSpec): number =>
      spec.kind === 'evaluate' ? Infinity : chainLengthOfComponent(spec.component);
    const added = [...evaluations, ...this.#requests].map(([key, spec]) => ({
      key,
      spec,
      chainLength: chainLengthOf(spec),
    }));
    const queued = [...this.jobs.values()]
      .filter(({ status }) => status === 'queued')
      .map(({ spec, priority }) => ({ priority, chainLength: chainLengthOf(spec) }));
    return prioritised(added, queued).map(({ job: { key, spec }, priority }) => ({ key, spec, priority }));
  }
}

/** Blocks unless the job has ended with this outcome. */
export function resultOf<Outcome extends JobResult['outcome']>(
  job: JobRecord,
  outcome: Outcome,
): Extract<JobResult, { outcome: Outcome }> {
  if (isUnfinished(job)) throw WAITING;
  if (job.result?.outcome === outcome) return job.result as Extract<JobResult, { outcome: Outcome }>;
  throw new Blocked({ kind: 'failed', diagnostics: job.result?.diagnostics ?? [] });
}
