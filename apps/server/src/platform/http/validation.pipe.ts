import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { z } from 'zod';
import { ProblemError } from '#contracts';
import { isBinary } from './bodies.js';

const ISSUES_SHOWN = 5;

/** Nest's own pipe strips keys such as `__proto__`, which are legal attribute names in the values that workers send. */
export class ValidationPipe implements PipeTransform {
  transform(value: unknown, { schema, type, data }: ArgumentMetadata): unknown {
    if (!(schema instanceof z.ZodType)) return value;
    if (isBinary(value)) {
      throw new ProblemError('unsupported_media_type', 'Send the body as application/json.');
    }
    // A body whose fields are all optional may be left out.
    const result = schema.safeParse(type === 'body' && value === undefined ? {} : value);
    if (result.success) return result.data;

    const issues = result.error.issues
      .slice(0, ISSUES_SHOWN)
      .map(({ path, message }) => `${z.core.toDotPath(path) || (data ?? type)}: ${message}`);
    throw new ProblemError('invalid_request', issues.join('; '));
  }
}
